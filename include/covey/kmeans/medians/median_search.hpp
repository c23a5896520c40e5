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
    Bracket bracket;
    for (T pivot = guess; bracket.low < bracket.high;) {
      const simd::Sides<T> sides = kernels_.sides(values, weights_, round_up(count_, 16), pivot);
      const int below = excess(sides.below, values, pivot, -1);
      const int above = below > 0 ? -1 : excess(sides.above, values, pivot, 1);
      if (below <= 0 && above <= 0) {
        return middle(below == 0 ? sides.greatest_below : pivot,
                      above == 0 ? sides.least_above : pivot);
      }
      pivot = narrow(bracket, sides, below > 0);
    }
    return middle(bracket.low, bracket.high);
  }

 private:
  /// Where the median lies, and what the last pass found.
  struct Bracket {
    double low = std::numeric_limits<T>::lowest();
    double high = std::numeric_limits<T>::max();
    double edge = 0;  ///< the value next to the pivot, on the median's side
    double miss = 0;  ///< the weight by which the median lies above the pivot
    int passes = 0;
  };

  /// Takes in a pass, and returns the next pivot: by the secant method while that is trusted.
  T narrow(Bracket& bracket, const simd::Sides<T>& sides, bool is_below) const {
    constexpr int hopeful_passes = 8;
    const double edge = is_below ? sides.greatest_below : sides.least_above;
    const double miss = is_below ? total_ / 2 - sides.below : sides.above - total_ / 2;
    const double row_weight = total_ / static_cast<double>(count_);
    const double gap = double{sides.least_above} - sides.greatest_below;
    const double slope =
        bracket.passes > 0 ? (edge - bracket.edge) / (bracket.miss - miss) : gap / (2 * row_weight);
    bracket = {is_below ? bracket.low : edge, is_below ? edge : bracket.high, edge, miss,
               bracket.passes + 1};

    const double next = std::abs(miss) <= row_weight ? edge : edge + miss * slope;
    const bool is_trusted = next >= bracket.low && next <= bracket.high &&
                            (bracket.passes <= hopeful_passes || bracket.passes % 2 == 0);
    return static_cast<T>(is_trusted ? next : halfway_in_bits(bracket.low, bracket.high));
  }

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
