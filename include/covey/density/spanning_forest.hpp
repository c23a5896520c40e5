#pragma once

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "covey/density/core_neighborhoods.hpp"
#include "covey/density/disjoint_sets.hpp"
#include "covey/density/leaf_search.hpp"

namespace covey::detail {

/// Two sites and their mutual reachability: the greatest of their length and their core lengths.
struct Link {
  Position a;
  Position b;
  double weight;
};

/// The minimum spanning forest of the mutual reachabilities up to `max_length`, by Boruvka's
/// method. Links of equal weight are ordered by their lower row and then their higher one, so it is
/// unique.
///
/// A link is *short* if one end is in the other's core neighbourhood, and those are all known from
/// the start. So a round searches only for *long* links, only from points whose core length is
/// below their component's best link so far, and only that far.
template <Scalar T>
class SpanningForest {
 public:
  explicit SpanningForest(const CoreNeighborhoods<T>& near)
      : near_(near),
        index_(near.index()),

        components_(index_.size()),
        node_components_(index_.tree().node_limit()),
        searched_(index_.size()),
        workers_(index_.data().threads()) {
    links_.reserve(index_.size());
    number_components(link_downhill());
    list_bridges();
    do {
      choose_bridges();
      search_long_links();
    } while (merge());
  }

  /// In no order.
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }

  /// At least every long link that is in any minimum spanning forest, whatever the rule for ties.
  ///
  /// Each round keeps all that tie for a component's best, but merges along one. A long link that
  /// this puts inside a component closes a path whose weights fall from both ends. So if no link on
  /// that path is heavier, it tied with the first at one end.
  [[nodiscard]] const std::vector<Link>& long_links() const { return long_links_; }

 private:
  /// The component of a node whose cores are in several, and of one that has none.
  static constexpr std::int32_t mixed = -1;
  static constexpr std::int32_t coreless = -2;

  struct Worker {
    LeafSearch<T> search;
    std::vector<Link> found;
  };

  [[nodiscard]] bool precedes(const Link& x, const Link& y) const {
    if (x.weight != y.weight || y.a < 0) return x.weight <= y.weight;
    const auto rows = [&](const Link& link) -> std::pair<std::int32_t, std::int32_t> {
      return std::minmax(index_.row(link.a), index_.row(link.b));
    };
    return rows(x) < rows(y);
  }

  template <class Body>
  void for_each_core(const Body& body) {
    parallel_blocks(index_.size(), 1024, index_.data().threads(), [&](Range range, int worker) {
      for (auto point = static_cast<Position>(range.first); point < range.last; ++point) {
        if (near_.core(point) < unbounded) body(point, workers_[worker].found);
      }
    });
  }

  void gather_found(std::vector<Link>& links) {
    workers_.for_each([&](Worker& worker) {
      links.insert(links.end(), worker.found.begin(), worker.found.end());
      worker.found.clear();
    });
  }

  /// The first round needs no search. No link is lighter than its ends' core lengths, so a
  /// neighbour whose core length is no greater gives a point its best. Other points wait.
  DisjointSets link_downhill() {
    DisjointSets sets(index_.size());
    for_each_core([&](Position point, std::vector<Link>& found) {
      const double core = searched_[point] = near_.core(point);
      std::uint64_t lowest = ~std::uint64_t{0};
      for (const Position other : near_.neighbors(point)) {
        const auto key = std::uint64_t(index_.row(other)) << 32U | std::uint64_t(other);
        lowest = std::min(lowest, near_.core(other) <= core ? key : lowest);
      }
      const auto chosen = static_cast<Position>(lowest);
      if (chosen >= 0 && sets.unite(point, chosen)) found.push_back({point, chosen, core});
    });
    gather_found(links_);
    return sets;
  }

  /// Numbers the sets from 0. A set's root comes before its other members.
  void number_components(DisjointSets sets) {
    for (Position point = 0; point < index_.size(); ++point) {
      const Position root = sets.find(point);
      if (near_.core(point) == unbounded) {
        components_[point] = coreless;
      } else if (root == point) {
        components_[point] = static_cast<std::int32_t>(sizes_.size());
        sizes_.push_back(1);
      } else {
        ++sizes_[components_[point] = components_[root]];
      }
    }
  }

  /// Lists the short links between components, each from the end with the greater core length.
  void list_bridges() {
    for_each_core([&](Position point, std::vector<Link>& found) {
      for (const Position other : near_.neighbors(point)) {
        if (components_[other] != components_[point] && near_.core(other) <= near_.core(point)) {
          found.push_back({point, other, near_.core(point)});
        }
      }
    });
    gather_found(bridges_);
  }

  void offer(const Link& link) {
    for (const Position end : {link.a, link.b}) {
      if (precedes(link, best_[components_[end]])) best_[components_[end]] = link;
    }
  }

  void choose_bridges() {
    std::erase_if(bridges_, [&](Link link) { return components_[link.a] == components_[link.b]; });
    best_.assign(sizes_.size(), {-1, -1, near_.max_length()});
    for (const Link& link : bridges_) offer(link);
  }

