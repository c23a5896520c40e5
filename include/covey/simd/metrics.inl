// Distances between all pairs of two blocks of points, and the silhouette's sums of them.

inline constexpr Index pair_rows = accumulators / 2;
inline constexpr Index pair_vectors = 3;

/// A value for each pair of `pair_rows` points and `pair_vectors` vectors of points.
struct PairTile {
  Doubles of[pair_rows][pair_vectors];
};

COVEY_INLINE const double* first_column(Panels panels, Index point) {
  return panels.values + point / panel_rows * panel_rows * panels.dims + point % panel_rows;
}

enum class PairTerm { product, squared_difference };

template <PairTerm Term>
COVEY_INLINE Doubles add_term(Doubles sum, Doubles a, Doubles b) {
  if constexpr (Term == PairTerm::squared_difference) {
    return sum + rounded((a - b) * (a - b));
  } else if constexpr (lanes > 4) {
    return fused(a, b, sum);  // the product of two floats is exact, so fusing changes nothing
  } else {
    return sum + a * b;
  }
}

/// Sums a term over the columns, in their order, for the tile that starts at `row` and `col`.
template <PairTerm Term>
COVEY_INLINE PairTile sum_terms(Panels rows, Index row, Panels cols, Index col) {
  const double* left = first_column(rows, row);
  const double* right[pair_vectors];
  COVEY_UNROLL
  for (Index v = 0; v < pair_vectors; ++v) right[v] = first_column(cols, col + v * double_lanes);
  PairTile sums = {};
  for (Index at = 0; at < rows.dims * panel_rows; at += panel_rows) {
    COVEY_UNROLL
    for (Index r = 0; r < pair_rows; ++r) {
      const auto value = broadcast<Doubles>(left[at + r]);
      COVEY_UNROLL
      for (Index v = 0; v < pair_vectors; ++v) {
        sums.of[r][v] = add_term<Term>(sums.of[r][v], value, load<Doubles>(right[v] + at));
      }
    }
  }
  return sums;
}

/// Writes the distances that |x|^2 + |y|^2 - 2 x.y gives accurately, and -1 for the others. Returns
/// whether there are no others.
///
/// The products are exact, so the form errs by at most (2 dims + 2) 2^-53 (|x|^2 + |y|^2). A result
/// of at least 2^-10 of those norms has a root that is good to a factor of (dims + 2) 2^-43.
COVEY_INLINE bool distances_by_products(Panels rows, Index row, Panels cols, Index col,
                                        double* distances) {
  const PairTile products = sum_terms<PairTerm::product>(rows, row, cols, col);
  Longs any_cancelled = {};
  COVEY_UNROLL
  for (Index r = 0; r < pair_rows; ++r) {
    COVEY_UNROLL
    for (Index v = 0; v < pair_vectors; ++v) {
      const Doubles norms =
          rows.squared_norms[row + r] + load<Doubles>(cols.squared_norms + col + v * double_lanes);
      const Doubles squared = norms - 2 * products.of[r][v];
      const Longs cancelled = squared < norms * 0x1p-10;
      any_cancelled |= cancelled;
      store(distances + r * cols.count + v * double_lanes,
            cancelled ? broadcast<Doubles>(-1.0) : double_root(squared));
    }
  }
  return bits_of(as<Ints>(any_cancelled)) == 0;
}

/// With `OnlyMissing`, it keeps the distances that are not negative.
template <bool OnlyMissing>
COVEY_INLINE void distances_by_differences(Panels rows, Index row, Panels cols, Index col,
                                           double* distances) {
  const PairTile squared = sum_terms<PairTerm::squared_difference>(rows, row, cols, col);
  COVEY_UNROLL
  for (Index r = 0; r < pair_rows; ++r) {
    COVEY_UNROLL
    for (Index v = 0; v < pair_vectors; ++v) {
      double* to = distances + r * cols.count + v * double_lanes;
      Doubles distance = double_root(squared.of[r][v]);
      if constexpr (OnlyMissing) distance = load<Doubles>(to) < 0 ? distance : load<Doubles>(to);
      store(to, distance);
    }
  }
}

