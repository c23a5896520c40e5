#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <exception>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/rounded.hpp"
#include "covey/core/shuffle.hpp"
#include "covey/online_vq/prototypes.hpp"
#include "covey/sharding/options.hpp"
#include "covey/sharding/shard.hpp"

namespace covey::detail {

/// The default step where displacements are added up.
///
/// If each of M shards moved a centroid most of the way to its rows, the sum would overshoot
/// M-fold. So each has a share of each centroid, by how many of its wins it has had. It takes
/// itself for that share of one sequential run with `fading_step`, and makes that share of the
/// run's move. The shares add up to 1, so the sum never overshoots; and once the steps are short,
/// each shard takes the very steps of that run.
class SharedStep {
 public:
  SharedStep(Index clusters, int workers, Index period)
      : tallies_(clusters), workers_(workers), round_(static_cast<double>(period) * workers) {}

  /// The step of a centroid that has now won `wins` of this shard's rows.
  [[nodiscard]] double operator()(Index cluster, Index wins) const {
    const Tally& tally = tallies_[cluster];
    const double share = (tally.own + 1) / (tally.all + workers_);
    const auto left = [&](double fresh) {
      const double kept = rising(tally.age) / rising(tally.age + fresh / share);
      return (1 - share) + rounded(share * kept);
    };
    const double fresh = static_cast<double>(wins) - tally.own;
    return std::max(0.0, 1 - left(fresh) / left(fresh - 1));
  }

  /// Notes that a sum has arrived with so many wins of this shard, and of all.
  void confirm(Index cluster, double own, double all) {
    Tally& tally = tallies_[cluster];
    tally.own += own;
    tally.all += all;
    // A shard that ran far ahead used up its share early, and its later wins moved nothing.
    tally.age += std::min(all, std::max(tally.age, round_));
  }

 private:
  struct Tally {
    double own = 0;
    double all = 0;
    double age = 0;  // the wins of the sequential run
  };

  /// From n to m wins, `fading_step` keeps rising(n) / rising(m) of where a centroid was.
  static double rising(double wins) { return (wins + 1) * (wins + 2) * (wins + 3); }

  std::vector<Tally> tallies_;
  double workers_;
  double round_;
};

/// The range of one column over all rows and the start.
struct ColumnRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double from, double to) {
    low = std::min(low, from);
    high = std::max(high, to);
  }
};

template <Scalar T>
std::vector<ColumnRange> column_ranges(const Shard<T>& shard, Points<T> start) {
  std::vector<ColumnRange> ranges(shard.cols());
  for (const Points<T> points : {start, shard.rows() > 0 ? shard.data().points() : start}) {
    for (Index row = 0; row < points.rows(); ++row) {
      const T* point = points.row(row);
      for (Index col = 0; col < points.cols(); ++col) ranges[col].include(point[col], point[col]);
    }
  }
  return shard.team().combine(ranges, [&](std::vector<ColumnRange>& all) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i % ranges.size()].include(all[i].low, all[i].high);
    }
    all.resize(ranges.size());
    return all;
  });
}

/// One shard's part in Durut's distributed VQ.
///
/// Each shard has a copy of the shared version, and its own version is that plus the displacement
/// that no sum has yet brought back. A displacement is sent once, in one non-blocking sum. The
/// schemes differ only in when a shard waits for that sum.
template <Scalar T>
class ShardedVQ {
 public:
  ShardedVQ(const Shard<T>& shard, const Matrix<T>& start, const Sharding& sharding, Random random)
      : shard_(shard),
        strategy_(sharding.strategy),
        options_(sharding.vq),
        random_(random),
        workers_(shard.team().count(shard.rows() > 0)),
        ranges_(column_ranges<T>(shard, start)),
        prototypes_(start, shard.kernels()),
        shared_step_(start.rows(), workers_, options_.period),
        shared_(prototypes_.version()),
        sent_up_to_(shared_),
        wins_(start.rows()),
        sent_wins_(start.rows()),
        wins_in_flight_(start.rows()),
        message_(start.size() + start.rows() + 2) {
    // A displacement is under twice its column's range. Adding and subtracting this rounds it so
    // that the sum of all shards' is exact, and so the same on each, in whatever order it is taken.
    const auto spare = static_cast<int>(std::bit_width(static_cast<unsigned>(workers_)));
    for (const ColumnRange& range : ranges_) {
      const double width = range.high - range.low;
      splitters_.push_back(width > 0 ? std::ldexp(1.5, std::ilogb(width) + 3 + spare) : 0);
    }
    // A sequence is told the winner's count and not its label. So the counts are kept here, and the
    // prototypes' own are held at the labels.
    std::iota(prototypes_.wins().begin(), prototypes_.wins().end(), 0);
    step_ = [this](VQTime time) { return step_size(time.wins - 1, time.steps); };
  }

  ShardedVQ(const ShardedVQ&) = delete;
  ShardedVQ& operator=(const ShardedVQ&) = delete;

