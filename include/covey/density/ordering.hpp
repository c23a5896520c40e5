#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/index.hpp"
#include "covey/core/metric.hpp"
#include "covey/density/options.hpp"

namespace covey {

/// The result of OPTICS. A distance that is undefined, or above `max_eps`, is infinite.
struct ClusterOrdering {
  /// The rows, in the order of their visits.
  std::vector<std::int32_t> order;
  /// By row: the least, over the rows visited before, of the greater of their core distance and
  /// their distance to this one.
  std::vector<double> reachability;
  /// By row: the least radius that holds `min_points` rows.
  std::vector<double> core_distance;
  /// By row: the first row to give it its reachability, or -1.
  std::vector<std::int32_t> predecessor;
  Index min_points = 0;
  double max_eps = 0;
  Metric metric;
};

namespace detail {

/// OPTICS's priority queue of sites, by reachability and then by row. A site may be in it again
/// with a lower key, so its user skips the stale entries.
class Seeds {
 public:
  struct Seed {
    std::uint64_t reach;  ///< the bits of a non-negative double, which order as it does
    std::int32_t row;
    std::int32_t site;
  };

  [[nodiscard]] bool empty() const { return heap_.empty(); }

  void push(double reach, std::int32_t row, std::int32_t site) {
    heap_.emplace_back();
    sift_up(heap_.size() - 1, {std::bit_cast<std::uint64_t>(reach), row, site});
  }

  Seed pop() {
    const Seed least = heap_.front();
    const Seed last = heap_.back();
    // The last seed seldom belongs far up, so the hole sinks all the way, which needs no branch.
    const std::size_t size = heap_.size() - 1;
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
      child += precedes(heap_[child + 1], heap_[child]) ? 1 : 0;
      heap_[hole] = heap_[child];
      hole = child;
    }
    sift_up(hole, last);
    heap_.pop_back();
    return least;
  }

 private:
  static bool precedes(const Seed& a, const Seed& b) {
    return a.reach < b.reach + (a.row < b.row ? 1 : 0);
  }

  void sift_up(std::size_t hole, Seed seed) {
    for (; hole > 0 && precedes(seed, heap_[(hole - 1) / 2]); hole = (hole - 1) / 2) {
      heap_[hole] = heap_[(hole - 1) / 2];
    }
    heap_[hole] = seed;
  }

  std::vector<Seed> heap_;
};

/// Fills in the order, reachabilities and predecessors (Ankerst, Breunig, Kriegel and Sander,
/// 1999).
///
/// The graph's vertices are sites, each a chain of equal rows: `first_row(site)`, `next_copy(row)`.
/// `spread(site, offer)` calls `offer(other, reach)` for each link from a site, and to itself if it
/// has copies.
template <class Graph>
void order_rows(const Graph& graph, std::int32_t sites, std::int32_t rows,
                ClusterOrdering& result) {
  struct State {
    double reach;  ///< negative once all its rows are visited
    std::int32_t row;
    std::int32_t predecessor;
  };
  Buffer<State> states(sites);
  Buffer<std::int32_t> site_at(rows, -1);
  for (std::int32_t site = 0; site < sites; ++site) {
    states[site] = {unbounded, graph.first_row(site), -1};
    for (auto row = states[site].row; row >= 0; row = graph.next_copy(row)) site_at[row] = site;
  }
  result.order.reserve(rows);
  result.reachability.resize(rows);
  result.predecessor.resize(rows);

  Seeds seeds;
  const auto visit = [&](std::int32_t site) {
    State& state = states[site];
    const std::int32_t row = state.row;
    result.order.push_back(row);
    result.reachability[row] = state.reach;
    result.predecessor[row] = state.predecessor;
    state.row = graph.next_copy(row);
    if (state.row < 0) {
      state.reach = -1;
    } else if (state.reach < unbounded) {
      seeds.push(state.reach, state.row, site);
    }
    if (row != graph.first_row(site)) return;
    graph.spread(site, [&](std::int32_t other, double reach) {
      if (reach >= states[other].reach) return;
      states[other].reach = reach;
      states[other].predecessor = row;
      seeds.push(reach, states[other].row, other);
    });
  };
  for (std::int32_t start = 0; start < rows && std::ssize(result.order) < rows; ++start) {
    if (states[site_at[start]].row == start) visit(site_at[start]);
    while (!seeds.empty()) {
      const Seeds::Seed seed = seeds.pop();
      if (states[seed.site].row == seed.row) visit(seed.site);
    }
  }
}

}  // namespace detail
}  // namespace covey