template <class T>
void pair_distances(Panels rows, Panels cols, double* distances) {
  // Products take half the time of differences. In few columns too many of them cancel.
  const bool by_products = sizeof(T) == 4 && rows.dims >= 8;
  for (Index col = 0; col < cols.count; col += pair_vectors * double_lanes) {
    for (Index row = 0; row < rows.count; row += pair_rows) {
      double* tile = distances + row * cols.count + col;
      if (!by_products) {
        distances_by_differences<false>(rows, row, cols, col, tile);
      } else if (!distances_by_products(rows, row, cols, col, tile)) {
        distances_by_differences<true>(rows, row, cols, col, tile);
      }
    }
  }
}

/// Transposes a square of vectors by swapping runs of 1, 2, 4 and more doubles.
template <int Run = 1>
COVEY_INLINE void transpose_square(Doubles* square) {
  COVEY_UNROLL
  for (int i = 0; i < double_lanes; ++i) {
    if ((i & Run) != 0) continue;
    const Doubles upper = square[i];
    square[i] = interleave<2 * Run, false>(upper, square[i + Run]);
    square[i + Run] = interleave<2 * Run, true>(upper, square[i + Run]);
  }
  if constexpr (2 * Run < double_lanes) transpose_square<2 * Run>(square);
}

inline void transpose_distances(const double* from, Index rows, Index cols, double* to) {
  for (Index row = 0; row < rows; row += double_lanes) {
    for (Index col = 0; col < cols; col += double_lanes) {
      Doubles square[double_lanes];
      COVEY_UNROLL
      for (Index i = 0; i < double_lanes; ++i) {
        square[i] = load<Doubles>(from + (row + i) * cols + col);
      }
      transpose_square(square);
      COVEY_UNROLL
      for (Index i = 0; i < double_lanes; ++i) store(to + (col + i) * rows + row, square[i]);
    }
  }
}

inline void tally(const double* distances, Neighbors neighbors, Tallies tallies) {
  for (Index neighbor = 0; neighbor < neighbors.count; ++neighbor, distances += tallies.count) {
    const double weight = neighbors.weights[neighbor];
    for (Index i = 0; i < tallies.count; i += double_lanes) {
      store(tallies.running + i,
            load<Doubles>(tallies.running + i) + rounded(weight * load<Doubles>(distances + i)));
    }
    const double cluster = neighbors.clusters[neighbor];
    const double closing_weight = neighbors.closing_weights[neighbor];
    if (closing_weight == 0) continue;
    for (Index i = 0; i < tallies.count; i += double_lanes) {
      const Longs is_own = load<Doubles>(tallies.clusters + i) == cluster;
      const auto sum = load<Doubles>(tallies.running + i);
      const auto nearest = load<Doubles>(tallies.nearest + i);
      store(tallies.own + i, is_own ? sum : load<Doubles>(tallies.own + i));
      store(tallies.nearest + i, is_own ? nearest : min(nearest, sum / closing_weight));
      store(tallies.running + i, Doubles{});
    }
  }
}

inline void sum_listed(const double* distances, const double* weights, const Index* listed,
                       Index count, double* sums) {
  constexpr Index vectors = pair_block_step / double_lanes;
  Doubles running[vectors] = {};
  for (Index i = 0; i < count; ++i) {
    const double* row = distances + listed[i] * pair_block_step;
    COVEY_UNROLL
    for (Index v = 0; v < vectors; ++v) {
      running[v] += rounded(weights[listed[i]] * load<Doubles>(row + v * double_lanes));
    }
  }
  __builtin_memcpy(sums, running, sizeof running);
}

template <class T>
inline constexpr MetricKernels<T> metric_kernels = {label_distances<T, double>, pair_distances<T>,
                                                    transpose_distances, tally, sum_listed};
