#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/kmeans/limits/exits.hpp"
#include "covey/kmeans/limits/market.hpp"
#include "covey/kmeans/neighbor_list.hpp"

namespace covey::detail {

/// Moves rows among their listed clusters until each cluster has its quota, at the least cost.
///
/// It is the method of successive shortest paths on a graph with a node for each cluster, and a hub
/// through which quotas change within the limits. Prices are the potentials: each row stays in the
/// cheapest cluster that it lists, so no edge is negative.
class Balancer {
 public:
  explicit Balancer(Market& market)
      : market_(market),
        prices_(market.prices.data()),
        surpluses_(market.surpluses.data()),
        quotas_(market.quotas.data()),
        hub_(market.clusters),
        exits_(new Exits[hub_]),
        nodes_(hub_ + 1),
        distances_(hub_ + 1, unreached),
        settled_(hub_ + 1),
        edge_to_(Index{hub_} * market.threads, 0) {}

  /// Goes on until there is no surplus or a price has risen by `reach`. Moves that would need more
  /// than that are left out of the graph.
  ///
  /// A search from all surpluses at once suits long paths, and one from a single surplus stops
  /// early if there is room nearby. The single ones run for as long as they are the better buy.
  void balance(double reach) {
    for (Label node = 0; node <= hub_; ++node) nodes_[node].ceiling = prices_[node] + reach;
    read_lists();
    Index credit = 0;
    Label next = 0;
    while (market_.surplus > 0) {
      const Effort shared = search(all);
      if (shared.rows == 0) break;
      credit += shared.work / 8;
      for (Label idle = 0; credit > 0 && idle < hub_; ++idle) {
        next = next + 1 == hub_ ? 0 : next + 1;
        if (surpluses_[next] <= 0) continue;
        const Effort single = search(next);
        credit += shared.work / shared.rows * single.rows - single.work;
        credit = std::min(credit, shared.work);
        if (single.rows > 0) idle = -1;
      }
    }
    market_.anchor_prices();
  }

 private:
  static constexpr double unreached = std::numeric_limits<double>::infinity();
  static constexpr Label all = -1;
  static constexpr Label source = -1;
  static constexpr Label cut_off = -2;

  struct Node {
    double ceiling;  // of the price
    double extra;    // of the edge from the parent, when the search followed it
    Label parent;
    std::int32_t edge;
  };

  struct Effort {
    Index work = 1;
    Index rows = 0;
  };

  void read_lists() {
    const int parts = market_.threads;
    parallel_for(parts, parts, [&](Index part, int) {
      const Index first = hub_ * part / parts;
      const Index last = hub_ * (part + 1) / parts;
      for (Index cluster = first; cluster < last; ++cluster) exits_[cluster].clear();
      for (Index row = 0; row < market_.rows; ++row) {
        if (market_.labels[row] >= first && market_.labels[row] < last) note(row);
      }
      for (Index cluster = first; cluster < last; ++cluster) {
        exits_[cluster].link(&edge_to_[part * hub_]);
      }
    });
  }

  void note(Index row) {
    const Label label = market_.labels[row];
    exits_[label].note(row, market_.lists[row], prices_, nodes_[label].ceiling);
  }

  /// Whether a path may end at a node. For a single cluster the hub is as good as a shortage, since
  /// going on from there would visit all.
  [[nodiscard]] bool has_room(Label node, Label from) const {
    return surpluses_[node] < 0 || (node == hub_ && from != all);
  }

  /// Queues the sources of a search. Returns how many nodes with room it is to find: for `all`, the
  /// nearer half, since the furthest would take prices beyond what the lists know.
  Index start(Label from) {
    Index shortages = 0;
    if (from != all) reach(from, 0, source);
    for (Label node = 0; from == all && node <= hub_; ++node) {
      if (surpluses_[node] > 0) reach(node, 0, source);
      shortages += surpluses_[node] < 0 ? 1 : 0;
    }
    return shortages / 2 + 1;
  }

  /// Dijkstra's search from one cluster or `all` surpluses, then the moves along its paths.
  [[gnu::noinline]] Effort search(Label from) {
    Index wanted = start(from);
    Effort effort;
    Index count = 0;
    double rise = unreached;  // of the sources' prices: to the last room, or else to a ceiling
    horizon_ = unreached;
    while (!queue_.empty() && -queue_.front().distance <= horizon_) {
      std::pop_heap(queue_.data(), queue_.data() + queue_.size());
      const auto [negated, node] = queue_.back();
      queue_.pop_back();
      if (-negated > distances_[node]) continue;
      settled_[count++] = node;
      horizon_ = std::min(horizon_, beyond(node, nodes_[node].ceiling));
      if (has_room(node, from)) {
        rise = -negated;
        if (--wanted == 0) break;
      }
      effort.work += 32 + (node == hub_ ? leave_hub() : leave(node, wanted == 1));
    }

    if (rise == unreached) rise = from == all ? horizon_ : 0;
    raise_prices(count, rise);
    for (const Label node : std::span(settled_.data(), count)) {
      distances_[node] = unreached;
      for (; has_room(node, from) && is_open(node); ++effort.rows) send_to(node);
    }
    for (const Neighbor entry : queue_) distances_[entry.label] = unreached;
    queue_.clear();
    return effort;
  }

