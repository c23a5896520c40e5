#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/backend/lists/list_search.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// Filters the list of centroids down a kd-tree over the points, each subtree on a thread.
///
/// Where clusters are large, a candidate is dropped if another is nearer to the whole box (Kanungo
/// et al., 2002), and most points are labelled a node at a time. Where they are small, as when
/// merging particles (Butrashvily), it is dropped if it is further from the box than any of its
/// points is from a centroid already known. Neither can drop a point's nearest centroid.
template <Scalar T>
class TreeStep {
 public:
  explicit TreeStep(Problem<T>& problem)
      : problem_(problem),
        kernels_(problem.data().kernels().lists),
        tree_(problem.tree()),
        search_(problem, tree_.points()),
        uses_radii_(problem.has_small_clusters()),
        owners_(tree_.node_limit()),
        radii_(uses_radii_ ? tree_.node_limit() : 0),
        stacks_(problem.data().threads()) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const bool blank = partition.is_blank();
    if (blank) owners_.fill(noise);
    const simd::Columns all = search_.start(centroids, blank);
    const std::vector<Node>& subtrees = tree_.subtrees();
    parallel_for(std::ssize(subtrees), problem_.data().threads(), [&](Index task, int worker) {
      const Node node = subtrees[task];
      if (uses_radii_ && blank) guess_radii(node, all, {worker, 0});
      if (uses_radii_ && !blank) measure_radii(node, centroids);
      partition.write(worker, [&](Writer& writer) { filter(node, all, {worker, 0}, writer); });
    });
    return {Algorithm::kd_tree, search_.take_distance_count()};
  }

 private:
  using Node = KdTree::Node;
  using Writer = typename Partition<T>::Writer;

  /// A place in one worker's stack of lists.
  struct Level {
    int worker;
    std::size_t depth;
  };

  /// Room at `level` for what a filter keeps of `list`. The level moves on past it.
  simd::Columns push(Level& level, simd::Columns list) {
    std::vector<ColumnSet>& stack = stacks_[level.worker];
    if (stack.size() == level.depth) stack.emplace_back();
    search_.count_distances(list.count, level.worker);
    return stack[level.depth++].make_room(list.count, list.dims);
  }

  simd::Columns keep_near(Node node, simd::Columns list, float radius, Level& level) {
    simd::Columns kept = push(level, list);
    kept.count = kernels_.keep_near(list, tree_.box(node), radius, search_.margin(), kept);
    return kept;
  }

  simd::Columns keep_undominated(Node node, simd::Columns list, Level& level) {
    simd::Columns kept = push(level, list);
    kept.count = kernels_.keep_undominated(list, tree_.box(node), search_.margin(), kept);
    return kept;
  }

  void filter(Node node, simd::Columns list, Level level, Writer& writer) {
    const Range range = tree_.range(node);
    if (uses_radii_) list = keep_near(node, list, radii_[node], level);
    // A list that is still long means that the radius is a poor one.
    if (!uses_radii_ || list.count > 2048 + 8 * range.size()) {
      list = keep_undominated(node, list, level);
    }

    const Label owner = std::exchange(owners_[node], list.count == 1 ? list.ids[0] : noise);
    if (list.count == 1) {
      if (owner != list.ids[0]) search_.label_all(range, list.ids[0], writer);
    } else if (tree_.is_leaf(node)) {
      search_.label(range, list, writer, level.worker);
    } else {
      for (const Node child : tree_.children(node)) {
        if (owner != noise) owners_[child] = owner;
        filter(child, list, level, writer);
      }
    }
  }

  /// With no labels yet, the centroids inside a box give its points a first bound.
  float guess_radii(Node node, simd::Columns list, Level level) {
    constexpr Index enough = 48;
    if (list.count > enough) {
      const simd::Columns inside = keep_near(node, list, 0, level);
      if (inside.count >= enough / 4) {
        list = inside;
      } else {
        if (list.count > 4 * enough) list = keep_undominated(node, list, level);
        if (tree_.is_leaf(node)) list.count = std::min(list.count, 64 * enough);
      }
    }
    float radius = 0;
    if (tree_.is_leaf(node)) {
      for (const float upper : search_.measure(tree_.range(node), list, level.worker)) {
        radius = std::max(radius, upper);
      }
    } else {
      for (const Node child : tree_.children(node)) {
        radius = std::max(radius, guess_radii(child, list, level));
      }
    }
    return radii_[node] = radius;
  }

  /// Sets each node's radius to the furthest that one of its points is from its last centroid.
  float measure_radii(Node node, const Matrix<T>& centroids) {
    if (!tree_.is_leaf(node)) {
      const auto [left, right] = tree_.children(node);
      return radii_[node] =
                 std::max(measure_radii(left, centroids), measure_radii(right, centroids));
    }
    const Dataset<T>& data = problem_.data();
    const Range range = tree_.range(node);
    double furthest = 0;
    for (Index position = range.first; position < range.last; ++position) {
      furthest = std::max(furthest, data.distance(data.row(tree_.points().ids[position]),
                                                  &centroids(search_.label_at(position), 0)));
    }
    return radii_[node] = problem_.frame().length_above(furthest);
  }

  Problem<T>& problem_;
  const simd::ListKernels& kernels_;
  const KdTree& tree_;
  ListSearch<T> search_;
  bool uses_radii_;
  Buffer<Label> owners_;  // the label of all of a node's points, if it was given to them as one
  Buffer<float> radii_;
  PerWorker<std::vector<ColumnSet>> stacks_;
};

}  // namespace covey::detail
