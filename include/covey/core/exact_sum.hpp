#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "covey/core/index.hpp"
#include "covey/core/parallel.hpp"

namespace covey::detail {

/// The exact sum of finite, non-negative doubles, rounded once, so their order cannot matter.
///
/// It is one integer that spans the range of double, in digits of 32 bits. Each digit has 32 spare
/// bits, so carries can wait (Kulisch's long accumulator).
class ExactSum {
 public:
  void add(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(std::fabs(value));
    const std::uint64_t exponent = bits >> 52U;
    const std::uint64_t shift = exponent - (exponent != 0 ? 1 : 0);  // subnormals share exponent 1
    add_shifted(bits - (shift << 52U), shift);
  }

  /// Several times quicker than adding them singly. Mantissas with an exponent near the first
  /// value's are summed by exponent, in one word each (Neal, 2015).
  void add(std::span<const double> values) {
    constexpr std::uint64_t window = 64;
    constexpr std::size_t most_terms = 2048;  // of 53 bits in 64
    for (std::size_t first = 0; first < values.size(); first += most_terms) {
      while (first + 1 < values.size() && values[first] == 0) ++first;  // it would place no window
      const std::uint64_t middle = std::bit_cast<std::uint64_t>(std::fabs(values[first])) >> 52U;
      const std::uint64_t lowest = std::max(middle, window / 2 + 1) - window / 2;
      std::array<std::uint64_t, window> sums{};
      for (const double value :
           values.subspan(first, std::min(most_terms, values.size() - first))) {
        const auto bits = std::bit_cast<std::uint64_t>(std::fabs(value));
        const std::uint64_t place = (bits >> 52U) - lowest;
        if (place < window) {
          sums[place] += (bits & (leading_bit - 1)) | leading_bit;
        } else {
          add(value);
        }
      }
      for (std::uint64_t place = 0; place < window; ++place) {
        if (sums[place] != 0) add_shifted(sums[place], lowest + place - 1);
      }
    }
  }

  void add(ExactSum other) {
    other.carry();
    for (int i = 0; i < digit_count; ++i) digits_[i] += other.digits_[i];
    if (++additions_ == most_additions) carry();
  }

  /// The nearest double, with ties to even.
  [[nodiscard]] double value() const {
    ExactSum sum = *this;
    sum.carry();
    int top = digit_count - 1;
    while (top > 2 && sum.digits_[top] == 0) --top;
    // The leading 64 bits, with the last one set if anything follows them, round as the whole does.
    std::uint64_t leading = sum.digits_[top] << 32U | sum.digits_[top - 1];
    const int shift = std::countl_zero(static_cast<std::uint32_t>(sum.digits_[top]));
    const std::uint64_t next = sum.digits_[top - 2] << shift;
    leading = leading << shift | next >> 32U;
    std::uint64_t rest = next & digit_mask;
    for (int i = 0; i < top - 2; ++i) rest |= sum.digits_[i];
    if (rest != 0) leading |= 1U;
    return std::ldexp(static_cast<double>(leading), 32 * (top - 1) - shift - 1074);
  }

  /// Negative, zero or positive as `a` is less than, equal to or greater than `b`.
  friend int compare(ExactSum a, ExactSum b) {
    a.carry();
    b.carry();
    int top = digit_count - 1;
    while (top > 0 && a.digits_[top] == b.digits_[top]) --top;
    if (a.digits_[top] == b.digits_[top]) return 0;
    return a.digits_[top] < b.digits_[top] ? -1 : 1;
  }

 private:
  static constexpr int digit_count = 68;
  static constexpr std::uint64_t digit_mask = 0xffffffffU;
  static constexpr Index most_additions = Index{1} << 31U;
  static constexpr std::uint64_t leading_bit = std::uint64_t{1} << 52U;

  void add_shifted(std::uint64_t word, std::uint64_t shift) {
    const std::uint64_t high = word >> (32 - shift % 32);
    std::uint64_t* digit = &digits_[shift / 32];
    digit[0] += (word << shift % 32) & digit_mask;
    digit[1] += high & digit_mask;
    digit[2] += high >> 32U;
    if (++additions_ == most_additions) carry();
  }

  void carry() {
    std::uint64_t carried = 0;
    for (std::uint64_t& digit : digits_) {
      carried += digit;
      digit = carried & digit_mask;
      carried >>= 32U;
    }
    additions_ = 0;
  }

  std::array<std::uint64_t, digit_count> digits_{};
  Index additions_ = 0;
};

inline double total(PerWorker<ExactSum>& sums) {
  ExactSum total;
  sums.for_each([&](const ExactSum& sum) { total.add(sum); });
  return total.value();
}

}  // namespace covey::detail
