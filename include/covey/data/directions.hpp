#pragma once

// The cosine distance of two rows is half the squared Euclidean distance of their directions. So
// k-means by cosine is k-means on the directions, with each mean put back on the unit sphere.

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <span>

#include "covey/core/buffer.hpp"
#include "covey/core/metric.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// Finds directions: rows scaled to unit length in double, and rounded to T.
template <Scalar T>
class Sphere {
 public:
  /// The squares of a row that is any shorter could underflow.
  static constexpr double shortest = 1e-150;

  Sphere(const simd::RowKernels<T>& kernels, Index dims)
      : distance_(kernels.distance),
        scale_(kernels.scale_row),
        origin_(dims, 0),
        rounding_(4.0 * std::numeric_limits<T>::epsilon() +
                  static_cast<double>(dims + 16) * 0x1p-52) {}

  /// The factor that takes a row to its direction; 0 if it has none.
  ///
  /// A direction is its own direction: rounding it to T moves its squared length by one epsilon of
  /// T, and the sums that find and measure it by fewer than `dims + 16` of double. A row that is
  /// not finite is also left as it is, for `Dataset` to refuse.
  [[nodiscard]] double factor_of(const T* row) const {
    const double squared_length = distance_(row, origin_.data(), origin_.size());
    if (squared_length < shortest * shortest) return 0;
    if (!std::isfinite(squared_length) || std::abs(squared_length - 1) <= rounding_) return 1;
    return 1 / std::sqrt(squared_length);
  }

  void scale(const T* row, double factor, T* to) const { scale_(row, origin_.size(), factor, to); }

  /// Sets each centroid to the direction of its mean. Where the mean has none, every direction is
  /// as good, and the centroid stays.
  void follow(const Matrix<T>& means, Matrix<T>& centroids, int threads) const {
    threads = thread_count(threads, static_cast<double>(means.size()));
    parallel_blocks(means.rows(), 16, threads, [&](Range range, int) {
      for (Index row = range.first; row < range.last; ++row) {
        const double factor = factor_of(&means(row, 0));
        if (factor > 0) scale(&means(row, 0), factor, &centroids(row, 0));
      }
    });
  }

 private:
  decltype(simd::RowKernels<T>::distance) distance_;
  decltype(simd::RowKernels<T>::scale_row) scale_;
  Buffer<T> origin_;
  double rounding_;
};

/// Reads the directions of points. It keeps a factor for each row in place of a copy.
template <Scalar T>
class DirectionReader final : public RowReader<T> {
 public:
  DirectionReader(const Source<T>& points, const simd::RowKernels<T>& kernels)
      : points_(points), sphere_(kernels, points.cols()), factors_(points.rows()) {}

  /// Ends the first pass, which must have read each row once, and has found the factors. Returns
  /// whether every row is its own direction.
  bool end_first_pass(const char* name) {
    has_factors_ = true;
    bool is_unit = true;
    for (Index row = 0; row < points_.rows(); ++row) {
      require(factors_[row] > 0, name, " has no direction in row ", row,
              ", and so no cosine distance: the row is all zeros, or shorter than ",
              Sphere<T>::shortest);
      is_unit = is_unit && factors_[row] == 1;
    }
    return is_unit;
  }

  void read(Range range, T* to) const override {
    const Points<T>* given = contiguous();
    if (given == nullptr) points_.read(range.first, range.size(), to);
    const Index dims = points_.cols();
    const Index ahead = 1 + 1024 / dims;
    for (Index row = range.first; row < range.last; ++row, to += dims) {
      if (given != nullptr && row + ahead < given->rows()) prefetch(given->row(row + ahead), dims);
      const T* from = given != nullptr ? given->row(row) : to;
      if (!has_factors_) factors_[row] = sphere_.factor_of(from);
      sphere_.scale(from, factors_[row], to);
    }
  }

  void gather(std::span<const Index> rows, T* to) const override {
    for (const Index row : rows) __builtin_prefetch(&factors_[row]);
    if (const Points<T>* given = contiguous()) {
      return gather_rows(*given, rows, to, [&](Index row, T* place) {
        sphere_.scale(given->row(row), factors_[row], place);
      });
    }
    points_.gather(rows, to);
    for (const Index row : rows) {
      sphere_.scale(to, factors_[row], to);
      to += points_.cols();
    }
  }

 private:
  /// The points, if their rows can be scaled from where they lie.
  [[nodiscard]] const Points<T>* contiguous() const {
    const Points<T>* given = points_.in_place();
    return given != nullptr && given->has_contiguous_rows() ? given : nullptr;
  }

  Source<T> points_;
  Sphere<T> sphere_;
  mutable Buffer<double> factors_;
  bool has_factors_ = false;
};

/// The directions of the points, checked as a `Dataset` checks. Rows that have none are refused.
template <Scalar T>
Dataset<T> directions_of(const char* name, const Source<T>& points, std::span<const T> weights,
                         const simd::Kernels& kernels, int threads) {
  check_shape(name, points);
  const auto reader =
      std::make_shared<DirectionReader<T>>(points, simd::row_kernels_of<T>(kernels));
  // A short row is copied faster than it is scaled each time that it is read.
  const bool is_copied = points.cols() <= 16 || points.is_copied();
  const Access access = points.is_streamed() ? Access::streamed
                        : is_copied          ? Access::copied
                                             : Access::computed;
  Dataset<T> data(name, Source<T>(points.rows(), points.cols(), reader, access), weights, kernels,
                  threads);
  if (reader->end_first_pass(name) && access != Access::copied) data.read_from(points);
  data.measure_by(Metric::cosine(), data.row_kernels());
  return data;
}

}  // namespace covey::detail
