// Exact sums of weighted rows on a `SumGrid`, and the means that they give.

/// Cuts `values` into multiples of each bin's quantum, and moves those between two clusters.
template <bool Leaves, class Grid>
COVEY_INLINE void deposit(Doubles values, const Grid& grid, double* from, double* to) {
  for (Index bin = 0;; ++bin, from += grid.stride, to += grid.stride) {
    const bool last = bin + 1 == grid.bins;
    const Doubles part = last ? values : (values + grid.splitters[bin]) - grid.splitters[bin];
    store(to, load<Doubles>(to) + part);
    if constexpr (Leaves) store(from, load<Doubles>(from) - part);
    if (last) return;
    values -= part;
    // One tiny value makes a grid deep, but the other rows need not pay for it.
    if (bin >= 3 && bits_of(as<Ints>(values != 0)) == 0) return;
  }
}

/// The grid of usual floats, which is worth code of its own: its loop unrolls, and no store can
/// reach its splitter.
struct TwoBins {
  static constexpr Index bins = 2;
  double splitters[2];
  Index dims;
  Index stride;
  double unit;
};

template <class T, bool Weighted, bool Leaves, class Grid>
COVEY_INLINE void deposit_weighted(Doubles values, Doubles weight, const Grid& grid, double* from,
                                   double* to) {
  if constexpr (Weighted) {
    const Doubles product = rounded(values * weight);
    deposit<Leaves>(product, grid, from, to);
    // The product of two floats is exact in double. That of two doubles leaves a remainder.
    if constexpr (sizeof(T) == 8) deposit<Leaves>(fused(values, weight, -product), grid, from, to);
  } else {
    deposit<Leaves>(values, grid, from, to);
  }
}

template <class T, bool Weighted, bool Leaves, class Grid>
COVEY_INLINE void move_row(const T* row, Doubles weight, Doubles unit, const Grid& grid,
                           double* from, double* to) {
  Index col = 0;
  for (; col + double_lanes <= grid.dims; col += double_lanes) {
    deposit_weighted<T, Weighted, Leaves>(load_doubles(row + col), weight, grid, from + col,
                                          to + col);
  }
  deposit_weighted<T, Weighted, Leaves>(load_doubles(row + col, grid.dims - col) + unit, weight,
                                        grid, from + col, to + col);
}

template <class T, bool Weighted, class Grid>
void move_rows(Rows<T> rows, const T* weights, const Move* moves, Index count, const Grid grid,
               double* sums) {
  const Index size = grid.bins * grid.stride;
  const Index ahead = rows_ahead(rows);
  const auto is_weight =
      as<Longs>(counting_from(0) >> 1 == static_cast<int>(grid.dims % double_lanes));
  const auto unit = as<Doubles>(is_weight & as<std::int64_t>(grid.unit));
  for (Index i = -min(ahead, count); i < count; ++i) {
    if (const Index later = i + min(ahead, count); later < count) {
      detail::prefetch(rows.data + moves[later].row * rows.stride, rows.dims);
    }
    if (i < 0) continue;
    const Move move = moves[i];
    const T* row = rows.data + move.row * rows.stride;
    const auto weight = broadcast<Doubles>(Weighted ? static_cast<double>(weights[move.row]) : 1.0);
    double* to = sums + move.to * size;
    if (move.from == noise) {
      move_row<T, Weighted, false>(row, weight, unit, grid, to, to);
    } else {
      move_row<T, Weighted, true>(row, weight, unit, grid, sums + move.from * size, to);
    }
  }
}

template <class T>
void move_rows(Rows<T> rows, const T* weights, const Move* moves, Index count, const SumGrid& grid,
               double* sums) {
  if (sizeof(T) == 4 && weights == nullptr && grid.bins == TwoBins::bins) {
    move_rows<T, false>(rows, weights, moves, count,
                        TwoBins{{grid.splitters[0]}, grid.dims, grid.stride, grid.unit}, sums);
  } else if (weights == nullptr) {
    move_rows<T, false>(rows, weights, moves, count, grid, sums);
  } else {
    move_rows<T, true>(rows, weights, moves, count, grid, sums);
  }
}

inline void fold(double* from, double* to, Index count) {
  for (Index i = 0; i < count; i += double_lanes) {
    store(to + i, load<Doubles>(to + i) + load<Doubles>(from + i));
    store(from + i, Doubles{});
  }
}

/// A value with twice the precision of double.
struct Wide {
  Doubles high;
  Doubles low;
};

/// Knuth's error-free sum.
COVEY_INLINE Wide two_sum(Doubles a, Doubles b) {
  const Doubles sum = a + b;
  const Doubles b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

COVEY_INLINE Wide sum_bins(const double* sums, const SumGrid& grid) {
  Wide total = {load<Doubles>(sums), Doubles{}};
  for (Index bin = 1; bin < grid.bins; ++bin) {
    const Wide next = two_sum(total.high, load<Doubles>(sums + bin * grid.stride));
    total = {next.high, total.low + next.low};
  }
  return two_sum(total.high, total.low);
}

inline double mean(const double* sums, const SumGrid& grid, double* mean) {
  const Index weight_lane = grid.dims % double_lanes;
  const Wide last = sum_bins(sums + grid.dims - weight_lane, grid);
  const double weight = last.high[weight_lane] / grid.unit;
  if (weight == 0) return 0;
  const auto high = broadcast<Doubles>(weight);
  const auto low = broadcast<Doubles>(last.low[weight_lane] / grid.unit);
  // One correction makes the mean of equal rows that very row, whatever their number or weights.
  for (Index col = 0; col < grid.dims; col += double_lanes) {
    const Wide sum = sum_bins(sums + col, grid);
    const Doubles quotient = sum.high / high;
    const Doubles remainder = fused(-quotient, high, sum.high) + fused(-quotient, low, sum.low);
    store(mean + col, quotient + remainder / high);
  }
  return weight;
}
