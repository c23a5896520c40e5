#pragma once

// HDBSCAN* (Campello, Moulavi and Sander, 2013).

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <vector>

#include "covey/density/condensed_tree.hpp"
#include "covey/density/core_neighborhoods.hpp"
#include "covey/density/embedding.hpp"
#include "covey/density/spanning_forest.hpp"

namespace covey {

/// The result of HDBSCAN.
struct DensityHierarchy {
  /// For each row, its cluster or `noise`. Clusters are numbered by their lowest row.
  Labels labels;
  /// For each row, the density at which it leaves its cluster over the greatest finite one at which
  /// anything does, and 1 at most. 0 for noise.
  std::vector<double> probabilities;
  Index clusters = 0;
  /// By row: the least radius that holds `min_points` rows.
  std::vector<double> core_distance;
  /// A minimum spanning tree of the mutual reachabilities, sorted by weight and then by rows. Ties
  /// go to the edge with the lowest rows, and a repeated row hangs from its first copy.
  std::vector<SpanningEdge> spanning_tree;
  CondensedTree condensed_tree;
};

namespace detail {

/// Sorts by weight and then by rows: into as many buckets as edges, and then those in parallel. It
/// is a template so that only its callers compile the sort.
template <class Edge>
void sort_edges(std::vector<Edge>& edges, int threads) {
  const auto precedes = [](const Edge& a, const Edge& b) {
    return std::tie(a.weight, a.low, a.high) < std::tie(b.weight, b.low, b.high);
  };
  if (edges.size() < 1024) return std::sort(edges.begin(), edges.end(), precedes);

  // The bits of a non-negative double rise with its logarithm, so equal steps in them fill evenly.
  const auto bits = [](const Edge& edge) { return std::bit_cast<std::uint64_t>(edge.weight); };
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t greatest = 0;
  for (const Edge& edge : edges) {
    least = std::min(least, bits(edge) - 1);  // zero wraps round, and gets a bucket of its own
    greatest = std::max(greatest, bits(edge));
  }
  least = std::min(least, greatest);
  const auto shift = std::bit_width((greatest - least) / edges.size());
  const auto bucket = [&](const Edge& edge) {
    return bits(edge) == 0 ? 0 : 1 + ((bits(edge) - least) >> shift);
  };
  std::vector<std::int32_t> ends(edges.size() + 3);
  for (const Edge& edge : edges) ++ends[bucket(edge) + 2];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Edge> sorted(edges.size());
  for (const Edge& edge : edges) sorted[ends[bucket(edge) + 1]++] = edge;
  parallel_blocks(std::ssize(ends) - 1, 1024, threads, [&](Range range, int) {
    for (Index i = range.first; i < range.last; ++i) {
      std::sort(sorted.begin() + ends[i], sorted.begin() + ends[i + 1], precedes);
    }
  });
  edges = std::move(sorted);
}

template <Scalar T>
std::vector<SpanningEdge> spanning_tree(const CoreNeighborhoods<T>& near, Metric metric) {
  std::vector<SpanningEdge> edges;
  edges.reserve(near.sites().rows());
  const SpanningForest<T> forest(near);
  for (const Link& link : forest.links()) {
    const std::int32_t a = near.first_row(link.a);
    const std::int32_t b = near.first_row(link.b);
    edges.push_back({std::min(a, b), std::max(a, b), metric.distance(link.weight)});
  }
  for (Position site = 0; site < near.index().size() && near.sites().has_copies(); ++site) {
    const std::int32_t first = near.first_row(site);
    for (auto row = near.sites().next_copy(first); row >= 0; row = near.sites().next_copy(row)) {
      edges.push_back({first, row, metric.distance(near.core(site))});
    }
  }
  sort_edges(edges, near.index().data().threads());
  return edges;
}

/// For each cluster, the selected one that holds it, or -1.
inline std::vector<std::int32_t> select_clusters(const CondensedTree& tree,
                                                 const HdbscanOptions& options) {
  const auto count = static_cast<std::int32_t>(tree.clusters.size());
  std::vector<double> below(count, -1);  // the best total stability under a cluster that splits
  std::vector<std::int32_t> selected(count, -1);
  for (std::int32_t i = count - 1; i >= 0; --i) {
    const CondensedTree::Cluster& cluster = tree.clusters[i];
    const bool wins = options.selection == ClusterSelection::leaves ? below[i] < 0
                                                                    : cluster.stability >= below[i];
    const bool eligible =
        i > 0 || (options.allow_single_cluster && cluster.size >= options.min_cluster_size);
    if (wins && eligible) selected[i] = i;
    if (i > 0) {
      below[cluster.parent] =
          std::max(below[cluster.parent], 0.0) + std::max(cluster.stability, below[i]);
    }
  }
  for (std::int32_t i = 1; i < count; ++i) {
    if (selected[tree.clusters[i].parent] >= 0) selected[i] = selected[tree.clusters[i].parent];
  }
  return selected;
}

inline void label_rows(DensityHierarchy& result, const HdbscanOptions& options) {
  CondensedTree& tree = result.condensed_tree;
  const std::vector<std::int32_t> selected = select_clusters(tree, options);
  const Index rows = std::ssize(tree.cluster);
  std::vector<double> peaks(tree.clusters.size(), 0);
  const auto leave = [&](std::int32_t cluster, double lambda) {
    if (cluster >= 0 && !std::isinf(lambda)) peaks[cluster] = std::max(peaks[cluster], lambda);
  };
  for (const CondensedTree::Cluster& child : tree.clusters) leave(child.parent, child.birth);
  for (Index row = 0; row < rows; ++row) leave(tree.cluster[row], tree.lambda[row]);

  result.labels.assign(rows, noise);
  result.probabilities.assign(rows, 0);
  for (Index row = 0; row < rows; ++row) {
    const std::int32_t cluster = selected[tree.cluster[row]];
    if (cluster < 0) continue;
    Label& label = tree.clusters[cluster].label;
    if (label == noise) label = static_cast<Label>(result.clusters++);
    result.labels[row] = label;
    result.probabilities[row] =
        tree.lambda[row] >= peaks[cluster] ? 1 : tree.lambda[row] / peaks[cluster];
  }
}

template <Scalar T>
DensityHierarchy hdbscan_in(const Dataset<T>& space, const HdbscanOptions& options) {
  DensityHierarchy result;
  {
    const CoreNeighborhoods<T> near(space, options.min_points, unbounded);
    result.core_distance = near.cores_by_row();
    result.spanning_tree = spanning_tree(near, options.metric);
  }
  to_distances(result.core_distance, options.metric);
  result.condensed_tree = Condenser::condense(result.spanning_tree, options.min_cluster_size);
  label_rows(result, options);
  return result;
}

}  // namespace detail
}  // namespace covey
