#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "covey/core/buffer.hpp"
#include "covey/core/points.hpp"
#include "covey/data/frame.hpp"
#include "covey/simd/row_types.hpp"

namespace covey::detail {

/// A few centroids, prepared to be measured against rows where they lie.
template <Scalar T>
class FewScreen {
 public:
  /// The most rows in one call.
  static constexpr Index block_rows = 1024;

  /// For each measured row. The label is `noise` where the screen cannot tell.
  struct Found {
    Label labels[block_rows + 16];
    float upper[block_rows + 16];
    float least[block_rows + 16];

    simd::Leads leads() { return {labels, upper, least}; }
  };

  FewScreen(const Frame<T>& frame, const simd::RowKernels<T>& kernels)
      : frame_(frame), kernels_(kernels) {}

  /// Blocks small enough to share among the threads, of whole strips.
  static Index block_rows_for(Index rows, int threads) {
    return std::min(block_rows, round_up(divide_up(rows, threads > 1 ? 8 * threads : 1), 64));
  }

  /// Each call gives as many centroids as the first.
  void load(const Matrix<T>& centroids) {
    count_ = centroids.rows();
    const Index dims = centroids.cols();
    stride_ = round_up(dims, 16);
    if (factors_.size() == 0) factors_ = Buffer<float>(round_up(count_, 2) * stride_, 0);
    for (Index label = 0; label < count_; ++label) {
      double squared = 0;
      for (Index col = 0; col < dims; ++col) {
        const float value = frame_.column(col)(centroids(label, col));
        factors_[label * stride_ + col] = -2 * value;
        squared += double{value} * value;
      }
      squared_norms_[label] = static_cast<float>(squared);
      norms_[label] = static_cast<float>(std::sqrt(squared)) + simd::smallest_length;
    }
    // One rounding for each term of a lane and for each run of those, two for the mapping of x and
    // c, and some for the sums that follow. The last hundredth covers the errors of the errors.
    const Index roundings = std::min(dims, simd::most_few_terms) + dims / simd::most_few_terms + 12;
    error_ = static_cast<float>(roundings) * 0x1p-24F * 1.01F;
  }

  void measure(Points<T> points, simd::RowList rows, simd::Leads found) const {
    kernels_.nearest_of_few(
        {points.data(), points.cols(), points.row_stride(), points.col_stride()}, rows,
        frame_.map(),
        {factors_.data(), stride_, squared_norms_.data(), norms_.data(), count_, error_}, found);
  }

  void measure(Points<T> points, simd::Leads found) const {
    measure(points, simd::first_rows(points.rows()), found);
  }

 private:
  const Frame<T>& frame_;
  const simd::RowKernels<T>& kernels_;
  Buffer<float> factors_;
  std::array<float, simd::most_few_centroids> squared_norms_{};
  std::array<float, simd::most_few_centroids> norms_{};
  Index stride_ = 0;
  Index count_ = 0;
  float error_ = 0;
};

}  // namespace covey::detail