  void search_long_links() {
    // The largest component waits for the others to find it, which spares most of a late round.
    waiting_ = std::max_element(sizes_.begin(), sizes_.end()) - sizes_.begin();
    if (sizes_.size() < 2) return;
    std::vector<std::atomic<double>> bounds(best_.size());
    for (Index component = 0; component < std::ssize(best_); ++component) {
      bounds[component].store(component == waiting_ ? -1 : best_[component].weight,
                              std::memory_order_relaxed);
    }
    const auto common = [](std::int32_t a, std::int32_t b) {
      if (a == coreless || b == coreless) return std::max(a, b);
      return a == b ? a : mixed;
    };
    index_.for_each_leaf([&](Node leaf, int) {
      const std::int32_t* own = &components_[index_.first(leaf)];
      const LeafMask cores = all_of(index_.count(leaf)) & ~members(leaf, coreless);
      const std::int32_t first = cores == 0 ? coreless : own[first_of(cores)];
      node_components_[leaf] = (cores & ~members(leaf, first)) == 0 ? first : mixed;
    });
    index_.fold(node_components_, common);
    index_.for_each_leaf(
        [&](Node leaf, int worker) { search_leaf(leaf, bounds, workers_[worker]); });

    workers_.for_each([&](Worker& worker) {
      std::erase_if(worker.found,
                    [&](Link link) { return link.weight > bounds[components_[link.a]]; });
      for (const Link& link : worker.found) offer(link);
    });
    gather_found(long_links_);
  }

  [[nodiscard]] LeafMask members(Node leaf, std::int32_t component) const {
    return index_.kernels().equal_to(&components_[index_.first(leaf)], index_.count(leaf),
                                     component);
  }

  /// Lowers the bounds of a leaf's components, and lists the long links that meet them. It works on
  /// copies of the bounds, since threads that share a changing value wait for it at every read.
  void search_leaf(Node leaf, std::vector<std::atomic<double>>& shared_bounds, Worker& worker) {
    if (node_components_[leaf] == coreless || node_components_[leaf] == waiting_) return;
    const Position first = index_.first(leaf);
    double bounds[leaf_capacity];
    LeafMask active = 0;
    for (const int query : EachOf(all_of(index_.count(leaf)) & ~members(leaf, coreless))) {
      const Position point = first + query;
      bounds[query] = shared_bounds[components_[point]].load(std::memory_order_relaxed);
      const bool open = near_.core(point) < bounds[query] && searched_[point] <= bounds[query];
      active |= LeafMask{open} << query;
    }
    if (active == 0) return;

    LeafSearch<T>& search = worker.search;
    search.start(index_, leaf, near_.max_length());
    for (const int query : EachOf(active)) search.shrink(query, index_.radius(bounds[query]));
    const auto outsiders = [&](Node node) -> LeafMask {
      if (node_components_[node] == mixed) return active;
      if (node_components_[node] == coreless) return 0;
      if (node_components_[node] == node_components_[leaf]) return 0;
      return active & ~members(leaf, node_components_[node]);
    };
    search.run(outsiders, [&](Node other, LeafMask queries) {
      while (queries != 0) {
        const std::int32_t component = components_[first + first_of(queries)];
        const LeafMask fellows = members(leaf, component);
        const double before = bounds[first_of(queries)];
        const double after =
            weigh(queries & fellows, other, ~members(other, component), before, worker);
        queries &= ~fellows;
        if (after == before) continue;
        const float radius = index_.radius(after);
        for (const int query : EachOf(active & fellows)) {
          bounds[query] = after;
          search.shrink(query, radius);
        }
      }
    });
    for (const int query : EachOf(active)) {
      searched_[first + query] = lower(shared_bounds[components_[first + query]], bounds[query]);
    }
  }

  /// Returns the bound as it then stands.
  static double lower(std::atomic<double>& bound, double value) {
    double seen = bound.load(std::memory_order_relaxed);
    while (value < seen && !bound.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
    return std::min(seen, value);
  }

  /// Measures the links from some queries of one component to some targets exactly, and returns the
  /// component's new bound.
  double weigh(LeafMask queries, Node leaf, LeafMask targets, double bound, Worker& worker) {
    const LeafSearch<T>& search = worker.search;
    float limit = search.limit(first_of(queries));
    for (const int query : EachOf(queries)) {
      const Position point = search.position(query);
      for (const int target : EachOf(search.candidates(query) & targets)) {
        const Position other = index_.first(leaf) + target;
        if (search.measured(query)[target] > limit || near_.core(other) >= bound) continue;
        const double length = index_.length(point, other);
        if (length > bound || length <= std::max(near_.core(point), near_.core(other))) continue;
        worker.found.push_back({point, other, length});
        bound = length;
        limit = search.limit_for(index_.radius(length));
      }
    }
    return bound;
  }

  /// Joins each component along its best link. Returns whether another round is needed.
  bool merge() {
    const auto count = static_cast<std::int32_t>(best_.size());
    DisjointSets merged(count);
    const std::size_t before = links_.size();
    for (std::int32_t component = 0; component < count; ++component) {
      const Link& link = best_[component];
      if (component == waiting_ || link.a < 0) continue;
      if (merged.unite(components_[link.a], components_[link.b])) links_.push_back(link);
    }
    if (links_.size() == before) return false;

    std::vector<std::int32_t> numbers(count);
    std::vector<std::int32_t> sizes;
    for (std::int32_t component = 0; component < count; ++component) {
      const std::int32_t root = merged.find(component);
      if (root == component) {
        numbers[root] = static_cast<std::int32_t>(sizes.size());
        sizes.push_back(0);
      }
      sizes[numbers[component] = numbers[root]] += sizes_[component];
    }
    sizes_ = std::move(sizes);
    for_each_core([&](Position point, auto&) { components_[point] = numbers[components_[point]]; });
    return true;
  }

  const CoreNeighborhoods<T>& near_;
  const LeafIndex<T>& index_;

  Buffer<std::int32_t> components_;
  Buffer<std::int32_t> node_components_;
  Buffer<double> searched_;  ///< no long link from the point to another component is lighter
  PerWorker<Worker> workers_;
  std::vector<std::int32_t> sizes_;  ///< by component
  std::vector<Link> best_;           ///< by component; `a` is -1 until there is one
  Index waiting_ = 0;
  std::vector<Link> bridges_;
  std::vector<Link> links_;
  std::vector<Link> long_links_;
};

}  // namespace covey::detail
