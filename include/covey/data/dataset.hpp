#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/points.hpp"
#include "covey/core/require.hpp"
#include "covey/simd/kernels.hpp"

namespace covey {

/// The most columns that points may have. The screens' margins are proven up to here.
inline constexpr Index max_columns = Index{1} << 22U;

/// Points and weights that have been checked, with the kernels and threads that will work on them.
///
/// It borrows contiguous rows, and copies any others once.
template <Scalar T>
class Dataset {
 public:
  /// `name` is what error messages call the points. `weights` is empty, or has one for each row.
  Dataset(const char* name, Points<T> points, std::span<const T> weights,
          const simd::Kernels& kernels, int threads)
      : points_(points), weights_(weights), kernels_(&kernels), threads_(threads) {
    detail::require(points.rows() > 0, name, " has no rows");
    detail::require(points.cols() > 0, name, " has no columns");
    detail::require(points.cols() <= max_columns, name, " has ", points.cols(),
                    " columns; the most is ", max_columns);
    detail::require(points.data() != nullptr, name, " is a null pointer");
    if (!weights.empty()) check_weights();
    if (!points.has_contiguous_rows()) copy_rows();
    check_points(name);
  }

  [[nodiscard]] Index rows() const { return points_.rows(); }
  [[nodiscard]] Index cols() const { return points_.cols(); }

  /// The points, with contiguous rows.
  [[nodiscard]] Points<T> points() const { return points_; }
  [[nodiscard]] const T* row(Index row) const { return points_.row(row); }
  [[nodiscard]] simd::Rows<T> block(detail::Range range) const {
    return {row(range.first), range.size(), cols(), points_.row_stride()};
  }

  /// Empty if every row counts once.
  [[nodiscard]] std::span<const T> weights() const { return weights_; }
  [[nodiscard]] double weight(Index row) const { return weights_.empty() ? 1.0 : weights_[row]; }

  [[nodiscard]] simd::Magnitudes magnitudes() const { return magnitudes_; }
  [[nodiscard]] simd::Magnitudes weight_magnitudes() const { return weight_magnitudes_; }

  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] const simd::RowKernels<T>& row_kernels() const { return kernels_->rows<T>(); }
  [[nodiscard]] int threads() const { return threads_; }

  /// The exact squared distance between two points with these columns. It defines every label.
  [[nodiscard]] double distance(const T* a, const T* b) const {
    return row_kernels().distance(a, b, cols());
  }

  /// Of some centroids, the one nearest to a point; of equally near ones, the lowest.
  [[nodiscard]] Label nearest_of(const T* point, const Matrix<T>& centroids,
                                 std::span<const Label> candidates) const {
    if (candidates.size() == 1) return candidates[0];
    Label best = noise;
    double least = std::numeric_limits<double>::infinity();
    for (const Label candidate : candidates) {
      const double squared = distance(point, centroids.data() + candidate * cols());
      if (squared < least || (squared == least && candidate < best)) {
        least = squared;
        best = candidate;
      }
    }
    return best;
  }

  /// Refuses `values` if the weighted sum of squared distances from these points to them might
  /// overflow. Only doubles can.
  void require_summable(const char* name, Points<T> values, double largest) const {
    const double terms = static_cast<double>(rows()) * static_cast<double>(cols());
    const double limit = std::sqrt(1e300 / terms / std::max(1.0, weight_magnitudes_.largest));
    if (largest <= limit) return;
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index col = 0; col < values.cols(); ++col) {
        const double value = values(row, col);
        detail::require(std::isfinite(value), name, " has ", value, " at row ", row, ", column ",
                        col, "; values must be finite");
        detail::require(std::abs(value) <= limit, name, " has ", value, " at row ", row,
                        ", column ", col, "; sums of squares could overflow above ", limit);
      }
    }
  }

  /// Refuses doubles so small that their weighted sums or squares would vanish in underflow.
  void require_resolvable() const {
    constexpr double least = 0x1p-960;
    const double largest = std::min(magnitudes_.largest, 1.0);
    if (largest == 0) return;
    detail::require(
        largest * largest * std::min(weight_magnitudes_.largest, 1.0) >= least * 0x1p-30,
        "points has no value larger than ", magnitudes_.largest,
        "; weighted squares would underflow, so scale the points or the weights up");
    if (weight_magnitudes_.smallest * largest >= least) return;
    for (Index row = 0; row < rows(); ++row) {
      detail::require(weight(row) == 0 || weight(row) * largest >= least, "weights has ",
                      weight(row), " at row ", row, "; sums would underflow, so use 0 or at least ",
                      least / largest);
    }
  }

 private:
  /// Enough rows to outweigh the cost of handing them to a thread.
  [[nodiscard]] Index block_rows() const { return std::max<Index>(16, (Index{1} << 14U) / cols()); }

  void check_weights() {
    const auto count = static_cast<Index>(weights_.size());
    detail::require(count == rows(), "weights has ", count, " values for ", rows(), " rows");
    const double limit = 1e280 / static_cast<double>(count);
    for (Index row = 0; row < count; ++row) {
      detail::require(weights_[row] >= 0 && weights_[row] <= limit, "weights has ", weights_[row],
                      " at row ", row, "; weights must be from 0 to ", limit);
    }
    weight_magnitudes_ = row_kernels().magnitudes({weights_.data(), 1, count, count});
    detail::require(weight_magnitudes_.largest > 0, "weights are all 0; one must be positive");
  }

  void copy_rows() {
    copy_ = detail::Buffer<T>(rows() * cols());
    detail::parallel_blocks(rows(), 256, threads_, [&](detail::Range range, int) {
      // Strips of columns keep both the lines read and the lines written in cache.
      for (Index strip = 0; strip < cols(); strip += 8) {
        const Points<T> from = points_.middle_cols(strip, std::min<Index>(8, cols() - strip));
        for (Index row = range.first; row < range.last; ++row) {
          T* to = &copy_[row * cols() + strip];
          for (Index col = 0; col < from.cols(); ++col) to[col] = from(row, col);
        }
      }
    });
    points_ = {copy_.data(), rows(), cols()};
  }

  void check_points(const char* name) {
    const auto widen = [](simd::Magnitudes& range, simd::Magnitudes other) {
      range = {std::max(range.largest, other.largest), std::min(range.smallest, other.smallest)};
    };
    detail::PerWorker<simd::Magnitudes> found(threads_);
    found.for_each([&](simd::Magnitudes& range) { range = magnitudes_; });
    detail::parallel_blocks(rows(), block_rows(), threads_, [&](detail::Range range, int worker) {
      widen(found[worker], row_kernels().magnitudes(block(range)));
    });
    found.for_each([&](simd::Magnitudes range) { widen(magnitudes_, range); });
    require_summable(name, points_, magnitudes_.largest);
  }

  Points<T> points_;
  std::span<const T> weights_;
  detail::Buffer<T> copy_;
  const simd::Kernels* kernels_;
  int threads_;
  simd::Magnitudes magnitudes_ = {0, std::numeric_limits<double>::infinity()};
  simd::Magnitudes weight_magnitudes_ = {1, 1};
};

}  // namespace covey
