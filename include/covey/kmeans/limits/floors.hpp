#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "covey/core/buffer.hpp"
#include "covey/core/rounded.hpp"
#include "covey/kmeans/limits/market.hpp"
#include "covey/kmeans/neighbor_list.hpp"

namespace covey::detail {

/// Keeps the rows' floors true as centroids drift and prices fall.
///
/// The clusters are put in order of how much cheaper they may have become. A row searches only so
/// far down that order that its floor, lowered for the rest, still clears its own priced cost.
class Floors {
 public:
  explicit Floors(const Market& market) : market_(market), prices_(market.clusters, 0) {}

  /// Takes in the changes since the last call, and returns the order. `drifts` are lengths.
  Labels rank(const double* drifts) {
    double reach = 0;  // twice a typical weighted length, which turns a drift into a cost
    for (Index probe = 0; probe < 64; ++probe) {
      const Shortlist& list = market_.lists[probe * market_.rows / 64];
      reach += rounded(std::sqrt(list.own().cost * list.weight) / 32);
    }
    NeighborList ranking(market_.clusters);
    for (Label label = 0; label < market_.clusters; ++label) {
      ranking.offer({-fall_of(label) - rounded(reach * drifts[label]), label});
    }
    const std::span<const Neighbor> ranked = ranking.finish();

    deepest_ = 0;
    for (Index count = 0; 2 * count <= market_.clusters; count = std::max<Index>(32, 2 * count)) {
      depths_[deepest_++].clusters = count;
    }
    depths_[deepest_] = {.clusters = market_.clusters};
    Labels order(market_.clusters);
    for (int i = deepest_; i-- > 0;) {
      Depth& depth = depths_[i];
      for (const Index first = std::exchange(depth, depths_[i + 1]).clusters;
           depth.clusters > first;) {
        const Label label = ranked[--depth.clusters].label;
        order[depth.clusters] = label;
        depth.fall = std::max(depth.fall, fall_of(label));
        depth.drift = std::max(depth.drift, drifts[label]);
        depth.least_price = std::min(depth.least_price, prices_[label]);
        prices_[label] = market_.prices[label];
      }
    }
    return order;
  }

  /// Depths run from 0, for no search, to this, for one of all clusters.
  [[nodiscard]] int deepest() const { return deepest_; }
  [[nodiscard]] Index clusters_at(int depth) const { return depths_[depth].clusters; }

  /// Returns the depth that a row must search, and sets its floor for the clusters beyond. `least`
  /// is its least priced cost. If it has to search at all, it keeps half of the lead that it could,
  /// so that it need not do so again soon.
  int lower(Shortlist& list, double least) const {
    if (list.size() == market_.clusters) return 0;
    int depth = 0;
    double floor = floor_beyond(list, depth);
    if (floor <= least) {
      const double best = floor_beyond(list, deepest_ - 1);
      if (best <= least) {
        list.floor = infinity;
        return deepest_;
      }
      while (floor - least < best - floor) floor = floor_beyond(list, ++depth);
    }
    list.floor = floor;
    return depth;
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  /// How many clusters a row searches, and the worst that has happened to the others.
  struct Depth {
    Index clusters = 0;
    double fall = -infinity;
    double drift = 0;
    double least_price = infinity;  // before the fall
  };

  [[nodiscard]] double fall_of(Label label) const { return prices_[label] - market_.prices[label]; }

  /// An unlisted centroid was at a length r with w r^2 + p >= floor. A drift e leaves at least
  /// w (r^2 - 2 r e), which rises with r where it is positive, so the r that makes an equality is
  /// the worst. 2^-28 covers the rounding of exact distances in the most columns, and 2^-50 that of
  /// the priced costs.
  [[nodiscard]] double floor_beyond(const Shortlist& list, int number) const {
    const Depth& depth = depths_[number];
    const double floor =
        list.floor - depth.fall - rounded(0x1p-50 * (std::abs(list.floor) + std::abs(depth.fall)));
    if (depth.drift == 0) return floor;
    const double cost = std::max(0.0, list.floor - depth.least_price);
    const double slack = rounded(2 * std::sqrt(cost * list.weight) * depth.drift);
    return floor - (slack + rounded(0x1p-28 * (cost + slack)));
  }

  const Market& market_;
  Buffer<double> prices_;  // at which the floors hold
  Depth depths_[32];
  int deepest_ = 0;
};

}  // namespace covey::detail
