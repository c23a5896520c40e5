#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "covey/core/exact_sum.hpp"
#include "covey/core/points.hpp"
#include "covey/simd/manhattan_kernels.hpp"

namespace covey::detail {

/// Finds the weighted medians of the columns of one cluster.
///
/// The points that have at most half of the weight on either side form an interval, and the median
/// is its middle. The search counts the weight on both sides of a pivot, in one vector pass that
/// moves no value, and takes the next pivot from the last two counts. From a near guess that takes
/// a few passes. Only the time depends on the pivots.
template <Scalar T>
class MedianSearch {
 public:
  /// `weights` is null, or has `count` positive values and room after them as a column has.
  MedianSearch(const simd::ManhattanKernels<T>& kernels, const T* weights, Index count)
      : kernels_(kernels), weights_(weights), count_(count) {
    double total = weights == nullptr ? static_cast<double>(count) : 0;
    bool is_exact = true;
    for (Index i = 0; weights != nullptr && i < count; ++i) {
      total += weights[i];
      is_exact = is_exact && total < 0x1p52 &&
                 static_cast<T>(static_cast<Index>(weights[i])) == weights[i];
    }
    total_ = total;
    // Twice one sum, less another: each of `count` additions errs by 2^-53 of the total at most.
    if (!is_exact) error_ = total * static_cast<double>(count) * 0x1p-51;
  }

  /// `values` is padded with NaN to a multiple of 16.
  [[nodiscard]] T median(const T* values, T guess) const {
    constexpr int hopeful_passes = 8;
    const double row_weight = total_ / static_cast<double>(count_);
    double low = std::numeric_limits<T>::lowest();
    double high = std::numeric_limits<T>::max();
    double last_edge = 0;
    double last_miss = 0;
    T pivot = guess;
    for (int pass = 0;; ++pass) {
      const simd::Sides<T> sides = kernels_.sides(values, weights_, round_up(count_, 16), pivot);
      const int below = excess(sides.below, values, pivot, -1);
      const int above = below > 0 ? -1 : excess(sides.above, values, pivot, 1);
      if (below <= 0 && above <= 0) {
        return middle(below == 0 ? sides.greatest_below : pivot,
                      above == 0 ? sides.least_above : pivot);
      }
      // The median lies beyond the value next to the pivot, by the weight that is missed.
      const double edge = below > 0 ? sides.greatest_below : sides.least_above;
      const double miss = below > 0 ? total_ / 2 - sides.below : sides.above - total_ / 2;
      (below > 0 ? high : low) = edge;
      if (low == high) return middle(low, high);

      const double gap = double{sides.least_above} - sides.greatest_below;
      const double slope =
          pass > 0 ? (edge - last_edge) / (last_miss - miss) : gap / (2 * row_weight);
      const double next = std::abs(miss) <= row_weight ? edge : edge + miss * slope;
      const bool is_trusted =
          next >= low && next <= high && (pass < hopeful_passes || pass % 2 == 1);
      pivot = static_cast<T>(is_trusted ? next : halfway_in_bits(low, high));
      last_edge = edge;
      last_miss = miss;
    }
  }

 private:
  /// Adding zero makes the result the same whichever of 0 and -0 was found.
  static T middle(double low, double high) { return static_cast<T>((low + high) / 2) + 0; }

  /// Halves the number of doubles between two, so 64 such steps end any search.
  static double halfway_in_bits(double low, double high) {
    const auto half_place = [](double value) {
      const std::int64_t half = std::bit_cast<std::int64_t>(std::abs(value)) / 2;
      return value < 0 ? -half : half;
    };
    const std::int64_t place = half_place(low) + half_place(high);
    const auto size = std::bit_cast<double>(std::abs(place));
    return std::clamp(place < 0 ? -size : size, low, high);
  }

  /// The sign of the weight on one side of the pivot, less half of all. `weight` is its rough sum.
  [[nodiscard]] int excess(double weight, const T* values, T pivot, T side) const {
    const double difference = 2 * weight - total_;
    if (difference > error_) return 1;
    if (difference < -error_) return -1;
    return error_ == 0 ? 0 : exact_excess(values, pivot, side);
  }

  [[nodiscard, gnu::noinline]] int exact_excess(const T* values, T pivot, T side) const {
    ExactSum sums[2];
    for (Index i = 0; i < count_; ++i)
      sums[side * values[i] > side * pivot ? 0 : 1].add(weights_[i]);
    return compare(sums[0], sums[1]);
  }

  const simd::ManhattanKernels<T>& kernels_;
  const T* weights_;
  Index count_;
  double total_;
  double error_ = 0;
};

}  // namespace covey::detail
