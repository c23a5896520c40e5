#pragma once

#include <cstdint>
#include <limits>
#include <numeric>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/simd/list_types.hpp"

namespace covey::detail {

/// Points in a `ColumnSet` are numbered in 32 bits.
inline constexpr Index max_column_set_size = std::numeric_limits<std::int32_t>::max() - 64;

/// The error of the list screen.
///
/// Mapping moves points x and c by 2^-24 (|x| + |c|) at most, and |c| <= |x| + distance. Summing
/// `dims` squared differences in float changes the distance by a factor of (dims / 2 + 1) 2^-24.
constexpr simd::Margin list_margin(Index dims) {
  return {.relative = static_cast<float>(dims + 16) * 0x1p-24F, .linear = 0x1.8p-23F, .squared = 0};
}

/// The points of `columns` in `range`.
inline simd::Columns slice(simd::Columns columns, Range range) {
  return {columns.values + range.first, columns.ids + range.first, range.size(), columns.dims,
          columns.stride};
}

/// Storage for points in a frame, a column at a time, each point with an id.
class ColumnSet {
 public:
  /// Makes room for `count` points. The contents are lost if it has to grow.
  simd::Columns make_room(Index count, Index dims) {
    // An odd number of cache lines puts the columns in different cache sets. One line is spare.
    const Index stride = 16 * ((divide_up(count, 16) + 1) | 1);
    if ((dims + 1) * stride > values_.size() + ids_.size()) {
      values_ = Buffer<float>(dims * stride);
      ids_ = Buffer<std::int32_t>(stride);
    }
    return {values_.data(), ids_.data(), count, dims, stride};
  }

  /// Stores the rows `row_at(0)` to `row_at(count - 1)`, with their row numbers as ids.
  template <class T, class RowAt>
  simd::Columns assign(Points<T> points, Index count, const RowAt& row_at, const Frame<T>& frame,
                       int threads) {
    const simd::Columns columns = make_room(count, points.cols());
    parallel_blocks(count, 1024, threads, [&](Range range, int) {
      for (Index i = range.first; i < range.last; ++i) {
        columns.ids[i] = static_cast<std::int32_t>(row_at(i));
      }
      for (Index col = 0; col < columns.dims; ++col) {
        float* to = columns.values + col * columns.stride;
        const auto in_frame = frame.column(col);
        for (Index i = range.first; i < range.last; ++i)
          to[i] = in_frame(points.row(row_at(i))[col]);
      }
    });
    return columns;
  }

  template <class T>
  simd::Columns assign(Points<T> points, const Frame<T>& frame, int threads) {
    const auto itself = [](Index row) { return row; };
    return assign(points, points.rows(), itself, frame, threads);
  }

  template <class T>
  simd::Columns assign(const Dataset<T>& data, const Frame<T>& frame) {
    const simd::Columns columns = make_room(data.rows(), data.cols());
    parallel_blocks(data.rows(), 1024, data.threads(), [&](Range range, int) {
      const HeldRows<T> rows = data.read(range);
      std::iota(columns.ids + range.first, columns.ids + range.last,
                static_cast<std::int32_t>(range.first));
      data.row_kernels().to_columns({rows.data, rows.count, rows.dims, rows.stride}, frame.map(),
                                    columns.values + range.first, columns.stride);
    });
    return columns;
  }

 private:
  Buffer<float> values_;
  Buffer<std::int32_t> ids_;
};

}  // namespace covey::detail
