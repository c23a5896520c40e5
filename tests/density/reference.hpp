#pragma once

// The density methods from their definitions, on a table of all distances.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "covey/density.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test {

inline constexpr double infinite = std::numeric_limits<double>::infinity();

using Distances = Matrix<double>;

template <class T>
Distances all_distances(const Matrix<T>& points) {
  Distances distances(points.rows(), points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      distances(i, j) = distances(j, i) =
          std::sqrt(reference_distance(&points(i, 0), &points(j, 0), points.cols()));
    }
  }
  return distances;
}

inline std::vector<double> reference_cores(const Distances& distances, Index min_points,
                                           double max_eps = infinite) {
  std::vector<double> cores(distances.rows(), infinite);
  for (Index row = 0; row < distances.rows() && min_points <= distances.rows(); ++row) {
    std::vector<double> own(&distances(row, 0), &distances(row, 0) + distances.rows());
    std::nth_element(own.begin(), own.begin() + min_points - 1, own.end());
    if (own[min_points - 1] <= max_eps) cores[row] = own[min_points - 1];
  }
  return cores;
}

inline std::vector<std::uint8_t> reference_is_core(const Distances& distances, double eps,
                                                   Index min_points,
                                                   const std::vector<double>& weights) {
  std::vector<std::uint8_t> is_core;
  for (Index row = 0; row < distances.rows(); ++row) {
    Quad weight = 0;
    for (Index other = 0; other < distances.rows(); ++other) {
      if (distances(row, other) <= eps) weight += weights.empty() ? 1 : weights[other];
    }
    is_core.push_back(static_cast<double>(weight) >= static_cast<double>(min_points));
  }
  return is_core;
}

inline DensityClustering reference_dbscan(const Distances& distances, double eps, Index min_points,
                                          const std::vector<double>& weights = {}) {
  const Index rows = distances.rows();
  DensityClustering result = {
      Labels(rows, noise), reference_is_core(distances, eps, min_points, weights), 0, eps, {}};
  for (Index start = 0; start < rows; ++start) {
    if (!result.is_core[start] || result.labels[start] != noise) continue;
    for (std::vector<Index> open = {start}; !open.empty();) {
      const Index core = open.back();
      open.pop_back();
      for (Index other = 0; other < rows; ++other) {
        if (distances(core, other) > eps || result.labels[other] != noise) continue;
        result.labels[other] = static_cast<Label>(result.clusters);
        if (result.is_core[other]) open.push_back(other);
      }
    }
    ++result.clusters;
  }
  return result;
}

inline ClusterOrdering reference_optics(const Distances& distances, Index min_points,
                                        double max_eps) {
  const Index rows = distances.rows();
  ClusterOrdering result;
  result.core_distance = reference_cores(distances, min_points, max_eps);
  result.reachability.assign(rows, infinite);
  result.predecessor.assign(rows, -1);
  std::vector<std::int32_t> left(rows);
  std::iota(left.begin(), left.end(), 0);
  while (!left.empty()) {
    const auto next = std::min_element(left.begin(), left.end(), [&](Index a, Index b) {
      return result.reachability[a] < result.reachability[b];
    });
    const std::int32_t row = result.order.emplace_back(*next);
    left.erase(next);
    for (const Index other : left) {
      const double reach = std::max(result.core_distance[row], distances(row, other));
      if (reach > max_eps || reach >= result.reachability[other]) continue;
      result.reachability[other] = reach;
      result.predecessor[other] = row;
    }
  }
  return result;
}

/// A minimum spanning tree of the mutual reachabilities by Prim's method, sorted by weight.
inline std::vector<SpanningEdge> reference_tree(const Distances& distances,
                                                const std::vector<double>& cores) {
  const auto lighter = [](SpanningEdge a, SpanningEdge b) { return a.weight < b.weight; };
  std::vector<SpanningEdge> offers;
  std::vector<SpanningEdge> tree;
  for (std::int32_t row = 1; row < distances.rows(); ++row) offers.push_back({0, row, infinite});
  for (std::int32_t row = 0; !offers.empty(); row = tree.back().high) {
    for (SpanningEdge& offer : offers) {
      const double weight = std::max({cores[row], cores[offer.high], distances(row, offer.high)});
      if (weight < offer.weight) offer = {row, offer.high, weight};
    }
    const auto best = std::min_element(offers.begin(), offers.end(), lighter);
    tree.push_back(*best);
    offers.erase(best);
  }
  std::sort(tree.begin(), tree.end(), lighter);
  return tree;
}

/// HDBSCAN's labels from the top down: the heaviest edges of a cluster are cut, all at once.
class ReferenceHierarchy {
 public:
  Labels labels;
  std::vector<double> lambda;

  ReferenceHierarchy(const std::vector<SpanningEdge>& tree, Index min_cluster_size)
      : labels(tree.size() + 1, noise), lambda(labels.size()), min_size_(min_cluster_size) {
    Piece all = {std::vector<Index>(labels.size()), tree};
    std::iota(all.rows.begin(), all.rows.end(), 0);
    descend(all, 0, true);
  }

 private:
  struct Piece {
    std::vector<Index> rows;
    std::vector<SpanningEdge> edges;
  };

  std::vector<Piece> cut(const Piece& whole) const {
    std::vector<Index> parent(labels.size());
    std::iota(parent.begin(), parent.end(), 0);
    const auto root = [&](Index row) {
      while (parent[row] != row) row = parent[row] = parent[parent[row]];
      return row;
    };
    std::vector<SpanningEdge> kept = whole.edges;
    while (!kept.empty() && kept.back().weight == whole.edges.back().weight) kept.pop_back();
    for (const SpanningEdge edge : kept) parent[root(edge.low)] = root(edge.high);
    std::vector<Piece> pieces(labels.size());
    for (const Index row : whole.rows) pieces[root(row)].rows.push_back(row);
    for (const SpanningEdge edge : kept) pieces[root(edge.low)].edges.push_back(edge);
    std::erase_if(pieces, [](const Piece& piece) { return piece.rows.empty(); });
    return pieces;
  }

  /// Returns the best total stability in a cluster. A selected one is labelled by its first row.
  double descend(const Piece& cluster, double birth, bool is_root) {
    double stability = 0;
    double below = 0;
    for (std::vector<Piece> large = {cluster}; large.size() == 1;) {
      const double level = 1 / large[0].edges.back().weight;
      for (const Index row : large[0].rows) lambda[row] = level;
      auto leaving = static_cast<double>(large[0].rows.size());
      large = cut(large[0]);
      std::erase_if(large, [&](const Piece& piece) { return std::ssize(piece.rows) < min_size_; });
      if (large.size() == 1) leaving -= static_cast<double>(large[0].rows.size());
      stability += leaving * (level - birth);
      if (large.size() < 2) continue;
      for (const Piece& child : large) below += descend(child, level, false);
    }
    if (is_root || stability < below) return below;
    for (const Index row : cluster.rows) labels[row] = static_cast<Label>(cluster.rows[0]);
    return stability;
  }

  Index min_size_;
};

/// The same clusters, numbered by their lowest rows.
inline Labels in_row_order(Labels labels) {
  Labels numbers(labels.size(), noise);
  Label next = 0;
  for (Label& label : labels) {
    if (label == noise) continue;
    if (numbers[label] == noise) numbers[label] = next++;
    label = numbers[label];
  }
  return labels;
}

}  // namespace covey::test
