#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/rounded.hpp"
#include "covey/kmeans/limits/market.hpp"

namespace covey::detail {

/// Steps all prices at once, each by as much as would give its cluster its quota if it alone moved.
///
/// That is coordinate ascent on the dual: it soon removes most of a surplus, though seldom the last
/// of it. Rises and falls are separate steps, since two prices that moved apart would overshoot.
class Demand {
 public:
  explicit Demand(Market& market) : market_(market) {}

  /// Whether the clusters are large enough to repay a table of counts each.
  [[nodiscard]] bool is_useful() const { return market_.rows >= Index{8} * market_.clusters; }

  /// With a `sign` of 1 raises the prices of the clusters with a surplus. With -1 lowers those of
  /// the clusters with a shortage, by `most_fall` at most, which may be infinite.
  void step(int sign, double most_fall) {
    first_bin_ =
        std::max<std::int64_t>(leading_bits(market_.reach_for(market_.rows / 2)) - bins / 2, 0);
    count_all(sign);
    for (Label cluster = 0; cluster < market_.clusters; ++cluster) {
      const Index rows = sign * market_.surpluses[cluster];
      if (rows <= 0) continue;
      double change = change_for(rows, sign, &counts_[Index{cluster} * bins]);
      if (sign < 0 && (change == 0 || change > most_fall)) change = most_fall;
      if (std::isinf(change)) continue;  // no row is near, and `Balancer` will find how far
      // The quota changes where the price passes 0.
      double& price = market_.prices[cluster];
      const bool stops = market_.limits.least < market_.limits.most && sign * price < 0;
      price += sign * (stops ? std::min(change, std::abs(price)) : change);
    }
  }

 private:
  /// A bin is a quarter of a doubling: the exponent and first two bits of a double.
  static constexpr int bins = 256;

  static std::int64_t leading_bits(double value) {
    return std::bit_cast<std::int64_t>(value) >> 50U;
  }

  [[nodiscard]] int bin_of(double change) const {
    return static_cast<int>(
        std::clamp<std::int64_t>(leading_bits(change) - first_bin_, 0, bins - 1));
  }

  [[nodiscard]] double start_of(int bin) const {
    return std::bit_cast<double>((bin + first_bin_) << 50U);
  }

  /// Counts, for each cluster, the changes of its price at which rows would leave or join it.
  void count_all(int sign) {
    const Index table = Index{market_.clusters} * bins;
    const Index parts = std::clamp<Index>(8 * market_.rows / table, 1, market_.threads);
    counts_.make_room(parts * table);
    counts_.fill(0);
    parallel_for(parts, market_.threads, [&](Index part, int) {
      const Index last = market_.rows * (part + 1) / parts;
      for (Index row = market_.rows * part / parts; row < last; ++row) {
        if (sign > 0 && market_.surpluses[market_.labels[row]] <= 0) continue;
        count(market_.lists[row], sign, &counts_[part * table]);
      }
    });
    for (Index part = 1; part < parts; ++part) {
      for (Index i = 0; i < table; ++i) counts_[i] += counts_[part * table + i];
    }
  }

  void count(const Shortlist& list, int sign, std::int32_t* counts) const {
    const double own = market_.priced(list.own());
    int least = bins - 1;
    for (const Candidate other : list.others()) {
      const int bin = bin_of(market_.priced(other) - own);
      least = std::min(least, bin);
      if (sign < 0) ++counts[Index{other.label} * bins + bin];
    }
    if (sign > 0) ++counts[Index{list.own().label} * bins + least];
  }

  /// The change that moves so many rows. A fall also draws rows that do not list the cluster, and
  /// the more so the further it goes, so it stops at half of those that do.
  [[nodiscard]] double change_for(Index rows, int sign, const std::int32_t* counts) const {
    Index total = 0;
    for (int bin = 0; bin < bins - 1; ++bin) total += counts[bin];
    if (total == 0) return 0;
    rows = std::min(rows, sign > 0 ? total : divide_up(total, 2));
    int bin = 0;
    while (rows > counts[bin]) rows -= counts[bin++];
    const double share = (static_cast<double>(rows) + 0.5) / (counts[bin] + 0.5);
    return start_of(bin) + rounded(share * (start_of(bin + 1) - start_of(bin)));
  }

  Market& market_;
  std::int64_t first_bin_ = 0;
  Buffer<std::int32_t> counts_;  // for each part of the rows, cluster and bin
};

}  // namespace covey::detail
