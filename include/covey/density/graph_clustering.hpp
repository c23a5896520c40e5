#pragma once

// OPTICS and DBSCAN from a neighbour graph, as in G-OPTICS (Melo et al., 2016).

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "covey/density/dbscan.hpp"
#include "covey/density/neighbor_graph.hpp"
#include "covey/density/options.hpp"
#include "covey/density/ordering.hpp"
#include "covey/density/weight_tally.hpp"

namespace covey {
namespace detail {

/// A neighbour graph as `order_rows` reads it: each row is a site.
struct GraphLinks {
  const NeighborGraph& graph;
  const std::vector<double>& cores;

  static std::int32_t first_row(std::int32_t site) { return site; }
  static std::int32_t next_copy(std::int32_t /*row*/) { return -1; }

  template <class Offer>
  void spread(std::int32_t row, const Offer& offer) const {
    const double core = cores[row];
    if (core == unbounded) return;
    const std::span<const std::int32_t> neighbors = graph.neighbors(row);
    const std::span<const double> distances = graph.distances(row);
    for (std::size_t i = 0; i < neighbors.size(); ++i) {
      offer(neighbors[i], std::max(core, distances[i]));
    }
  }
};

inline std::vector<std::uint8_t> cores_of(const NeighborGraph& graph, Index min_points,
                                          std::span<const double> weights) {
  std::vector<std::uint8_t> is_core(graph.rows());
  for (Index row = 0; row < graph.rows(); ++row) {
    bool dense = std::ssize(graph.neighbors(row)) + 1 >= min_points;
    if (!weights.empty()) {
      WeightTally tally;
      tally.add(weights[row]);
      for (const std::int32_t other : graph.neighbors(row)) tally.add(weights[other]);
      dense = tally.reaches(min_points);
    }
    is_core[row] = dense ? 1 : 0;
  }
  return is_core;
}

}  // namespace detail

/// OPTICS from a graph, with its `eps` as `max_eps`. Serial, in time `entries() * log(rows())`.
inline ClusterOrdering optics(const NeighborGraph& graph, Index min_points) {
  detail::check_min_points(min_points);
  const auto rows = static_cast<std::int32_t>(graph.rows());
  ClusterOrdering result = {
      {}, {}, std::vector<double>(rows), {}, min_points, graph.eps(), graph.metric()};
  for (Index row = 0; row < rows && min_points > 1; ++row) {
    const std::span<const double> distances = graph.distances(row);
    result.core_distance[row] =
        min_points - 2 < std::ssize(distances) ? distances[min_points - 2] : detail::unbounded;
  }
  detail::order_rows(detail::GraphLinks{graph, result.core_distance}, rows, rows, result);
  return result;
}

/// DBSCAN from a graph, at its `eps`. Serial, in time `entries()`. `weights` is empty, or has one
/// for each row.
inline DensityClustering dbscan(const NeighborGraph& graph, Index min_points,
                                std::span<const double> weights = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::check_min_points(min_points);
  if (!weights.empty()) detail::check_each_weight(weights, graph.rows());
  DensityClustering result = {Labels(graph.rows(), noise),
                              detail::cores_of(graph, min_points, weights), 0, graph.eps(),
                              graph.metric()};
  std::vector<std::int32_t> cores;
  for (std::int32_t start = 0; start < graph.rows(); ++start) {
    if (result.is_core[start] == 0 || result.labels[start] != noise) continue;
    const Label label = result.labels[start] = static_cast<Label>(result.clusters++);
    cores.assign(1, start);
    for (std::size_t next = 0; next < cores.size(); ++next) {
      for (const std::int32_t other : graph.neighbors(cores[next])) {
        if (result.labels[other] != noise) continue;
        result.labels[other] = label;
        if (result.is_core[other] != 0) cores.push_back(other);
      }
    }
  }
  return result;
}

}  // namespace covey
