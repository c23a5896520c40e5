#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "covey/core/parallel.hpp"
#include "covey/core/random.hpp"
#include "covey/core/require.hpp"

namespace covey::detail {

/// Numbers the different values among some labels from 0, in ascending order.
///
/// Where the values span less than twice their count, a value's offset is its place in a table.
/// Elsewhere it is hashed, so memory never depends on how large the values are.
template <std::integral L>
class Numbering {
 public:
  /// Borrows `labels`, which must not be empty.
  Numbering(std::span<const L> labels, int threads) : labels_(labels) {
    const Extremes extremes = find_extremes(threads);
    least_ = extremes.least;
    is_hashed_ = offset(extremes.greatest, least_) >= 2 * labels.size();
    if (is_hashed_) {
      number_by_hash();
    } else {
      number_by_offset(offset(extremes.greatest, least_) + 1, threads);
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(values_); }

  /// The value that each number stands for.
  [[nodiscard]] const std::vector<L>& values() const { return values_; }

  /// Writes the numbers of the labels in `range`.
  void encode(Range range, Label* numbers) const {
    const std::span<const L> labels = labels_.subspan(range.first, range.size());
    if (is_hashed_) {
      for (const L label : labels) *numbers++ = table_[hashed_place(label)];
      return;
    }
    const L least = least_;  // a store might alias the member
    for (const L label : labels) *numbers++ = table_[offset(label, least)];
  }

  [[nodiscard]] Labels encode(int threads) const {
    Labels numbers(labels_.size());
    parallel_blocks(std::ssize(labels_), block_rows, threads,
                    [&](Range range, int) { encode(range, &numbers[range.first]); });
    return numbers;
  }

 private:
  static constexpr Index block_rows = 4096;
  static constexpr Label vacant = -1;

  struct Extremes {
    L least = std::numeric_limits<L>::max();
    L greatest = std::numeric_limits<L>::min();

    void include(L low, L high) { *this = {std::min(least, low), std::max(greatest, high)}; }
  };

  /// Unsigned arithmetic is right even where the difference overflows `L`.
  static std::uint64_t offset(L label, L least) {
    return static_cast<std::uint64_t>(label) - static_cast<std::uint64_t>(least);
  }

  [[nodiscard]] Extremes find_extremes(int threads) const {
    PerWorker<Extremes> found(threads);
    parallel_blocks(std::ssize(labels_), block_rows, threads, [&](Range range, int worker) {
      Extremes block = found[worker];
      for (const L label : labels_.subspan(range.first, range.size())) block.include(label, label);
      found[worker] = block;
    });
    Extremes all;
    found.for_each([&](Extremes part) { all.include(part.least, part.greatest); });
    return all;
  }

  Label add_value(L value) {
    constexpr Index most = std::numeric_limits<Label>::max();
    require(size() < most, "labels has more than ", most, " different values");
    values_.push_back(value);
    return static_cast<Label>(size() - 1);
  }

  void number_by_offset(std::uint64_t places, int threads) {
    table_.assign(places, vacant);
    parallel_blocks(std::ssize(labels_), block_rows, threads, [&](Range range, int) {
      Label* const table = table_.data();
      const L least = least_;
      for (const L label : labels_.subspan(range.first, range.size())) {
        // Looking first keeps the cache line shared among the workers.
        const std::atomic_ref entry(table[offset(label, least)]);
        if (entry.load(std::memory_order_relaxed) == vacant) [[unlikely]] {
          entry.store(0, std::memory_order_relaxed);
        }
      }
    });
    for (std::uint64_t place = 0; place < places; ++place) {
      if (table_[place] == vacant) continue;
      table_[place] = add_value(static_cast<L>(static_cast<std::uint64_t>(least_) + place));
    }
  }

  void number_by_hash() {
    rehash();
    for (const L label : labels_) {
      Label& entry = table_[hashed_place(label)];
      if (entry != vacant) continue;
      entry = add_value(label);
      if (2 * values_.size() > table_.size()) rehash();
    }
    std::sort(values_.begin(), values_.end());
    rehash();
  }

  /// Where a value is, or would go.
  [[nodiscard]] std::size_t hashed_place(L value) const {
    const std::size_t mask = table_.size() - 1;
    std::size_t place = scramble(static_cast<std::uint64_t>(value)) & mask;
    while (table_[place] != vacant && values_[table_[place]] != value) place = (place + 1) & mask;
    return place;
  }

  void rehash() {
    // A table that fits the cache anyway is kept nearly empty: each collision is a missed branch.
    const std::size_t roomy = std::min<std::size_t>(labels_.size(), 1U << 14U);
    table_.assign(std::bit_ceil(std::max(roomy, 2 * values_.size() + 2)), vacant);
    for (Label number = 0; number < size(); ++number) {
      table_[hashed_place(values_[number])] = number;
    }
  }

  std::span<const L> labels_;
  L least_;
  bool is_hashed_;
  Labels table_;
  std::vector<L> values_;
};

}  // namespace covey::detail
