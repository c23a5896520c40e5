#pragma once

// Flat clusters from an OPTICS ordering.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "covey/density/dbscan.hpp"
#include "covey/density/options.hpp"
#include "covey/density/ordering.hpp"

namespace covey {

/// Clusters between the steep slopes of a reachability plot.
struct XiClustering {
  /// The places in `order` from `first` up to, and without, `last`.
  struct Span {
    Index first;
    Index last;
  };

  /// For each row, its innermost cluster, numbered along the order. Rows that are only in clusters
  /// that hold another are `noise`.
  Labels labels;
  Index clusters = 0;
  /// Every cluster, each after those that it holds.
  std::vector<Span> hierarchy;
};

namespace detail {

/// Checks an ordering that its owner may have changed, and returns each row's place in it.
inline std::vector<std::int32_t> places_in(const ClusterOrdering& ordering) {
  const Index rows = std::ssize(ordering.order);
  require(std::ssize(ordering.reachability) == rows && std::ssize(ordering.core_distance) == rows &&
              std::ssize(ordering.predecessor) == rows,
          "order has ", rows, " rows, and reachability, core_distance and predecessor must too");
  std::vector<std::int32_t> places(rows, -1);
  for (std::int32_t place = 0; place < rows; ++place) {
    const std::int32_t row = ordering.order[place];
    require(row >= 0 && row < rows && places[row] < 0, "order has ", row, " at place ", place,
            "; it must hold each row once");
    require(ordering.predecessor[row] >= -1 && ordering.predecessor[row] < rows, "predecessor has ",
            ordering.predecessor[row], " at row ", row, "; it must be a row or -1");
    places[row] = place;
  }
  return places;
}

/// The xi method of Ankerst et al. (1999, figure 19). Indices are places in the order.
class XiExtraction {
 public:
  XiExtraction(const ClusterOrdering& ordering, double xi, XiOptions options)
      : ordering_(ordering), places_(places_in(ordering)), keep_(1 - xi), options_(options) {
    plot_.reserve(places_.size() + 1);
    for (const std::int32_t row : ordering.order) plot_.push_back(ordering.reachability[row]);
    plot_.push_back(unbounded);  // closes the last cluster
  }

  std::vector<XiClustering::Span> hierarchy() {
    std::vector<XiClustering::Span> clusters;
    double highest = 0;
    for (Index place = 0; place < std::ssize(places_); ++place) {
      highest = std::max(highest, plot_[place]);
      const bool falls = is_steep(place, true);
      if (!falls && !is_steep(place, false)) continue;

      if (std::isinf(highest)) descents_.clear();
      std::erase_if(descents_, [&](Descent down) { return highest > plot_[down.first] * keep_; });
      for (Descent& down : descents_) down.highest_since = std::max(down.highest_since, highest);
      const Index end = end_of_slope(place, falls);
      if (falls) {
        descents_.push_back({place, end, 0});
      } else {
        for (Index i = std::ssize(descents_) - 1; i >= 0; --i) {
          add_cluster(descents_[i], place, end, clusters);
        }
      }
      place = end;
      highest = 0;
    }
    return clusters;
  }

 private:
  /// A steep downward area, with both ends.
  struct Descent {
    Index first;
    Index last;
    double highest_since;
  };

  /// Two zeros, or two infinities, are level.
  [[nodiscard]] bool is_steep(Index place, bool down) const {
    const double high = plot_[down ? place : place + 1];
    const double low = plot_[down ? place + 1 : place];
    return low < high && low <= high * keep_;
  }

  /// A slope never turns back, and has at most `min_points` gentle steps in a row.
  [[nodiscard]] Index end_of_slope(Index first, bool down) const {
    Index last = first;
    for (Index place = first + 1; place < std::ssize(places_); ++place) {
      const bool turns = down ? plot_[place + 1] > plot_[place] : plot_[place + 1] < plot_[place];
      if (is_steep(place, down)) {
        last = place;
      } else if (turns || place - last > ordering_.min_points) {
        break;
      }
    }
    return last;
  }