  /// Calls `go_on()` after each exchange, when no sum is in flight. It must return the same on all
  /// shards. Returns false if that ended the run.
  bool run(FunctionRef<bool()> go_on) {
    Channel& channel = shard_.team().channel();
    shard_.team().any(false);  // the last roll call; from here the messages carry failures
    const bool is_delayed = strategy_ >= Strategy::vq_delayed;
    compute_period();
    for (;;) {
      pack();
      channel.start_sum(message_);
      if (is_delayed) compute_period();
      while (strategy_ == Strategy::vq_asynchronous && has_work() && !channel.poll_sum()) {
        compute_period();
      }
      channel.finish_sum();

      if (failure_ && failed() > 0) std::rethrow_exception(failure_);
      if (failed() > 0) shard_.team().any(false);  // throws that shard's error
      unpack();
      if (!go_on()) return false;
      if (unfinished() == 0) return true;
      if (!is_delayed) compute_period();
    }
  }

  /// The shared version.
  [[nodiscard]] Matrix<T> centroids() const {
    Matrix<T> centroids(shared_.rows(), shared_.cols());
    for (Index i = 0; i < shared_.size(); ++i) {
      centroids.data()[i] = static_cast<T>(shared_.data()[i]);
    }
    return centroids;
  }

  [[nodiscard]] Index steps() const { return prototypes_.steps(); }

 private:
  // A message is the displacements, the wins of each centroid, and these two counts of shards.
  double& unfinished() { return message_[message_.size() - 2]; }
  double& failed() { return message_.back(); }

  [[nodiscard]] Index last_step() const { return options_.epochs * shard_.rows(); }
  [[nodiscard]] bool has_work() const { return !failure_ && steps() < last_step(); }

  /// Smaller shards take fewer rows in a period, so that all finish together.
  void compute_period() {
    const double pace =
        static_cast<double>(shard_.rows()) / static_cast<double>(shard_.most_rows());
    const double due =
        static_cast<double>(++periods_) * static_cast<double>(options_.period) * pace;
    try {
      while (has_work() && static_cast<double>(steps()) < due) take_row();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  [[nodiscard]] double step_size(Index cluster, Index steps) const {
    const VQTime time = {steps, wins_[cluster] + 1};
    if (options_.step) return options_.step(time);
    return strategy_ == Strategy::vq_average ? fading_step(time) : shared_step_(cluster, time.wins);
  }

  void take_row() {
    const Index place = steps() % shard_.rows();
    if (place == 0) order_.emplace(shard_.rows(), random_);
    const T* point = shard_.data().row((*order_)[place]);
    const Label label = prototypes_.step(point, step_);
    prototypes_.wins()[label] = label;
    ++wins_[label];
  }

  /// What the rounding leaves of a displacement goes with the next.
  void pack() {
    double* value = message_.data();
    for (Index cluster = 0; cluster < shared_.rows(); ++cluster) {
      const double* version = &prototypes_.version()(cluster, 0);
      double* sent = &sent_up_to_(cluster, 0);
      for (Index col = 0; col < shared_.cols(); ++col, ++value) {
        *value = ((version[col] - sent[col]) + splitters_[col]) - splitters_[col];
        sent[col] += *value;
      }
    }
    for (Index cluster = 0; cluster < shared_.rows(); ++cluster) {
      const Index wins = wins_[cluster];
      wins_in_flight_[cluster] =
          static_cast<double>(wins - std::exchange(sent_wins_[cluster], wins));
      *value++ = wins_in_flight_[cluster];
    }
    unfinished() = has_work() ? 1 : 0;
    failed() = failure_ ? 1 : 0;
  }

  /// Whatever the step, the shared version stays within the range of the data.
  void unpack() {
    const double share = strategy_ == Strategy::vq_average ? 1.0 / workers_ : 1.0;
    const double* value = message_.data();
    for (Index cluster = 0; cluster < shared_.rows(); ++cluster) {
      const double* version = &prototypes_.version()(cluster, 0);
      double* shared = &shared_(cluster, 0);
      double* own = &sent_up_to_(cluster, 0);
      for (Index col = 0; col < shared_.cols(); ++col, ++value) {
        shared[col] =
            std::clamp(shared[col] + rounded(share * *value), ranges_[col].low, ranges_[col].high);
        own[col] = shared[col] + (version[col] - own[col]);
      }
    }
    prototypes_.set_version(sent_up_to_);
    sent_up_to_ = shared_;
    for (Index cluster = 0; cluster < shared_.rows(); ++cluster) {
      shared_step_.confirm(cluster, wins_in_flight_[cluster], *value++);
    }
  }

  const Shard<T>& shard_;
  Strategy strategy_;
  const ShardedVQOptions& options_;
  Random random_;
  int workers_;  // the shards that have rows
  std::vector<ColumnRange> ranges_;
  std::vector<double> splitters_;
  Prototypes<T> prototypes_;
  SharedStep shared_step_;
  StepSequence step_;
  Matrix<double> shared_;
  Matrix<double> sent_up_to_;  // this shard's version, less the displacement that is yet to be sent
  std::vector<Index> wins_;
  std::vector<Index> sent_wins_;
  std::vector<double> wins_in_flight_;
  std::vector<double> message_;
  std::optional<Shuffle> order_;
  Index periods_ = 0;
  std::exception_ptr failure_;
};

}  // namespace covey::detail
