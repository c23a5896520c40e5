#pragma once

#include <algorithm>

#include "covey/core/buffer.hpp"
#include "covey/data/dataset.hpp"
#include "covey/simd/query_kernels.hpp"

namespace covey::detail {

/// Centroids prepared to give their `Dataset::distance` from many rows, with nothing screened.
template <Scalar T>
class DistanceTable {
 public:
  DistanceTable(const Matrix<T>& centroids, const simd::Kernels& kernels)
      : kernels_(simd::table_kernels_for<T>(kernels)),
        count_(centroids.rows()),
        dims_(centroids.cols()),
        panels_(round_up(count_, simd::panel_rows) * dims_, 0) {
    for (Index label = 0; label < count_; ++label) {
      const Index place = label % simd::panel_rows;
      double* to = &panels_[(label - place) * dims_ + place];
      for (Index col = 0; col < dims_; ++col) to[col * simd::panel_rows] = centroids(label, col);
    }
  }

  /// How many rows stay in cache together with their distances.
  [[nodiscard]] Index block_rows() const {
    return std::clamp<Index>(round_up(4096 / (dims_ + count_), 16), 16, 256);
  }

  /// Writes each row's distances to all centroids, row after row.
  void measure(const Dataset<T>& queries, Range range, Buffer<double>& scratch,
               double* distances) const {
    scratch.make_room(range.size() * dims_);
    kernels_.to_doubles(queries.read(range), scratch.data());
    kernels_.tabulate({scratch.data(), range.size(), dims_, dims_},
                      {panels_.data(), count_, queries.metric() == Metric::manhattan()}, distances);
  }

 private:
  const simd::TableKernels<T>& kernels_;
  Index count_;
  Index dims_;
  Buffer<double> panels_;
};

}  // namespace covey::detail
