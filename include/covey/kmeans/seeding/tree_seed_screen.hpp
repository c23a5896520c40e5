#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/kmeans/seeding/seed_screen.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// The seed screen for few dimensions. Each node of the kd-tree knows how far its points are from
/// their centres at most, so a trial visits only the leaves around it.
template <Scalar T>
class TreeSeedScreen {
 public:
  TreeSeedScreen(Problem<T>& problem, Index trial_count)
      : data_(problem.data()),
        frame_(problem.frame()),
        tree_(problem.tree()),
        margin_(list_margin(data_.cols())),
        nearest_(data_.rows()),
        weights_(std::ssize(data_.weights())),
        reaches_(tree_.node_limit()),
        trial_points_(trial_count * data_.cols()),
        leaves_(static_cast<int>(trial_count)) {
    for (Index position = 0; position < weights_.size(); ++position) {
      weights_[position] = screen_weight(data_, tree_.points().ids[position]);
    }
  }

  void score(std::span<const Index> trials, std::span<GainBounds> gains) {
    // Waking threads for each centre pays only while a trial reaches many rows.
    const bool shared = data_.rows() > 512 * centre_count_;
    parallel_for(std::ssize(trials), shared ? data_.threads() : 1, [&](Index trial, int) {
      frame_.map_point(data_.row(trials[trial]), point_of(trial));
      leaves_of(trial).clear();
      GainBounds gain;
      score_subtree(KdTree::root, trial, gain);
      gains[trial] = gain;
    });
  }

  void visit_closer(Index trial, CloserRows visit) { visit_leaves(trial, visit, false); }

  void accept(Index trial, Index /*row*/, CloserRows visit) {
    if (centre_count_ == 0) list_leaves(KdTree::root, leaves_of(trial));
    visit_leaves(trial, visit, true);
    std::span<const Node> changed = leaves_of(trial);
    update_reaches(KdTree::root, changed);
    ++centre_count_;
  }

 private:
  using Node = KdTree::Node;

  float* point_of(Index trial) { return &trial_points_[trial * data_.cols()]; }

  /// In order, the leaves with a point that the trial may be closer to.
  std::vector<Node>& leaves_of(Index trial) { return leaves_[static_cast<int>(trial)]; }

  void list_leaves(Node node, std::vector<Node>& leaves) const {
    if (tree_.is_leaf(node)) return leaves.push_back(node);
    for (const Node child : tree_.children(node)) list_leaves(child, leaves);
  }

  Index score_leaf(Node leaf, Index trial, simd::Interval& gain, std::int32_t* closer) {
    const Index first = tree_.range(leaf).first;
    return data_.kernels().lists.score_trial(
        tree_.points(leaf), point_of(trial), margin_, &nearest_[first],
        weights_.size() > 0 ? &weights_[first] : nullptr, gain, closer);
  }

  void score_subtree(Node node, Index trial, GainBounds& gain) {
    if (!tree_.is_leaf(node)) {
      for (const Node child : tree_.children(node)) {
        if (tree_.squared_gap(child, point_of(trial)) <= reaches_[child]) {
          score_subtree(child, trial, gain);
        }
      }
      return;
    }
    simd::Interval found{};
    std::int32_t closer[KdTree::max_leaf_size + 16];
    if (score_leaf(node, trial, found, closer) == 0) return;
    gain.add(found.low, found.high);
    leaves_of(trial).push_back(node);
  }

  void visit_leaves(Index trial, CloserRows visit, bool accepts) {
    const std::vector<Node>& leaves = leaves_of(trial);
    parallel_blocks(std::ssize(leaves), 16, data_.threads(), [&](Range range, int worker) {
      for (Index i = range.first; i < range.last; ++i) {
        visit_leaf(leaves[i], trial, visit, accepts, worker);
      }
    });
  }

  void visit_leaf(Node leaf, Index trial, CloserRows visit, bool accepts, int worker) {
    const Range range = tree_.range(leaf);
    std::int32_t closer[KdTree::max_leaf_size + 16];
    Index count = range.size();
    if (centre_count_ == 0) {
      std::iota(closer, closer + count, 0);
    } else {
      simd::Interval unused{};
      count = score_leaf(leaf, trial, unused, closer);
    }
    Index rows[KdTree::max_leaf_size];
    double distances[KdTree::max_leaf_size];
    for (Index i = 0; i < count; ++i) rows[i] = tree_.points().ids[range.first + closer[i]];
    visit({rows, static_cast<std::size_t>(count)}, distances, worker);
    if (!accepts) return;

    for (Index i = 0; i < count; ++i) {
      nearest_[range.first + closer[i]] = frame_.squared_length(distances[i]);
    }
    const float furthest =
        data_.kernels().lists.interval(&nearest_[range.first], range.size()).high;
    reaches_[leaf] = tree_.most_measured(leaf, std::sqrt(furthest));
  }

  /// Refreshes the ancestors of the `changed` leaves under `node`, and drops those from the list.
  void update_reaches(Node node, std::span<const Node>& changed) {
    if (changed.empty() || tree_.range(changed.front()).first >= tree_.range(node).last) return;
    if (tree_.is_leaf(node)) {
      changed = changed.subspan(1);
      return;
    }
    const auto [left, right] = tree_.children(node);
    update_reaches(left, changed);
    update_reaches(right, changed);
    reaches_[node] = std::max(reaches_[left], reaches_[right]);
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  const KdTree& tree_;
  simd::Margin margin_;
  Index centre_count_ = 0;
  Buffer<float> nearest_;  // by position; squared and in the frame
  Buffer<float> weights_;
  Buffer<float> reaches_;  // a trial measured further than this from a node gains nothing in it
  Buffer<float> trial_points_;
  PerWorker<std::vector<Node>> leaves_;  // by trial
};

}  // namespace covey::detail
