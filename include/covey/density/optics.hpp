#pragma once

#include <numeric>
#include <vector>

#include "covey/density/core_neighborhoods.hpp"
#include "covey/density/embedding.hpp"
#include "covey/density/ordering.hpp"
#include "covey/density/spanning_forest.hpp"

namespace covey::detail {

/// The few links that can decide OPTICS's order, whatever `max_eps` is.
///
/// The next row is reached over a lightest link p -> q from the visited rows to the others, of
/// weight max(core(p), length). Either one end is in the other's core neighbourhood, or the weight
/// is their mutual reachability. No mutual reachability across that cut is less, so the link is
/// then in a minimum spanning forest. Both kinds are found in parallel, and only the walk is
/// serial.
template <Scalar T>
class DecisiveLinks {
 public:
  explicit DecisiveLinks(const CoreNeighborhoods<T>& near)
      : near_(near), starts_(Index{near.index().size()} + 2, 0) {
    const LeafIndex<T>& index = near.index();
    const std::vector<Link> long_links = SpanningForest<T>(near).long_links();
    PerWorker<std::vector<Link>> uphill(index.data().threads());
    parallel_blocks(index.size(), 1024, index.data().threads(), [&](Range range, int worker) {
      for (auto point = static_cast<Position>(range.first); point < range.last; ++point) {
        for (const Position other : near.neighbors(point)) {
          if (near.core(other) >= near.core(point)) continue;
          const double length = index.length(other, point);
          if (length > near.core(other)) uphill[worker].push_back({other, point, length});
        }
      }
    });

    const auto for_each_link = [&](const auto& visit) {
      uphill.for_each([&](const std::vector<Link>& links) {
        for (const Link& link : links) visit(link.a, link.b, link.weight);
      });
      for (const Link& link : long_links) {
        visit(link.a, link.b, link.weight);
        visit(link.b, link.a, link.weight);
      }
    };
    // Counts go two places on, so that the fill leaves each start in its own place.
    for_each_link([&](Position from, Position, double) { ++starts_[from + 2]; });
    std::partial_sum(starts_.data(), starts_.data() + starts_.size(), starts_.data());
    beyond_ = Buffer<Target>(starts_[starts_.size() - 1]);
    for_each_link([&](Position from, Position to, double length) {
      beyond_[starts_[from + 1]++] = {length, to};
    });
  }

  [[nodiscard]] std::int32_t first_row(Position site) const { return near_.first_row(site); }
  [[nodiscard]] std::int32_t next_copy(std::int32_t row) const {
    return near_.sites().next_copy(row);
  }

  template <class Offer>
  void spread(Position site, const Offer& offer) const {
    const double core = near_.core(site);
    if (core == unbounded) return;
    offer(site, core);
    for (const Position other : near_.neighbors(site)) offer(other, core);
    for (Index i = starts_[site]; i < starts_[site + 1]; ++i) {
      offer(beyond_[i].site, beyond_[i].length);
    }
  }

 private:
  struct Target {
    double length;
    Position site;
  };

  const CoreNeighborhoods<T>& near_;
  Buffer<Index> starts_;
  Buffer<Target> beyond_;  ///< the links that are longer than their source's core length
};

template <Scalar T>
ClusterOrdering optics_in(const Dataset<T>& space, const OpticsOptions& options) {
  const CoreNeighborhoods<T> near(space, options.min_points,
                                  options.metric.length_within(options.max_eps));
  ClusterOrdering result = {
      {}, {}, near.cores_by_row(), {}, options.min_points, options.max_eps, options.metric};
  order_rows(DecisiveLinks<T>(near), near.index().size(), near.sites().rows(), result);
  to_distances(result.reachability, options.metric);
  to_distances(result.core_distance, options.metric);
  return result;
}

}  // namespace covey::detail
