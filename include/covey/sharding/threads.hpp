#pragma once

#include <algorithm>
#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <stdexcept>
#include <thread>
#include <vector>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"
#include "covey/sharding/communicator.hpp"

namespace covey {

/// The most shards within one process, where each takes a thread.
inline constexpr int max_shards = 4096;

namespace detail {

/// Thrown at a shard that waits for one that has left.
struct Deserted : FailureElsewhere {
  Deserted() : FailureElsewhere("covey: a shard left while the others waited for it") {}
};

/// Where the shards of one process meet. It also lets only so many of them compute at once.
class Hub {
 public:
  /// What the shards bring to one call.
  struct Meeting {
    Index number = -1;
    int arrivals = 0;
    std::vector<double> sums;
    std::vector<Bytes> parts;
  };

  Hub(int size, int turns) : size_(size), turns_(turns), free_turns_(turns) {}

  [[nodiscard]] int size() const { return size_; }

  void enter() {
    std::unique_lock lock(mutex_);
    take_turn(lock);
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    is_deserted_ = true;
    give_turn();
    changed_.notify_all();
  }

  /// Calls `bring(meeting)`, and does not wait for the others.
  template <class Bring>
  void arrive(Index number, const Bring& bring) {
    const std::lock_guard lock(mutex_);
    if (is_deserted_) throw Deserted();
    Meeting& meeting = meetings_[number % 2];
    if (meeting.number != number) meeting = {number, 0, {}, {}};
    try {
      bring(meeting);
    } catch (...) {  // Out of memory. The meeting can never be complete.
      is_deserted_ = true;
      changed_.notify_all();
      throw;
    }
    ++meeting.arrivals;
    if (missing(number) == 0) changed_.notify_all();
  }

  /// Whether all have arrived. If others lack a turn, it gives up its own and waits until then.
  bool poll(Index number) {
    std::unique_lock lock(mutex_);
    if (missing(number) >= turns_ || queued_ > 0) pause(lock, [&] { return is_over(number); });
    return is_over(number);
  }

  /// Waits for all to arrive. The meeting is valid until this shard's next arrival: its place is
  /// reused two meetings later, which nobody reaches before all have come to the one between.
  const Meeting& await(Index number) {
    std::unique_lock lock(mutex_);
    pause(lock, [&] { return is_over(number); });
    if (missing(number) > 0) throw Deserted();
    return meetings_[number % 2];
  }

 private:
  [[nodiscard]] int missing(Index number) const { return size_ - meetings_[number % 2].arrivals; }
  [[nodiscard]] bool is_over(Index number) const { return missing(number) == 0 || is_deserted_; }

  template <class Condition>
  void pause(std::unique_lock<std::mutex>& lock, const Condition& until) {
    if (until()) return;
    give_turn();
    changed_.wait(lock, until);
    take_turn(lock);
  }

  void take_turn(std::unique_lock<std::mutex>& lock) {
    if (free_turns_ == 0) {
      ++queued_;
      turn_freed_.wait(lock, [&] { return free_turns_ > 0; });
      --queued_;
    }
    --free_turns_;
  }

  void give_turn() {
    ++free_turns_;
    turn_freed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable turn_freed_;
  std::array<Meeting, 2> meetings_;
  int size_;
  int turns_;
  int free_turns_;
  int queued_ = 0;
  bool is_deserted_ = false;
};

inline void check_shards(int shards) {
  require(shards >= 1 && shards <= max_shards, "shards is ", shards, "; it must be from 1 to ",
          max_shards);
}

}  // namespace detail

/// The `Communicator` of shards within one process. `run_shards` makes them.
class ThreadCommunicator {
 public:
  /// `meetings` counts this shard's calls, for all copies.
  ThreadCommunicator(detail::Hub& hub, int rank, Index& meetings)
      : hub_(&hub), rank_(rank), meetings_(&meetings) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return hub_->size(); }

  Bytes gather(std::span<const std::byte> part) {
    const Meeting& meeting = share(part);
    Bytes joined;
    if (rank_ != 0) return joined;
    for (const Bytes& bytes : meeting.parts)
      joined.insert(joined.end(), bytes.begin(), bytes.end());
    return joined;
  }

  void broadcast(Bytes& bytes) {
    bytes = share({bytes.data(), rank_ == 0 ? bytes.size() : 0}).parts[0];
  }

  void start_sum(std::span<double> values) {
    values_ = values;
    hub_->arrive(++*meetings_, [&](Meeting& meeting) {
      meeting.sums.resize(values.size(), -0.0);  // adding it changes nothing, not even a sign
      for (std::size_t i = 0; i < values.size(); ++i) meeting.sums[i] += values[i];
    });
  }

  bool poll_sum() { return hub_->poll(*meetings_); }

  void finish_sum() {
    std::copy_n(hub_->await(*meetings_).sums.begin(), values_.size(), values_.begin());
  }

 private:
  using Meeting = detail::Hub::Meeting;

  const Meeting& share(std::span<const std::byte> part) {
    hub_->arrive(++*meetings_, [&](Meeting& meeting) {
      meeting.parts.resize(size());
      meeting.parts[rank_].assign(part.begin(), part.end());
    });
    return hub_->await(*meetings_);
  }

  detail::Hub* hub_;
  int rank_;
  Index* meetings_;
  std::span<double> values_;
};

/// Calls `body(communicator)` for each of `shards` shards, as `mpirun` starts a program for each
/// rank. Each has a thread, and shard 0 the caller's. At most `at_once` of them compute at a time;
/// with 0, all may. If some throw, the exception of the lowest is rethrown, and none is left
/// waiting.
template <std::invocable<ThreadCommunicator> Body>
void run_shards(int shards, const Body& body, int at_once = 0) {
  detail::check_shards(shards);
  detail::require(at_once >= 0, "at_once is ", at_once, "; it must be positive, or 0 for all");
  detail::Hub hub(shards, at_once > 0 ? at_once : shards);
  // The failures that only follow from another come second.
  std::vector<std::exception_ptr> failures(2 * shards);
  const auto run = [&](int rank, const auto& work) {
    hub.enter();
    try {
      Index meetings = -1;
      work(ThreadCommunicator(hub, rank, meetings));
    } catch (const detail::FailureElsewhere&) {
      failures[shards + rank] = std::current_exception();
    } catch (...) {
      failures[rank] = std::current_exception();
    }
    hub.leave();
  };

  std::vector<std::thread> others;
  run(0, [&](ThreadCommunicator first) {
    for (int rank = 1; rank < shards; ++rank) others.emplace_back([&, rank] { run(rank, body); });
    body(first);
  });
  for (std::thread& thread : others) thread.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace covey
