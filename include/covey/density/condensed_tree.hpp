#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/index.hpp"
#include "covey/core/rounded.hpp"
#include "covey/density/options.hpp"

namespace covey {

/// Two rows, the lower first, and their mutual reachability: the greatest of their distance and
/// their two core distances.
struct SpanningEdge {
  std::int32_t low;
  std::int32_t high;
  double weight;

  bool operator==(const SpanningEdge&) const = default;
};

/// How clusters shrink and split as the density rises (Campello, Moulavi and Sander, 2013). A
/// density, lambda, is one over a mutual reachability.
struct CondensedTree {
  struct Cluster {
    std::int32_t parent = -1;  ///< -1 for the root
    Label label = noise;       ///< `noise` unless it is selected
    Index size = 0;            ///< its rows at birth
    double birth = 0;          ///< the density at which it splits from its parent
    double stability = 0;      ///< the sum over its rows of how much further they stay in it

    bool operator==(const Cluster&) const = default;
  };

  /// The root is first, and each cluster comes before its children.
  std::vector<Cluster> clusters;
  /// By row: the last cluster that holds it.
  std::vector<std::int32_t> cluster;
  /// By row: the density at which it leaves that cluster. Infinite for `min_points` equal rows.
  std::vector<double> lambda;
};

namespace detail {

/// Builds a condensed tree from the densest level down, by joining the edges of a spanning tree.
///
/// Edges of equal weight are joined at once, as the paper asks. So the clusters depend neither on
/// which spanning tree is given nor on the order of the rows.
class Condenser {
 public:
  /// `edges` is sorted by weight.
  static CondensedTree condense(std::span<const SpanningEdge> edges, Index min_cluster_size) {
    Condenser condenser(static_cast<std::int32_t>(edges.size() + 1), min_cluster_size);
    for (std::size_t first = 0, last = 0; first < edges.size(); first = last) {
      while (last < edges.size() && edges[last].weight == edges[first].weight) ++last;
      condenser.join(edges.subspan(first, last - first));
    }
    return condenser.finish(edges.empty() ? unbounded : 1 / edges.back().weight);
  }

 private:
  /// A union-find node. The other fields are a root's.
  struct Set {
    std::int32_t parent;
    std::int32_t size;
    std::int32_t cluster;  ///< -1 while the set is too small
    std::int32_t next;     ///< the rows that are in no cluster yet form a ring
  };

  /// A set as it was before the current level.
  struct Part {
    std::int32_t root;
    std::int32_t cluster;
  };

  Condenser(std::int32_t rows, Index min_cluster_size)
      : min_cluster_size_(min_cluster_size), sets_(rows) {
    for (std::int32_t row = 0; row < rows; ++row) sets_[row] = {row, 1, -1, row};
    tree_.cluster.resize(rows);
    tree_.lambda.resize(rows);
  }

  std::int32_t find(std::int32_t row) {
    while (sets_[row].parent != row) row = sets_[row].parent = sets_[sets_[row].parent].parent;
    return row;
  }

  void join(std::span<const SpanningEdge> level) {
    const double lambda = 1 / level.front().weight;
    const auto first_new = static_cast<std::int32_t>(tree_.clusters.size());
    parts_.clear();
    std::int32_t root = 0;
    for (const SpanningEdge& edge : level) {
      root = find(edge.low);
      std::int32_t absorbed = find(edge.high);
      // A root with a cluster stays a root, so only an absorbed set can bring a second one.
      const auto rank = [&](std::int32_t set) {
        return std::pair(sets_[set].cluster >= 0, sets_[set].size);
      };
      if (rank(root) < rank(absorbed)) std::swap(root, absorbed);
      parts_.push_back({absorbed, sets_[absorbed].cluster});
      sets_[absorbed].parent = root;
      sets_[root].size += sets_[absorbed].size;
    }
    for (const Part part : parts_) {
      if (part.cluster < 0) continue;
      Set& whole = sets_[find(part.root)];
      if (whole.cluster < first_new) {
        const std::int32_t elder = whole.cluster;
        whole.cluster = add_cluster();
        adopt(whole.cluster, elder, lambda);
      }
      adopt(whole.cluster, part.cluster, lambda);
    }
    for (const Part part : parts_) {
      if (part.cluster >= 0) continue;
      root = find(part.root);
      Set& whole = sets_[root];
      if (whole.size < min_cluster_size_) {
        std::swap(whole.next, sets_[part.root].next);
        continue;
      }
      if (whole.cluster < 0) admit(whole.cluster = add_cluster(), root, lambda);
      admit(whole.cluster, part.root, lambda);
    }
  }

  std::int32_t add_cluster() {
    tree_.clusters.emplace_back();
    return static_cast<std::int32_t>(tree_.clusters.size() - 1);
  }

  /// Lowers the birth of a cluster, which so far stands at the last level that changed it.
  static void extend(CondensedTree::Cluster& cluster, double lambda) {
    if (cluster.size > 0 && cluster.birth > lambda) {
      cluster.stability += rounded(static_cast<double>(cluster.size) * (cluster.birth - lambda));
    }
    cluster.birth = lambda;
  }

  void adopt(std::int32_t parent, std::int32_t child, double lambda) {
    extend(tree_.clusters[child], lambda);
    extend(tree_.clusters[parent], lambda);
    tree_.clusters[child].parent = parent;
    tree_.clusters[parent].size += tree_.clusters[child].size;
  }

  /// Puts a ring of rows in a cluster.
  void admit(std::int32_t cluster, std::int32_t ring, double lambda) {
    extend(tree_.clusters[cluster], lambda);
    std::int32_t row = ring;
    do {
      tree_.cluster[row] = cluster;
      tree_.lambda[row] = lambda;
      ++tree_.clusters[cluster].size;
      row = sets_[row].next;
    } while (row != ring);
  }

  /// Closes the root, and numbers the clusters from it.
  CondensedTree finish(double last_lambda) {
    if (tree_.clusters.empty()) admit(add_cluster(), 0, last_lambda);
    extend(tree_.clusters.back(), 0);
    const auto root = static_cast<std::int32_t>(tree_.clusters.size() - 1);
    std::reverse(tree_.clusters.begin(), tree_.clusters.end());
    for (CondensedTree::Cluster& cluster : tree_.clusters) {
      if (cluster.parent >= 0) cluster.parent = root - cluster.parent;
    }
    for (std::int32_t& cluster : tree_.cluster) cluster = root - cluster;
    return std::move(tree_);
  }

  Index min_cluster_size_;
  Buffer<Set> sets_;
  std::vector<Part> parts_;
  CondensedTree tree_;
};

}  // namespace detail
}  // namespace covey