  /// Makes the paths to the first `count` settled nodes free. If those are the most, it lowers the
  /// others instead, so that one far cluster does not cost all prices their low bits.
  void raise_prices(Index count, double rise) {
    if (2 * count <= hub_) {
      for (const Label node : std::span(settled_.data(), count)) {
        prices_[node] += std::max(0.0, rise - distances_[node]);
      }
      return;
    }
    for (Label node = 0; node <= hub_; ++node) {
      prices_[node] -= std::min(rise, distances_[node]);
      nodes_[node].ceiling -= rise;
    }
  }

  /// Returns whether the distance is an improvement.
  [[gnu::noinline]] bool reach(Label node, double distance, Label parent) {
    if (distance >= distances_[node]) return false;
    distances_[node] = distance;
    nodes_[node].parent = parent;
    queue_.push_back({-distance, node});
    std::push_heap(queue_.data(), queue_.data() + queue_.size());
    return true;
  }

  /// The distance by an edge whose extra cost and price come to `priced`. Rounding can make an edge
  /// slightly negative, and it then counts as 0.
  [[nodiscard]] double beyond(Label from, double priced) const {
    return distances_[from] + std::max(0.0, priced - prices_[from]);
  }

  /// These two return the number of edges.
  Index leave_hub() {
    for (Label to = 0; to < hub_; ++to) {
      if (quotas_[to] > market_.limits.least) reach(to, beyond(hub_, prices_[to]), hub_);
    }
    return hub_;
  }

  Index leave(Label from, bool ends_at_room) {
    if (quotas_[from] < market_.limits.most) reach(hub_, beyond(from, prices_[hub_]), from);
    const std::span<Exits::Edge> edges = exits_[from].edges();
    for (Exits::Edge& edge : edges) {
      double distance = beyond(from, edge.extra + prices_[edge.to]);
      if (distance > horizon_ || distance >= distances_[edge.to]) continue;
      exits_[from].settle(edge, market_.labels.data(), from);
      distance = beyond(from, edge.extra + prices_[edge.to]);
      if (!reach(edge.to, distance, from)) continue;
      nodes_[edge.to].extra = edge.extra;
      nodes_[edge.to].edge = static_cast<std::int32_t>(&edge - edges.data());
      if (ends_at_room && surpluses_[edge.to] < 0) horizon_ = std::min(horizon_, distance);
    }
    return std::ssize(edges);
  }

  /// Whether the edge from a node's parent can carry one more at the length that the search saw.
  bool carries(Label to) {
    const Node& node = nodes_[to];
    if (node.parent == cut_off) return false;
    if (node.parent == hub_) return quotas_[to] > market_.limits.least;
    if (to == hub_) return quotas_[node.parent] < market_.limits.most;
    Exits::Edge& edge = exits_[node.parent].edges()[node.edge];
    exits_[node.parent].settle(edge, market_.labels.data(), node.parent);
    return edge.extra + prices_[to] <= node.extra + prices_[to];
  }

  /// Whether the whole path to a node can. If not, it cuts off the part that it has walked.
  bool is_open(Label last) {
    Label node = last;
    while (nodes_[node].parent != source && carries(node)) node = nodes_[node].parent;
    if (nodes_[node].parent == source && surpluses_[node] > 0) return true;
    while (last != node) last = std::exchange(nodes_[last].parent, cut_off);
    return false;
  }

  void send_to(Label to) {
    market_.surplus -= surpluses_[to]++ < 0 ? 1 : 0;
    for (; nodes_[to].parent != source; to = nodes_[to].parent) {
      const Label from = nodes_[to].parent;
      if (from == hub_) {
        --quotas_[to];
      } else if (to == hub_) {
        ++quotas_[from];
      } else {
        const Index row = exits_[from].edges()[nodes_[to].edge].row;
        market_.lists[row].join(market_.lists[row].find(to));
        market_.labels[row] = to;
        note(row);
        exits_[to].link(edge_to_.data());
      }
    }
    --surpluses_[to];
  }

  Market& market_;
  double* prices_;
  Index* surpluses_;
  Index* quotas_;
  Label hub_;
  std::unique_ptr<Exits[]> exits_;
  Buffer<Node> nodes_;
  Buffer<double> distances_;
  Buffer<Label> settled_;
  Buffer<std::int32_t> edge_to_;
  std::vector<Neighbor> queue_;  // by negated distance
  double horizon_ = 0;           // the present search ends at this distance or before
};

}  // namespace covey::detail
