#pragma once

// The measures of agreement between two labelings, as functions of their contingency table.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "covey/core/exact_sum.hpp"
#include "covey/core/rounded.hpp"
#include "covey/metrics/contingency.hpp"

namespace covey::detail {

/// How many pairs of rows each labeling puts together. They are counted in integers.
struct PairCounts {
  double both;
  double first_only;
  double second_only;
  double neither;
};

inline PairCounts count_pairs(const Contingency& contingency) {
  constexpr Index most_rows = Index{1} << 32U;
  require(contingency.rows <= most_rows, "first has ", contingency.rows,
          " labels; pairs can be counted for up to ", most_rows);
  const auto pairs_within = [](std::span<const Index> sizes) {
    Index pairs = 0;
    for (const Index size : sizes) pairs += size / 2 * ((size - 1) | 1);  // halves the even factor
    return pairs;
  };
  const Index all = pairs_within({&contingency.rows, 1});
  const Index first = pairs_within(contingency.first_sizes);
  const Index second = pairs_within(contingency.second_sizes);
  const Index both = pairs_within(contingency.shared_sizes);
  return {static_cast<double>(both), static_cast<double>(first - both),
          static_cast<double>(second - both), static_cast<double>(all - first - second + both)};
}

inline double rand_index(const Contingency& contingency) {
  const auto [both, first_only, second_only, neither] = count_pairs(contingency);
  const double disputed = first_only + second_only;
  return disputed == 0 ? 1 : (both + neither) / (both + neither + disputed);
}

inline double adjusted_rand_index(const Contingency& contingency) {
  const auto [both, first_only, second_only, neither] = count_pairs(contingency);
  if (first_only + second_only == 0) return 1;
  return 2 * (rounded(both * neither) - rounded(first_only * second_only)) /
         (rounded((both + first_only) * (first_only + neither)) +
          rounded((both + second_only) * (second_only + neither)));
}

/// ln(whole / part), to a few units in the last place even for a ratio near 1. The last bit of
/// `std::log` depends on the C library and the processor.
inline double log_ratio(double whole, double part) {
  const int doublings = std::ilogb(whole / part * std::numbers::sqrt2);
  part = std::ldexp(part, doublings);
  // ln((1 + x) / (1 - x)) = 2 (x + x^3 / 3 + ...). As |x| < 0.172, x^22 / 23 is under 2^-60.
  const double x = (whole - part) / (whole + part);
  double series = 0;
  for (int power = 21; power > 0; power -= 2) series = rounded(series * (x * x)) + 1.0 / power;
  return rounded(doublings * std::numbers::ln2) + rounded(2 * x * series);
}

/// `rows` times the entropy of a partition of that many rows.
inline double scaled_entropy(std::span<const Index> sizes, Index rows) {
  ExactSum sum;
  const auto add = [&](Index size, Index times) {
    sum.add(static_cast<double>(size * times) *
            log_ratio(static_cast<double>(rows), static_cast<double>(size)));
  };
  // Where parts are many, most are small, and those of one size share a logarithm.
  std::array<Index, 256> small{};
  for (const Index size : sizes) {
    if (size < std::ssize(small)) {
      ++small[size];
    } else {
      add(size, 1);
    }
  }
  for (Index size = 1; size < std::ssize(small); ++size) {
    if (small[size] > 0) add(size, small[size]);
  }
  return sum.value();
}

inline double normalized_mutual_info(const Contingency& contingency) {
  const double separate = scaled_entropy(contingency.first_sizes, contingency.rows) +
                          scaled_entropy(contingency.second_sizes, contingency.rows);
  if (separate == 0) return 1;
  const double joint = scaled_entropy(contingency.shared_sizes, contingency.rows);
  return std::clamp(2 * (separate - joint) / separate, 0.0, 1.0);
}

}  // namespace covey::detail
