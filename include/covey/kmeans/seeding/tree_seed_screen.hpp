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

/// What was found when a row was last a trial. As centres are added, its gain only falls, and the
/// points that it would win only get fewer. It fills one cache line.
class TrialMemory {
 public:
  void set(GainBounds gain, std::span<const WideTree::Branch> leaves) {
    most_gain_ = gain.high;
    count_ = leaves.size() <= std::size(leaves_) ? static_cast<std::int32_t>(leaves.size()) : 0;
    std::copy_n(leaves.begin(), count_, leaves_);
  }

  [[nodiscard]] double most_gain() const { return most_gain_; }

  /// Writes the leaves in which it may win a point, and counts them. Gives 0 if they are not known.
  Index copy_leaves(WideTree::Branch* to) const {
    std::copy_n(leaves_, count_, to);
    return count_;
  }

 private:
  double most_gain_ = std::numeric_limits<double>::infinity();
  std::int32_t count_ = 0;
  WideTree::Branch leaves_[13] = {};
};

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
        has_small_leaves_(problem.tree().leaf_size() <= 32),
        memories_(repeats_trials(problem, trial_count) ? data_.rows() : 0, {}),
        nearest_(data_.rows() + 16, 0),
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
    Index waiting[most_trials];
    Index count = 0;
    for (Index trial = 0; trial < std::ssize(trials); ++trial) {
      gains[trial] = {
          0, (memories_.size() > 0 ? memories_[trials[trial]] : TrialMemory()).most_gain()};
      waiting[count++] = trial;
    }
    // The most promising go first, since their gains rule out the others unseen.
    for (double sure_gain = 0; count > 0;) {
      double highest = 0;
      for (const Index trial : std::span(waiting, count)) {
        highest = std::max(highest, gains[trial].high);
      }
      if (highest < sure_gain) break;
      const Index* next = std::partition(waiting, waiting + count,
                                         [&](Index trial) { return gains[trial].high < highest; });
      const std::span<const Index> round(next, waiting + count);
      score_together(round, trials, gains);
      for (const Index trial : round) sure_gain = std::max(sure_gain, gains[trial].low);
      count -= std::ssize(round);
    }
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

  static bool repeats_trials(const Problem<T>& problem, Index trial_count) {
    return can_bound_gains(problem.data()) &&
           2 * problem.clusters() * trial_count > problem.data().rows();
  }

  void score_together(std::span<const Index> round, std::span<const Index> trials,
                      std::span<GainBounds> gains) {
    const Index work = std::ssize(round) * recent_leaves_ * 64 * (data_.cols() + 8);
    const int threads = thread_count(data_.threads(), static_cast<double>(work));
    std::atomic<Index> leaves = 0;
    parallel_for(std::ssize(round), threads, [&](Index task, int worker) {
      const Index trial = round[task];
      leaves +=
          score_trial(trial, trials[trial], gains[trial], rooms_[worker].for_leaves_of(tree_));
    });
    recent_leaves_ = leaves / std::ssize(round);
    if (memories_.size() == 0) return;
    for (const Index trial : round) memories_[trials[trial]].set(gains[trial], leaves_of(trial));
  }

  /// Returns how many leaves it looked at.
  Index score_trial(Index trial, Index row, GainBounds& gain, simd::LeafRoom room) {
    const simd::TreeKernels& kernels = data_.kernels().trees;
    float* point = point_of(trial);
    frame_.map_point(data_.read(row).data, point);
    Index count = memories_.size() > 0 ? memories_[row].copy_leaves(room.leaves) : 0;
    if (count == 0) {
      count = kernels.leaves_near(nodes_, point, std::numeric_limits<float>::max(), reaches_.data(),
                                  room);
    }
    // Among many centres, a trial wins nothing in most of the leaves around it.
    const Index won = has_small_leaves_
                          ? kernels.leaves_won(nodes_, point, nearest_.data(), room.leaves, count)
                          : count;
    leaves_of(trial).clear();
    GainBounds sum;
    for (const Branch leaf : std::span(room.leaves, won)) {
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
  bool has_small_leaves_;
  bool has_centre_ = false;
  Index recent_leaves_ = data_.rows();  // that a trial looked at
  Buffer<TrialMemory> memories_;        // by row, if rows are trials again and again
  Buffer<float> nearest_;               // by position; squared and in the frame
  Buffer<float> weights_;
  Buffer<float> reaches_;  // a trial measured further than this from a branch gains nothing in it
  Buffer<float> trial_points_;
  PerWorker<std::vector<Branch>> leaves_;  // by trial
  PerWorker<WideTree::Room> rooms_;
};

}  // namespace covey::detail
