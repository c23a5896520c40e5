#pragma once

// The kernels of k-medians.

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/row_types.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::simd {

/// How many rows the screen measures at once.
inline constexpr Index batch_rows = 8;

/// Whole tiles of points. A tile holds `tile_size` values of the first column, then of the second,
/// and so on. Spare slots hold infinity.
template <class T>
struct ManhattanTiles {
  const T* values;
  Index slots;
  Index dims;
  T scale;  ///< takes a sum of differences to a lower bound on the exact distance, in the frame
};

/// The rows that the screen measures, and the bounds that it finds.
template <class T>
struct ManhattanBatch {
  explicit ManhattanBatch(float* room) : bounds(room) {}

  const T* rows[batch_rows] = {};
  /// For each row, a slot whose bound is to be infinite, or a number that is no slot's.
  std::int32_t skipped[batch_rows] = {-1, -1, -1, -1, -1, -1, -1, -1};
  float least[batch_rows] = {};
  float* bounds;  ///< for each row, one for each slot
};

/// The values on either side of a pivot.
template <class T>
struct Sides {
  double below;  ///< their weight, summed in any order
  double above;
  T greatest_below;  ///< infinite if there is none
  T least_above;
};

template <class T>
struct ManhattanKernels {
  /// With the L1 distance in place of the squared one, summed in the same order.
  RowKernels<T> rows;

  void (*screen)(const ManhattanTiles<T>& tiles, ManhattanBatch<T>& batch);

  /// Returns the first slot of one row whose bound is `least`. Makes that bound infinite, and
  /// `least` the least of the others.
  Index (*take_least)(float* bounds, Index slots, float& least);

  /// Copies `tile_size` rows so that each column's values follow each other, `stride` apart.
  void (*to_columns)(const T* const* rows, Index dims, T* columns, Index stride);

  /// `count` is a multiple of 16, and a NaN is on neither side. `weights` may be null.
  Sides<T> (*sides)(const T* values, const T* weights, Index count, T pivot);
};

template <class T, auto Distance>
void each_label_distance(Rows<T> rows, const Label* labels, const T* centroids, double* distances) {
  for (Index row = 0; row < rows.count; ++row) {
    distances[row] =
        Distance(rows.data + row * rows.stride, centroids + labels[row] * rows.dims, rows.dims);
  }
}

template <class T, auto Distance>
void each_distance_to(Rows<T> rows, const Index* listed, Index count, const T* point,
                      double* distances) {
  for (Index i = 0; i < count; ++i) {
    distances[i] = Distance(rows.data + listed[i] * rows.stride, point, rows.dims);
  }
}

/// The same kernels, but for their distance.
template <auto Distance, class T>
constexpr RowKernels<T> with_distance(RowKernels<T> kernels) {
  kernels.distance = Distance;
  kernels.label_distances = each_label_distance<T, Distance>;
  kernels.distances_to = each_distance_to<T, Distance>;
  return kernels;
}

}  // namespace covey::simd
