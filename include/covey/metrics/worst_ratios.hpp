#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "covey/core/exact_sum.hpp"
#include "covey/core/rounded.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// One coordinate of mean `a` less mean `b`. `residuals` has no rows, or is added to the means.
template <Scalar T>
double mean_difference(Points<T> means, Points<T> residuals, Index a, Index b, Index col) {
  const double rest = residuals.rows() > 0 ? residuals(a, col) - residuals(b, col) : 0;
  return (means(a, col) - means(b, col)) + rest;
}

/// Finds, for each cluster, the greatest ratio of its spread plus another's to the gap between
/// their means. A kd-tree over the means knows the widest spread in each node, and skips the nodes
/// that are too far to give a greater ratio.
template <Scalar T>
class WorstRatios {
 public:
  WorstRatios(const Dataset<T>& means, Points<T> residuals, std::span<const double> spreads)
      : means_(means),
        residuals_(residuals),
        spreads_(spreads),
        frame_(means.points(), means.magnitudes().largest),
        tree_(means, frame_, std::clamp<Index>(16 * means.cols(), 32, KdTree::max_leaf_size)),
        bounds_(tree_.node_limit()) {
    find_bounds(KdTree::root);
  }

  [[nodiscard]] double mean() const {
    std::atomic<bool> is_infinite = false;
    PerWorker<ExactSum> sums(means_.threads());
    // In the tree's order, one cluster visits much the same nodes as the last.
    parallel_blocks(means_.rows(), 16, means_.threads(), [&](Range range, int worker) {
      std::vector<float> mapped(means_.cols());
      for (Index position = range.first; position < range.last && !is_infinite; ++position) {
        const Index cluster = tree_.points().ids[position];
        frame_.map_point(means_.row(cluster), mapped.data());
        Search search = {cluster, mapped.data(), residual_length(cluster)};
        visit(KdTree::root, HUGE_VALF, search);
        if (search.worst == infinity) {
          is_infinite = true;
        } else {
          sums[worker].add(search.worst);
        }
      }
    });
    return is_infinite ? infinity : total(sums) / static_cast<double>(means_.rows());
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  /// The most that a cluster in a node has.
  struct Bounds {
    double spread;
    double residual;  ///< in length
  };

  struct Search {
    Index cluster;
    const float* mapped;
    double residual;
    double worst = 0;
  };

  /// The 1-norm, which is no less than the length.
  [[nodiscard]] double residual_length(Index cluster) const {
    if (residuals_.rows() == 0) return 0;
    double length = 0;
    for (Index col = 0; col < means_.cols(); ++col) length += std::abs(residuals_(cluster, col));
    return length;
  }

  Bounds find_bounds(KdTree::Node node) {
    Bounds most = {0, 0};
    const auto include = [&](Bounds part) {
      most = {std::max(most.spread, part.spread), std::max(most.residual, part.residual)};
    };
    if (tree_.is_leaf(node)) {
      const simd::Columns leaf = tree_.points(node);
      for (const Index cluster : std::span(leaf.ids, leaf.count)) {
        include({spreads_[cluster], residual_length(cluster)});
      }
    } else {
      for (const KdTree::Node child : tree_.children(node)) include(find_bounds(child));
    }
    return bounds_[node] = most;
  }

  [[nodiscard]] double squared_gap(Index a, Index b) const {
    if (residuals_.rows() == 0) return means_.distance(means_.row(a), means_.row(b));
    double sum = 0;
    for (Index col = 0; col < means_.cols(); ++col) {
      const double difference = mean_difference(means_.points(), residuals_, a, b, col);
      sum += rounded(difference * difference);
    }
    return sum;
  }

  /// What the tree may measure, at most, to a cluster in the node that gives a greater ratio.
  [[nodiscard]] float limit_for(KdTree::Node node, const Search& search) const {
    // Without any spread, only a mean that coincides can matter.
    const double spreads = spreads_[search.cluster] + bounds_[node].spread;
    const double reach =
        (spreads > 0 ? spreads / search.worst : 0) + search.residual + bounds_[node].residual;
    return tree_.most_measured(node, frame_.length_above(reach * reach));
  }

  void visit_leaf(simd::Columns leaf, float limit, Search& search) const {
    float measured[KdTree::max_leaf_size + 16];
    means_.kernels().lists.measure(leaf, search.mapped, measured);
    for (Index i = 0; i < leaf.count; ++i) {
      const Index other = leaf.ids[i];
      if (measured[i] > limit || other == search.cluster) continue;
      const double gap = std::sqrt(squared_gap(search.cluster, other));
      const double spreads = spreads_[search.cluster] + spreads_[other];
      search.worst = std::max(search.worst, gap > 0 ? spreads / gap : infinity);
    }
  }

  void visit(KdTree::Node node, float limit, Search& search) const {
    if (tree_.is_leaf(node)) {
      visit_leaf(tree_.points(node), limit, search);
      return;
    }
    const auto children = tree_.children(node);
    const float gaps[] = {tree_.squared_gap(children[0], search.mapped),
                          tree_.squared_gap(children[1], search.mapped)};
    const int nearer = gaps[1] < gaps[0] ? 1 : 0;
    for (const int side : {nearer, 1 - nearer}) {
      const float child_limit = limit_for(children[side], search);
      if (gaps[side] <= child_limit) visit(children[side], child_limit, search);
    }
  }

  const Dataset<T>& means_;
  Points<T> residuals_;
  std::span<const double> spreads_;
  Frame<T> frame_;
  KdTree tree_;
  Buffer<Bounds> bounds_;
};

}  // namespace covey::detail
