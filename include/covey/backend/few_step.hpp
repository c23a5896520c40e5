#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <span>

#include "covey/backend/concept.hpp"
#include "covey/data/column_set.hpp"

namespace covey::detail {

/// Bounds for a handful of centroids (Hamerly, 2010): one upper and one lower for each row. A pass
/// then costs no more than reading the open rows, so they are read where they lie.
template <Scalar T>
class FewStep {
 public:
  static constexpr Index most_clusters = 4;

  explicit FewStep(const Problem<T>& problem)
      : data_(problem.data()),
        frame_(problem.frame()),
        stride_(round_up(data_.cols(), 16)),
        scaled_(problem.clusters() * stride_, 0),
        labels_(data_.rows()),
        upper_(data_.rows()),
        lower_(data_.rows()) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const bool has_bounds = !partition.is_blank() && previous_.size() > 0;
    const simd::FewCentroids<T> few = prepare(centroids, has_bounds);
    std::atomic<Index> measured = 0;
    parallel_blocks(data_.rows(), block_rows, data_.threads(), [&](Range range, int worker) {
      std::int32_t rows[block_rows + 16];
      const std::span open(rows, list_open(range, has_bounds, rows));
      if (open.empty()) return;
      data_.row_kernels().nearest_of_few(data_.block(range), {rows, std::ssize(open)}, few,
                                         bounds_of(range));
      measured += std::ssize(open);
      partition.write(worker, [&](auto& writer) {
        for (const std::int32_t place : open) {
          const Index row = range.first + place;
          if (lower_[row] <= upper_[row]) break_tie(row, centroids);
          if (labels_[row] != partition.labels()[row]) writer.set(row, labels_[row]);
        }
      });
    });
    return {Algorithm::bounds, measured * centroids.rows()};
  }

 private:
  /// Whole vectors, and few enough for the rows that move to be still in cache.
  static constexpr Index block_rows = 512;

  simd::FewCentroids<T> prepare(const Matrix<T>& centroids, bool has_bounds) {
    const T scale = frame_.map().scale;
    for (Index label = 0; label < centroids.rows(); ++label) {
      for (Index col = 0; col < data_.cols(); ++col) {
        scaled_[label * stride_ + col] = centroids(label, col) * scale;
      }
      if (!has_bounds) continue;
      drifts_[label] =
          frame_.length_above(data_.distance(&previous_(label, 0), &centroids(label, 0)));
    }
    previous_ = centroids;
    return {scaled_.data(), centroids.rows(), stride_, scale, list_margin(data_.cols())};
  }

  simd::Leaders bounds_of(Range range) {
    return {&labels_[range.first], &upper_[range.first], &lower_[range.first]};
  }

  Index list_open(Range range, bool has_bounds, std::int32_t* rows) {
    if (!has_bounds) {
      std::iota(rows, rows + range.size(), 0);
      return range.size();
    }
    const simd::LowerBounds lower = {&lower_[range.first], 1, 0};
    const float furthest = *std::max_element(drifts_.begin(), drifts_.end());
    const simd::TileKernels& kernels = data_.kernels().tiles;
    kernels.loosen(range.size(), drifts_.data(), &furthest, bounds_of(range), lower);
    return kernels.open_rows(range.size(), &upper_[range.first], lower, rows);
  }

  void break_tie(Index row, const Matrix<T>& centroids) {
    constexpr std::array<Label, most_clusters> all = {0, 1, 2, 3};
    labels_[row] =
        data_.nearest_of(data_.row(row), centroids, std::span(all).first(centroids.rows()));
    lower_[row] = 0;  // it may have left out another centroid than the winner
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  Index stride_;
  Buffer<T> scaled_;
  Matrix<T> previous_;
  std::array<float, most_clusters> drifts_{};
  Buffer<Label> labels_;
  Buffer<float> upper_;
  Buffer<float> lower_;
};

}  // namespace covey::detail
