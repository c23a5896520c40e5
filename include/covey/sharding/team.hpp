#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "covey/core/exact_sum.hpp"
#include "covey/core/function_ref.hpp"
#include "covey/core/require.hpp"
#include "covey/sharding/communicator.hpp"

namespace covey::detail {

/// Typed collective calls, under which a failure on one shard is a failure on all.
///
/// Every call opens with a roll call, which is always the same small sum. So a shard that throws,
/// wherever it was, need only answer one more roll call to meet the others at their next call.
class Team {
 public:
  explicit Team(Channel& channel)
      : channel_(channel), rank_(channel.rank()), size_(channel.size()) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  /// For calls that must not wait for a roll call. Nothing may throw between them.
  [[nodiscard]] Channel& channel() { return channel_; }

  /// Runs `body`, which makes the other calls. If it throws on any shard, all throw the error of
  /// the lowest such: a `std::invalid_argument` as one, and any other as a `std::runtime_error`,
  /// except that the shard where that arose keeps the original.
  void run(FunctionRef<void()> body) {
    try {
      body();
    } catch (...) {
      if (!agreed_failure_) own_failure_ = std::current_exception();
    }
    roll_call(0);
  }

  /// How many shards pass true.
  int count(bool condition) { return static_cast<int>(roll_call(condition ? 1 : 0)); }
  bool any(bool condition) { return count(condition) > 0; }

  /// Replaces each value with its sum over the shards, which must be exact.
  void sum(std::span<double> values) {
    roll_call(0);
    channel_.start_sum(values);
    channel_.finish_sum();
  }

  /// Sums counts, which are exact in double.
  template <std::integral Count>
  void sum_counts(std::vector<Count>& counts) {
    std::vector<double> values(counts.begin(), counts.end());
    sum(values);
    std::transform(values.begin(), values.end(), counts.begin(),
                   [](double value) { return static_cast<Count>(value); });
  }

  /// Sets each flag that is set on any shard.
  void unite(std::span<char> flags) {
    std::vector<double> votes(flags.begin(), flags.end());
    sum(votes);
    for (std::size_t i = 0; i < flags.size(); ++i) flags[i] = votes[i] > 0 ? 1 : 0;
  }

  /// On the first shard, the values of all in order of rank. Elsewhere, nothing.
  template <class Value>
  std::vector<Value> gather(const std::vector<Value>& values) {
    roll_call(0);
    return from_bytes<Value>(channel_.gather(std::as_bytes(std::span(values))));
  }

  /// The values that `make()` gives on the first shard, which alone calls it.
  template <class Make>
  std::invoke_result_t<Make> from_first(const Make& make) {
    Bytes bytes;
    if (is_first()) bytes = to_bytes(make());
    roll_call(0);
    channel_.broadcast(bytes);
    return from_bytes<typename std::invoke_result_t<Make>::value_type>(bytes);
  }

  /// What `reduce` makes of the values of all shards.
  template <class Value, class Reduce>
  auto combine(const std::vector<Value>& values, const Reduce& reduce) {
    std::vector<Value> all = gather(values);
    return from_first([&] { return reduce(all); });
  }

  /// The values of all shards, in order of rank.
  template <class Value>
  std::vector<Value> join(const std::vector<Value>& values) {
    return combine(values, [](const std::vector<Value>& all) { return all; });
  }

  /// The sum over the shards of each of some sums, rounded once.
  template <std::same_as<ExactSum> Sum>
  std::vector<double> totals(const std::vector<Sum>& sums) {
    return combine(sums, [count = sums.size()](std::vector<Sum>& all) {
      for (std::size_t i = count; i < all.size(); ++i) all[i % count].add(all[i]);
      std::vector<double> values(count);
      for (std::size_t i = 0; i < count; ++i) values[i] = all[i].value();
      return values;
    });
  }

  template <std::same_as<ExactSum> Sum>
  double total(const Sum& sum) {
    return totals<Sum>({sum})[0];
  }

 private:
  template <class Value>
  static Bytes to_bytes(const std::vector<Value>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return {bytes.begin(), bytes.end()};
  }

  template <class Value>
  static std::vector<Value> from_bytes(const Bytes& bytes) {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::vector<Value> values(bytes.size() / sizeof(Value));
    if (!bytes.empty()) std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
    return values;
  }

  /// Returns the sum of the votes, unless a shard has failed.
  double roll_call(double vote) {
    if (agreed_failure_) std::rethrow_exception(agreed_failure_);
    try {
      std::array<double, 2> answers = {own_failure_ ? 1.0 : 0.0, vote};
      channel_.start_sum(answers);
      channel_.finish_sum();
      if (answers[0] == 0) return answers[1];
      agreed_failure_ = agree_on_failure(answers[0] == size_);
    } catch (...) {  // The channel itself has failed, so this shard makes no more calls.
      agreed_failure_ = own_failure_ ? own_failure_ : std::current_exception();
    }
    std::rethrow_exception(agreed_failure_);
  }

  /// A failure as it is sent. Longer messages are cut.
  struct Report {
    int rank;
    bool is_refusal;
    std::array<char, 1000> message;
  };

  [[nodiscard]] Report own_report() const {
    Report report = {rank_, false, {"covey: an exception of unknown type"}};
    const auto describe = [&](const std::exception& error) {
      std::strncpy(report.message.data(), error.what(), report.message.size() - 1);
    };
    try {
      std::rethrow_exception(own_failure_);
    } catch (const std::invalid_argument& error) {
      report.is_refusal = true;
      describe(error);
    } catch (const std::exception& error) {
      describe(error);
    } catch (...) {
      return report;
    }
    return report;
  }

  std::exception_ptr agree_on_failure(bool is_unanimous) {
    const Report own = own_failure_ ? own_report() : Report{};
    Bytes bytes = channel_.gather(std::as_bytes(std::span(&own, own_failure_ ? 1 : 0)));
    if (is_first()) {
      std::vector<Report> reports = from_bytes<Report>(bytes);
      const auto is_alike = [&](const Report& other) { return other.message == own.message; };
      if (is_unanimous && std::all_of(reports.begin(), reports.end(), is_alike)) {
        reports[0].rank = -1;
      }
      reports.resize(1);
      bytes = to_bytes(reports);
    }
    channel_.broadcast(bytes);

    const Report report = from_bytes<Report>(bytes)[0];
    std::string message = report.message.data();
    if (!report.is_refusal) {
      if (report.rank == rank_ || report.rank < 0) return own_failure_;
      return std::make_exception_ptr(FailureElsewhere(message));
    }
    if (report.rank >= 0) message += " (on shard " + std::to_string(report.rank) + ")";
    return std::make_exception_ptr(std::invalid_argument(message));
  }

  Channel& channel_;
  int rank_;
  int size_;
  std::exception_ptr own_failure_;
  std::exception_ptr agreed_failure_;
};

}  // namespace covey::detail
