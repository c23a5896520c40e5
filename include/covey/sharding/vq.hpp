#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <exception>
#include <limits>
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
  SharedStep(Index clusters, int workers) : tallies_(clusters), workers_(workers) {}

  /// The step of a centroid that has won `fresh` rows here that no sum has yet brought back.
  [[nodiscard]] double operator()(Index cluster, Index fresh) const {
    const Tally& tally = tallies_[cluster];
    const double share = (tally.own + 1) / (tally.all + workers_);
    const auto left = [&](Index wins) {
      const double kept = rising(tally.all) / rising(tally.all + static_cast<double>(wins) / share);
      return (1 - share) + rounded(share * kept);
    };

    return std::max(0.0, 1 - left(fresh) / left(fresh - 1));
  }

  /// Notes that a sum has arrived with so many wins of this shard, and of all.
  void confirm(Index cluster, double own, double all) {
    tallies_[cluster].own += own;
    tallies_[cluster].all += all;
  }

 private:
  struct Tally {
    double own = 0;
    double all = 0;
  };

  /// From n to m wins, `fading_step` keeps rising(n) / rising(m) of where a centroid was.
  static double rising(double wins) { return (wins + 1) * (wins + 2) * (wins + 3); }

  std::vector<Tally> tallies_;
  double workers_;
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
        shared_step_(start.rows(), workers_),
        shared_(prototypes_.version()),
        sent_up_to_(shared_),
        wins_(start.rows()),
        message_(start.size() + start.rows() + 2) {
    // A displacement is under twice its column's range. Adding and subtracting this rounds it so
    // that the sum of all shards' is exact, and so the same on each, in whatever order it is taken.
    const auto spare = static_cast<int>(std::bit_width(static_cast<unsigned>(workers_)));
    for (const ColumnRange& range : ranges_) {
      const double width = range.high - range.low;
      splitters_.push_back(width > 0 ? std::ldexp(1.5, std::ilogb(width) + 3 + spare) : 0);
    }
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
        take_rows(std::min(options_.period, shard_.rows()));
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
  /// The rows of this shard that a centroid has won.
  struct Wins {
    Index all = 0;
    Index sent = 0;
    Index confirmed = 0;
    double in_flight = 0;  ///< as the message counts them
  };

  // A message is the displacements, the wins of each centroid, and these two counts of shards.
  double& unfinished() { return message_[message_.size() - 2]; }
  double& failed() { return message_.back(); }

  [[nodiscard]] Index last_step() const { return options_.epochs * shard_.rows(); }
  [[nodiscard]] bool has_work() const { return !failure_ && due_steps_ < last_step(); }

  /// Smaller shards take fewer rows in a period, so that all finish together.
  void compute_period() {
    const double pace =
        static_cast<double>(shard_.rows()) / static_cast<double>(shard_.most_rows());
    const double due =
        static_cast<double>(++periods_) * static_cast<double>(options_.period) * pace;
    const auto until =
        static_cast<Index>(std::min(std::ceil(due), static_cast<double>(last_step())));
    take_rows(until - std::exchange(due_steps_, until));
  }

  void take_rows(Index count) {
    try {
      for (Index i = 0; i < count && !failure_; ++i) take_row();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  [[nodiscard]] double step_size(Index cluster, VQTime time) const {
    if (options_.step) return options_.step(time);
    if (strategy_ == Strategy::vq_average) return fading_step(time);
    return shared_step_(cluster, time.wins - wins_[cluster].confirmed);
  }

  void take_row() {
    const Index place = steps() % shard_.rows();
    if (place == 0) order_.emplace(shard_.rows(), random_);
    const T* point = shard_.data().row((*order_)[place]);
    const Label label = prototypes_.step_by(
        point, [&](Label winner, VQTime time) { return step_size(winner, time); });
    ++wins_[label].all;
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
    // Rows taken while waiting move the centroids, but win this shard no larger share of them.
    const auto due = static_cast<double>(due_steps_ - std::exchange(due_steps_sent_, due_steps_));
    const auto made = static_cast<double>(steps() - std::exchange(steps_sent_, steps()));
    for (Wins& wins : wins_) {
      const auto fresh = static_cast<double>(wins.all - std::exchange(wins.sent, wins.all));
      wins.in_flight = fresh > 0 ? std::ceil(fresh * due / made) : 0;
      *value++ = wins.in_flight;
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
      shared_step_.confirm(cluster, wins_[cluster].in_flight, *value++);
      wins_[cluster].confirmed = wins_[cluster].sent;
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
  Matrix<double> shared_;
  Matrix<double> sent_up_to_;  // this shard's version, less the displacement that is yet to be sent
  std::vector<Wins> wins_;
  std::vector<double> message_;
  std::optional<Shuffle> order_;
  Index periods_ = 0;
  Index due_steps_ = 0;  // those that the epochs call for, and not those made while waiting
  Index steps_sent_ = 0;
  Index due_steps_sent_ = 0;
  std::exception_ptr failure_;
};

}  // namespace covey::detail
