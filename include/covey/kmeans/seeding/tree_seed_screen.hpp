#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/kmeans/seeding/seed_screen.hpp"
#include "covey/tree/wide_tree.hpp"

namespace covey::detail {

/// The seed screen for few dimensions. Each branch of the tree knows how far its points are from
/// their centres at most, so a trial visits only the leaves around it.
template <Scalar T>
class TreeSeedScreen final : public SeedScreen {
 public:
  TreeSeedScreen(Problem<T>& problem, Index trial_count)
      : data_(problem.data()),
        frame_(problem.frame()),
        tree_(problem.tree(), data_.kernels(), data_.threads()),
        nodes_(tree_.nodes()),
        nearest_(data_.rows()),
        weights_(std::ssize(data_.weights())),
        reaches_(tree_.branch_limit(), -1),
        trial_points_(trial_count * data_.cols()),
        leaves_(static_cast<int>(trial_count)),
        rooms_(data_.threads()) {
    for (Index position = 0; position < weights_.size(); ++position) {
      weights_[position] = screen_weight(data_, nodes_.points.ids[position]);
    }
  }

  void score(std::span<const Index> trials, std::span<GainBounds> gains) override {
    const int threads = thread_count(data_.threads(), recent_work_);
    std::atomic<Index> leaves = 0;
    parallel_for(std::ssize(trials), threads, [&](Index trial, int worker) {
      frame_.map_point(data_.read(trials[trial]).data, point_of(trial));
      leaves += score_trial(trial, gains[trial], rooms_[worker].for_leaves_of(tree_));
    });
    recent_work_ = static_cast<double>(leaves * 64 * (data_.cols() + 8));
  }

  void visit_closer(Index trial, CloserRows visit) override { visit_leaves(trial, visit, false); }

  void accept(Index trial, Index /*row*/, CloserRows visit) override {
    for (Branch branch = 0; !has_centre_ && branch < tree_.branch_limit(); ++branch) {
      if (tree_.range(branch).size() > 0) leaves_of(trial).push_back(branch);
    }
    visit_leaves(trial, visit, true);
    if (std::ssize(leaves_of(trial)) > tree_.branch_limit() / 32) {
      tree_.set_maxima(reaches_.data());
    } else {
      for (const Branch leaf : leaves_of(trial)) tree_.update_maxima(leaf, reaches_.data());
    }
    has_centre_ = true;
  }

 private:
  using Branch = WideTree::Branch;
  using Positions = std::int32_t[KdTree::max_leaf_size + 16];

  float* point_of(Index trial) { return &trial_points_[trial * data_.cols()]; }

  /// The leaves with a point that the trial may be closer to.
  std::vector<Branch>& leaves_of(Index trial) { return leaves_[static_cast<int>(trial)]; }

  /// Returns how many leaves it looked at.
  Index score_trial(Index trial, GainBounds& gain, simd::LeafRoom room) {
    const Index count = data_.kernels().trees.leaves_near(
        nodes_, point_of(trial), std::numeric_limits<float>::max(), reaches_.data(), room);
    leaves_of(trial).clear();
    GainBounds sum;
    for (const Branch leaf : std::span(room.leaves, count)) {
      simd::Interval found{};
      Positions closer;
      if (score_leaf(leaf, trial, found, closer) == 0) continue;
      sum.add(found.low, found.high);
      leaves_of(trial).push_back(leaf);
    }
    gain = sum;
    return count;
  }

  Index score_leaf(Branch leaf, Index trial, simd::Interval& gain, Positions& closer) {
    const Range range = tree_.range(leaf);
    const simd::Trial task = {point_of(trial), reaches_[leaf], nodes_.margin,
                              &nearest_[range.first],
                              weights_.size() > 0 ? &weights_[range.first] : nullptr};
    return data_.kernels().lists.score_trial(slice(nodes_.points, range), task, gain, closer);
  }

  void visit_leaves(Index trial, CloserRows visit, bool accepts) {
    const std::vector<Branch>& leaves = leaves_of(trial);
    parallel_blocks(std::ssize(leaves), 32, data_.threads(), [&](Range range, int worker) {
      for (Index i = range.first; i < range.last; ++i) {
        visit_leaf(leaves[i], trial, visit, accepts, worker);
      }
    });
  }

  void visit_leaf(Branch leaf, Index trial, CloserRows visit, bool accepts, int worker) {
    const Range range = tree_.range(leaf);
    Positions closer;
    Index count = range.size();
    if (has_centre_) {
      simd::Interval unused{};
      count = score_leaf(leaf, trial, unused, closer);
    } else {
      std::iota(closer, closer + count, 0);
    }
    Index rows[KdTree::max_leaf_size];
    double distances[KdTree::max_leaf_size];
    for (Index i = 0; i < count; ++i) rows[i] = nodes_.points.ids[range.first + closer[i]];
    visit({rows, static_cast<std::size_t>(count)}, distances, worker);
    if (!accepts) return;

    float* nearest = &nearest_[range.first];
    for (Index i = 0; i < count; ++i) nearest[closer[i]] = frame_.squared_length(distances[i]);
    const float furthest = data_.kernels().lists.interval(nearest, range.size()).high;
    reaches_[leaf] = simd::most_measured(nodes_.margin, std::sqrt(furthest), tree_.size_of(leaf));
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  WideTree tree_;
  simd::WideNodes nodes_;
  bool has_centre_ = false;
  double recent_work_ = std::numeric_limits<double>::max();
  Buffer<float> nearest_;  // by position; squared and in the frame
  Buffer<float> weights_;
  Buffer<float> reaches_;  // a trial measured further than this from a branch gains nothing in it
  Buffer<float> trial_points_;
  PerWorker<std::vector<Branch>> leaves_;  // by trial
  PerWorker<WideTree::Room> rooms_;
};

}  // namespace covey::detail