  void add_cluster(const Descent& down, Index up_first, Index up_last,
                   std::vector<XiClustering::Span>& clusters) const {
    const double entry = plot_[down.first];
    const double exit = plot_[up_last + 1];
    if (exit * keep_ < down.highest_since) return;

    // The higher wall is cut to the height of the lower one. A row that is reached from further
    // than the cluster itself was is no part of it.
    Index first = down.first;
    Index last = up_last;
    if (entry * keep_ >= exit) {
      while (first < down.last && plot_[first + 1] > exit) ++first;
    } else if (exit * keep_ >= entry) {
      while (last > up_first && plot_[last] > entry) --last;
    }
    while (options_.predecessor_correction && last > first &&
           is_reached_from_outside(first, last)) {
      --last;
    }
    if (last >= up_first && last - first + 1 >= options_.min_cluster_size) {
      clusters.push_back({first, last + 1});
    }
  }

  [[nodiscard]] bool is_reached_from_outside(Index first, Index last) const {
    const std::int32_t predecessor = ordering_.predecessor[ordering_.order[last]];
    return plot_[first] <= plot_[last] && (predecessor < 0 || places_[predecessor] < first);
  }

  const ClusterOrdering& ordering_;
  std::vector<std::int32_t> places_;
  std::vector<double> plot_;
  double keep_;
  XiOptions options_;
  std::vector<Descent> descents_;
};

}  // namespace detail

/// The clusters at any `eps` up to the ordering's `max_eps`, numbered along the order, in linear
/// time. The cores and their grouping are `dbscan`'s. A border row that was visited before every
/// core that reaches it is `noise`, as in the paper.
inline DensityClustering extract_dbscan(const ClusterOrdering& ordering, double eps) {
  const detail::DefaultArithmetic arithmetic;
  detail::require(eps > 0 && eps <= ordering.max_eps, "eps is ", eps,
                  "; it must be positive, and at most the ordering's max_eps, ", ordering.max_eps);
  const std::size_t rows = detail::places_in(ordering).size();
  DensityClustering result = {Labels(rows), std::vector<std::uint8_t>(rows), 0, eps,
                              ordering.metric};
  const auto within = [&](double distance) { return distance <= eps && !std::isinf(distance); };
  Label current = noise;
  for (const std::int32_t row : ordering.order) {
    const bool reached = within(ordering.reachability[row]);
    const bool core = within(ordering.core_distance[row]);
    if (core && !reached) ++current;
    result.labels[row] = core || reached ? current : noise;
    result.is_core[row] = core ? 1 : 0;
  }
  result.clusters = current + 1;
  return result;
}

/// The clusters whose reachability is lower than on both sides by a fraction of `xi` or more.
inline XiClustering extract_xi(const ClusterOrdering& ordering, double xi, XiOptions options = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::require(xi > 0 && xi < 1, "xi is ", xi, "; it must be between 0 and 1");
  detail::require(options.min_cluster_size == 0 || options.min_cluster_size >= 2,
                  "min_cluster_size is ", options.min_cluster_size,
                  "; it must be 2 or more, or 0 for min_points");
  if (options.min_cluster_size == 0) {
    options.min_cluster_size = std::max<Index>(2, ordering.min_points);
  }
  XiClustering result = {Labels(ordering.order.size(), noise), 0,
                         detail::XiExtraction(ordering, xi, options).hierarchy()};
  Index labelled_to = 0;
  for (const auto [first, last] : result.hierarchy) {
    if (first < labelled_to) continue;
    for (Index place = first; place < last; ++place) {
      result.labels[ordering.order[place]] = static_cast<Label>(result.clusters);
    }
    ++result.clusters;
    labelled_to = last;
  }
  return result;
}

}  // namespace covey
