#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "covey/data/dataset.hpp"
#include "covey/simd/row_types.hpp"

namespace covey::detail {

/// All that a grid needs to know of some rows. Sums on the grid of one extent can be added up,
/// wherever their rows are.
struct Extent {
  Index rows;
  Index cols;
  simd::Magnitudes values;
  bool is_weighted;
  simd::Magnitudes weights;
};

template <class T>
Extent extent_of(const Dataset<T>& data) {
  return {data.rows(), data.cols(), data.magnitudes(), !data.weights().empty(),
          data.weight_magnitudes()};
}

/// A fixed-point grid on which any sum of a dataset's weighted rows is exact.
///
/// The bits that the values can have are cut into bins, and each bin is summed in a double of its
/// own. A bin is so narrow that `4 * rows` terms cannot fill 53 bits, so no addition ever rounds
/// (after Demmel and Nguyen's reproducible sums, but with no bin dropped). Usual data needs two
/// bins in float and three in double.
class SumGrid {
 public:
  template <class T>
  explicit SumGrid(const Dataset<T>& data)
      : SumGrid(extent_of(data), std::numeric_limits<T>::digits) {}

  /// For values and weights that have `digits` significant bits.
  SumGrid(const Extent& extent, int digits) : dims_(extent.cols) {
    const bool all_zero = extent.values.largest == 0;
    const BitRange values = bits_of(all_zero ? simd::Magnitudes{1, 1} : extent.values, digits);
    const BitRange weights = extent.is_weighted ? bits_of(extent.weights, digits) : BitRange{0, 0};
    // A unit of at least 1 keeps the tiniest weight from underflowing on doubles' widest range.
    const bool unit_underflows = values.high + weights.low < lowest_bit;
    const int unit = unit_underflows ? std::max(values.high, 0) : values.high - 1;
    unit_ = std::ldexp(1.0, unit);

    const auto rows = static_cast<std::uint64_t>(extent.rows);
    const int width = 51 - static_cast<int>(std::bit_width(rows));
    low_ = std::max(values.low + weights.low, lowest_bit);
    int quantum = std::max(values.high, unit + 1) + weights.high - width;
    for (; quantum > low_; quantum -= width) splitters_.push_back(std::ldexp(1.5, quantum + 52));
  }

  /// The doubles that hold one cluster's sums.
  [[nodiscard]] Index size() const { return view().bins * view().stride; }

  [[nodiscard]] simd::SumGrid view() const {
    // The last bin takes what is left, and needs no splitter.
    return {splitters_.data(), static_cast<Index>(splitters_.size()) + 1, dims_,
            round_up(dims_ + 1, 8), unit_};
  }

  /// For each bin, a power of two of which its sums are whole multiples, below 2^53.
  [[nodiscard]] std::vector<double> quanta() const {
    std::vector<double> quanta = splitters_;
    for (double& quantum : quanta) quantum /= 0x1.8p52;
    quanta.push_back(std::ldexp(1.0, low_));
    return quanta;
  }

 private:
  static constexpr int lowest_bit = -1074;

  /// Values are multiples of 2^low, and at most 2^high.
  struct BitRange {
    int low;
    int high;
  };

  static BitRange bits_of(simd::Magnitudes range, int digits) {
    return {std::ilogb(range.smallest) + 1 - digits, std::ilogb(range.largest) + 1};
  }

  std::vector<double> splitters_;
  Index dims_;
  double unit_;
  int low_;  // all terms are multiples of 2^low_
};

}  // namespace covey::detail
