#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"

namespace covey {

using Bytes = std::vector<std::byte>;

/// One shard's line to the others. All shards make the same calls in the same order, though each
/// polls as it likes, and none makes another call between `start_sum` and `finish_sum`.
template <class C>
concept Communicator = requires(C communicator, std::span<const std::byte> part, Bytes& bytes,
                                std::span<double> values) {
  /// This shard's number, from 0, and the number of shards.
  { communicator.rank() } -> std::convertible_to<int>;
  { communicator.size() } -> std::convertible_to<int>;
  /// Gives shard 0 all the parts, joined in order of rank, and the others nothing.
  { communicator.gather(part) } -> std::same_as<Bytes>;
  /// Replaces the others' bytes with those of shard 0.
  communicator.broadcast(bytes);
  /// Starts to replace each value with its sum over all shards, and returns at once. The order of
  /// the terms is free, since covey sends only values whose sums are exact.
  communicator.start_sum(values);
  /// Whether `finish_sum` would return at once.
  { communicator.poll_sum() } -> std::same_as<bool>;
  /// Waits until the values hold the sums.
  communicator.finish_sum();
  // Last, because for an `AnyCommunicator` the answer depends on this concept.
  requires std::move_constructible<C>;
};

/// `count` consecutive rows, from `first` on.
struct RowShare {
  Index first;
  Index count;
};

/// The rows that fall to one of `size` shards. The counts differ by at most one.
inline RowShare share_of_rows(Index rows, int rank, int size) {
  detail::require(rows >= 0, "rows is ", rows, "; it must be 0 or more");
  detail::require(rank >= 0 && rank < size, "rank is ", rank, "; it must be 0 or more, and below ",
                  size);
  const Index rest = rows % size;
  return {rows / size * rank + std::min<Index>(rank, rest), rows / size + (rank < rest ? 1 : 0)};
}

namespace detail {

/// Thrown at a shard because of what happened on another.
struct FailureElsewhere : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A `Communicator` without its type, so that each strategy is compiled once for all of them.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual int rank() = 0;
  virtual int size() = 0;
  virtual Bytes gather(std::span<const std::byte> part) = 0;
  virtual void broadcast(Bytes& bytes) = 0;
  virtual void start_sum(std::span<double> values) = 0;
  virtual bool poll_sum() = 0;
  virtual void finish_sum() = 0;
};

template <class C>
class ChannelOf final : public Channel {
 public:
  explicit ChannelOf(C communicator) : communicator_(std::move(communicator)) {}

  int rank() override { return communicator_.rank(); }
  int size() override { return communicator_.size(); }
  Bytes gather(std::span<const std::byte> part) override { return communicator_.gather(part); }
  void broadcast(Bytes& bytes) override { communicator_.broadcast(bytes); }
  void start_sum(std::span<double> values) override { communicator_.start_sum(values); }
  bool poll_sum() override { return communicator_.poll_sum(); }
  void finish_sum() override { communicator_.finish_sum(); }

 private:
  C communicator_;
};

}  // namespace detail

/// Holds any `Communicator`, or none. Its copies share it.
class AnyCommunicator {
 public:
  AnyCommunicator() = default;

  template <Communicator C>
  AnyCommunicator(C communicator)  // NOLINT(google-explicit-constructor): like std::function
      : channel_(std::make_shared<detail::ChannelOf<C>>(std::move(communicator))) {}

  /// Null if it holds none.
  [[nodiscard]] detail::Channel* channel() const { return channel_.get(); }

 private:
  std::shared_ptr<detail::Channel> channel_;
};

}  // namespace covey
