// Exact distances from rows to all centroids, with a centroid in each lane.

namespace table {

template <class T>
void to_doubles(const Rows<T>& given, double* to) {
  const bool is_one_run = given.stride == given.dims;
  const Rows<T> rows = is_one_run ? Rows<T>{given.data, 1, given.count * given.dims, 0} : given;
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

template <class T>
inline constexpr TableKernels<T> kernels = {to_doubles<T>, tabulate, take_roots};

}  // namespace table
