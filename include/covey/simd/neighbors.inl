// Exact distances with a centroid in each lane, and the order of a query's candidates.

namespace neighbors {

template <class T>
void to_doubles(Rows<T> rows, double* to) {
  if (rows.stride == rows.dims) rows = {rows.data, 1, rows.count * rows.dims, 0};
  for (Index row = 0; row < rows.count; ++row, to += rows.dims) {
    const T* from = rows.data + row * rows.stride;
    Index col = 0;
    for (; col + double_lanes <= rows.dims; col += double_lanes) {
      store(to + col, load_doubles(from + col));
    }
    store(to + col, load_doubles(from + col, rows.dims - col));
  }
}

inline constexpr Index panel_vectors = panel_rows / double_lanes;

/// For each of `Count` rows, a sum for each centroid of a panel.
template <Index Count>
struct PanelSums {
  static constexpr Index size = Count * panel_vectors;
  Doubles of[size];
};

/// Adds the terms of every `step`th column from `first` up to `last`.
template <Index Count, bool IsManhattan>
COVEY_INLINE void add_terms(const Rows<double>& rows, const double* panel, Index first, Index last,
                            Index step, PanelSums<Count>& sums) {
  for (Index col = first; col < last; col += step) {
    COVEY_UNROLL
    for (Index i = 0; i < sums.size; ++i) {
      const Doubles difference =
          load<Doubles>(panel + col * panel_rows + i % panel_vectors * double_lanes) -
          rows.data[i / panel_vectors * rows.stride + col];
      sums.of[i] += IsManhattan ? magnitude(difference) : rounded(difference * difference);
    }
  }
}

/// The exact distance sums eight columns abreast. Here those eight sums are taken in turn.
template <Index Count, bool IsManhattan>
COVEY_INLINE void measure_panel(const Rows<double>& rows, const double* panel, Index width,
                                double* distances, Index stride) {
  constexpr Index abreast = 8;
  const Index whole = rows.dims / abreast * abreast;
  PanelSums<Count> total = {};
  if (whole > 0) {
    PanelSums<Count> s[abreast];
    for (Index part = 0; part < abreast; ++part) {
      PanelSums<Count> sums = {};
      add_terms<Count, IsManhattan>(rows, panel, part, whole, abreast, sums);
      COVEY_UNROLL
      for (Index i = 0; i < sums.size; ++i) s[part].of[i] = sums.of[i];
    }
    COVEY_UNROLL
    for (Index i = 0; i < total.size; ++i) {
      total.of[i] = ((s[0].of[i] + s[4].of[i]) + (s[2].of[i] + s[6].of[i])) +
                    ((s[1].of[i] + s[5].of[i]) + (s[3].of[i] + s[7].of[i]));
    }
  }
  add_terms<Count, IsManhattan>(rows, panel, whole, rows.dims, 1, total);
  double last_panel[Count][panel_rows];
  double* to = width == panel_rows ? distances : last_panel[0];
  const Index to_stride = width == panel_rows ? stride : panel_rows;
  COVEY_UNROLL
  for (Index i = 0; i < total.size; ++i) {
    store(to + i / panel_vectors * to_stride + i % panel_vectors * double_lanes, total.of[i]);
  }
  for (Index slot = 0; slot < width % panel_rows; ++slot) {
    COVEY_UNROLL
    for (Index row = 0; row < Count; ++row) distances[row * stride + slot] = last_panel[row][slot];
  }
}

template <bool IsManhattan>
[[gnu::noinline]] void tabulate_by(Rows<double> rows, const CentroidPanels& panels,
                                   double* distances) {
  constexpr Index pass_rows = 8 / panel_vectors;
  for (Index slot = 0; slot < panels.count; slot += panel_rows) {
    const double* panel = panels.values + slot * rows.dims;
    const Index width = min(panel_rows, panels.count - slot);
    for (Index row = 0; row < rows.count;) {
      const Rows<double> rest = {rows.data + row * rows.stride, rows.count - row, rows.dims,
                                 rows.stride};
      double* to = distances + row * panels.count + slot;
      if (rest.count >= pass_rows) {
        measure_panel<pass_rows, IsManhattan>(rest, panel, width, to, panels.count);
        row += pass_rows;
      } else {
        measure_panel<1, IsManhattan>(rest, panel, width, to, panels.count);
        ++row;
      }
    }
  }
}

inline void tabulate(Rows<double> rows, const CentroidPanels& panels, double* distances) {
  panels.is_manhattan ? tabulate_by<true>(rows, panels, distances)
                      : tabulate_by<false>(rows, panels, distances);
}

inline void take_roots(double* values, Index count) {
  Index i = 0;
  for (; i + double_lanes <= count; i += double_lanes) {
    store(values + i, double_root(load<Doubles>(values + i)));
  }
  store_first(values + i, as<Ints>(double_root(load_doubles(values + i, count - i))),
              2 * (count - i));
}

/// The values are dealt into about three piles for each rank, and only their least are ranked.
inline float cut_roughly(const float* values, Index count, Index rank, float* scratch) {
  const Index piles = detail::round_up(3 * rank, tile_size);
  if (count <= piles) return cut_at_rank(values, count, rank);
  for (Index pile = 0; pile < piles; pile += tile_size) {
    RowDistances least;
    COVEY_UNROLL
    for (Floats& vector : least) vector = broadcast<Floats>(infinity);
    for (Index first = pile; first < count; first += piles) {
      COVEY_UNROLL
      for (Index v = 0; v < tile_vectors; ++v) {
        least[v] = min(least[v], load<Floats>(values + first + v * lanes));
      }
    }
    COVEY_UNROLL
    for (Index v = 0; v < tile_vectors; ++v) store(scratch + pile + v * lanes, least[v]);
  }
  return cut_at_rank(scratch, piles, rank);
}

/// A candidate's place is the number of those before it in the order. Distances are not negative,
/// so their bits order as they do, and taking 1 from those turns "less" into "at most".
inline void order(const Candidates& candidates, const Candidates& nearest) {
  const auto [labels, distances, count] = candidates;
  std::int64_t sources[most_ordered + lanes];
  for (Index first = 0; first < count; first += lanes) {
    const Longs own[] = {load<Longs>(distances + first),
                         load<Longs>(distances + first + double_lanes)};
    const Longs numbers = (as<Longs>(counting_from(0)) >> 33) + first;
    Longs places[2] = {};
    for (Index other = 0; other < count; ++other) {
      const auto bits = as<std::int64_t>(distances[other]);
      COVEY_UNROLL
      for (Index half = 0; half < 2; ++half) {
        places[half] -= bits + (other < numbers + half * double_lanes) < own[half];
      }
    }
    COVEY_UNROLL
    for (Index half = 0; half < 2; ++half) {
      const Longs own_numbers = numbers + half * double_lanes;
      places[half] = own_numbers < count ? places[half] : own_numbers;
    }
    COVEY_UNROLL
    for (Index i = 0; i < lanes; ++i)
      sources[places[i / double_lanes][i % double_lanes]] = first + i;
  }
  for (Index i = 0; i < nearest.count; ++i) {
    nearest.labels[i] = labels[sources[i]];
    nearest.distances[i] = distances[sources[i]];
  }
}

template <class T>
inline constexpr NeighborKernels<T> table = {to_doubles<T>, tabulate,     take_roots, cut_at_rank,
                                             cut_roughly,   list_at_most, order};

}  // namespace neighbors
