#pragma once

// The kernels that read the caller's rows. Those that feed a result give the same bits on every
// instruction set.

#include "covey/core/index.hpp"
#include "covey/simd/few_types.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::simd {

/// Rows whose elements are contiguous.
template <class T>
struct Rows {
  const T* data;
  Index count;
  Index dims;
  Index stride;
};

/// Rows in any layout.
template <class T>
struct StridedRows {
  const T* data;
  Index dims;
  Index row_stride;
  Index col_stride;
};

/// The range of some absolute values.
struct Magnitudes {
  double largest;   ///< infinite if a value is not finite
  double smallest;  ///< of those that are not zero; infinite if there is none
};

/// A fixed-point grid on which sums of weighted rows are exact; `data/sum_grid.hpp` derives it.
/// A cluster's sums are `bins` runs of `stride` doubles: the coordinates, then the weight.
struct SumGrid {
  const double* splitters;  ///< adding and subtracting one rounds a value to its bin's quantum
  Index bins;
  Index dims;
  Index stride;
  double unit;  ///< the weight is summed as a coordinate that has this value in every row
};

/// A row that changes its cluster. `from` is `noise` if it had none.
struct Move {
  Index row;
  Label from;
  Label to;
};

/// The map `x * scale - origin` into the floats that the screens work on; see `data/frame.hpp`.
template <class T>
struct FrameMap {
  const T* origin;
  T scale;
};

template <class T>
struct RowKernels {
  Magnitudes (*magnitudes)(Rows<T> rows);

  /// The squared distance that defines every label. In double, with each square rounded, columns
  /// are summed eight abreast, those sums are halved three times, and the last `dims % 8` columns
  /// follow one by one.
  double (*distance)(const T* a, const T* b, Index dims);

  /// The same in T and in any order, so within `(dims / 8 + 32) * epsilon` of it unless it
  /// overflows or is near underflow. It is several times quicker on long rows.
  T (*rough_distance)(const T* a, const T* b, Index dims);

  /// The distance of each row to its centroid.
  void (*label_distances)(Rows<T> rows, const Label* labels, const T* centroids, double* distances);

  /// The distance of each listed row to one point.
  void (*distances_to)(Rows<T> rows, const Index* listed, Index count, const T* point,
                       double* distances);

  /// Subtracts each row from the sums it leaves and adds it to those it joins. `weights` may be
  /// null.
  void (*move_rows)(Rows<T> rows, const T* weights, const Move* moves, Index count,
                    const SumGrid& grid, double* sums);

  /// Scales each row to a norm of `norm` and rounds it to integers.
  void (*quantize)(Rows<T> rows, FrameMap<T> frame, float norm, QuantizedRows out);

  /// Writes a block of rows in the frame, a column at a time, in whole vectors.
  void (*to_columns)(Rows<T> rows, FrameMap<T> frame, float* columns, Index stride);

  /// Writes the label and lead of each listed row, in the list's order and in whole vectors. The
  /// label is `noise` if the row has no sure lead, as when a value is not finite.
  void (*nearest_of_few)(const StridedRows<T>& rows, RowList list, FrameMap<T> frame,
                         const FewCentroids& centroids, Leads found);

  /// Scores at most 16 trial centres against the listed rows, and writes `closer` in whole vectors.
  void (*score_few_trials)(const StridedRows<T>& rows, RowList list, FrameMap<T> frame,
                           const FewCentroids& trials, SeededRows seeded, TrialGains& gains);

  /// Multiplies a row by a factor in double, perhaps in place.
  void (*scale_row)(const T* row, Index dims, double factor, T* to);
};

struct SumKernels {
  /// Adds `from` to `to` and clears it. `count` is a multiple of 8.
  void (*fold)(double* from, double* to, Index count);

  /// Returns the weight of one cluster and, unless that is 0, writes `grid.stride` doubles that
  /// start with its mean.
  double (*mean)(const double* sums, const SumGrid& grid, double* mean);
};

}  // namespace covey::simd
