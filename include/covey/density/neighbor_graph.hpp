#pragma once

// G-OPTICS (Melo et al., 2016): a compact adjacency list, and the methods that run from it.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/density/dbscan.hpp"
#include "covey/density/embedding.hpp"
#include "covey/density/graph_backend.hpp"
#include "covey/density/memory_limit.hpp"
#include "covey/density/options.hpp"
#include "covey/density/ordering.hpp"
#include "covey/density/weight_tally.hpp"

namespace covey {

/// For each row, the other rows within `eps`, nearest first and then by row. It takes 12 bytes for
/// each entry and 8 for each row, and can be moved but not copied. `neighbor_graph` makes one.
class NeighborGraph {
 public:
  /// Counts the degrees, scans them, and fills the lists, on a dataset of the metric's lengths.
  template <Scalar T, class Backend>
  NeighborGraph(const Dataset<T>& space, const GraphOptions& options, const Backend& backend)
      : eps_(options.eps), metric_(options.metric), offsets_(space.rows() + 1, 0) {
    detail::require(space.rows() <= detail::max_column_set_size, "points has ", space.rows(),
                    " rows; the most is ", detail::max_column_set_size);
    auto builder = detail::bind_graph(backend, space, metric_.length_within(eps_));
    if constexpr (requires { builder.count_and_scan(std::span(offsets_)); }) {
      builder.count_and_scan(std::span(offsets_));
    } else {
      builder.count(std::span(offsets_).subspan(1));
      std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    }

    const double bytes = 12 * static_cast<double>(entries()) + 8 * static_cast<double>(rows() + 1);
    const Index limit = options.max_bytes > 0 ? options.max_bytes : detail::memory_limit();
    detail::require(bytes <= static_cast<double>(limit), "eps is ", eps_,
                    ", which gives a graph of ", entries(), " entries and ", bytes / 1e9, " GB; ",
                    options.max_bytes > 0 ? "max_bytes allows " : "this process can have ",
                    static_cast<double>(limit) / 1e9, " GB. dbscan and optics need no graph");
    neighbors_ = detail::Buffer<std::int32_t>(entries());
    distances_ = detail::Buffer<double>(entries());
    const std::span<double> lengths(distances_.data(), entries());
    builder.fill(offsets(), std::span<std::int32_t>(neighbors_.data(), entries()), lengths);
    detail::to_distances(lengths, metric_);
  }

  [[nodiscard]] Index rows() const { return std::ssize(offsets_) - 1; }

  /// The total length of the lists: twice the number of edges.
  [[nodiscard]] Index entries() const { return offsets_.back(); }

  [[nodiscard]] double eps() const { return eps_; }
  [[nodiscard]] Metric metric() const { return metric_; }

  /// Where each row's list starts, and then `entries()`.
  [[nodiscard]] std::span<const Index> offsets() const { return offsets_; }

  /// Every list, one after another.
  [[nodiscard]] std::span<const std::int32_t> neighbors() const {
    return {neighbors_.data(), static_cast<std::size_t>(entries())};
  }
  [[nodiscard]] std::span<const double> distances() const {
    return {distances_.data(), static_cast<std::size_t>(entries())};
  }

  /// One row's list.
  [[nodiscard]] std::span<const std::int32_t> neighbors(Index row) const {
    return part(neighbors(), row);
  }
  [[nodiscard]] std::span<const double> distances(Index row) const {
    return part(distances(), row);
  }

 private:
  template <class Value>
  [[nodiscard]] std::span<const Value> part(std::span<const Value> all, Index row) const {
    detail::require(row >= 0 && row < rows(), "row is ", row, "; the graph has ", rows(), " rows");
    return all.subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
  }

  double eps_;
  Metric metric_;
  std::vector<Index> offsets_;
  detail::Buffer<std::int32_t> neighbors_;
  detail::Buffer<double> distances_;
};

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
