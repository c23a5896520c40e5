#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "covey/core/index.hpp"

namespace covey::detail {

/// Sorts neighbour lists by length, and then by row. It is one worker's.
///
/// Lengths are spread over their range, so dealing them into buckets leaves few out of order, and
/// spares a comparison sort's mispredicted branches.
class LengthSorter {
 public:
  void sort(std::span<std::int32_t> rows, std::span<double> lengths) {
    entries_.resize(rows.size());
    if (std::ssize(rows) > most_inserted) {
      deal(rows, lengths);
    } else {
      for (std::size_t i = 0; i < rows.size(); ++i) entries_[i] = {lengths[i], rows[i]};
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Entry entry = entries_[i];
      std::size_t place = i;
      for (; place > 0 && entry < Entry{lengths[place - 1], rows[place - 1]}; --place) {
        lengths[place] = lengths[place - 1];
        rows[place] = rows[place - 1];
      }
      lengths[place] = entry.length;
      rows[place] = entry.row;
    }
  }

 private:
  static constexpr Index most_inserted = 12;

  struct Entry {
    double length;
    std::int32_t row;

    friend bool operator<(Entry a, Entry b) {
      return a.length < b.length || (a.length == b.length && a.row < b.row);
    }
  };

  /// Leaves no entry further than `most_inserted` from its place.
  void deal(std::span<const std::int32_t> rows, std::span<const double> lengths) {
    double least = lengths[0];
    double greatest = least;
    for (const double length : lengths) {
      least = std::min(least, length);
      greatest = std::max(greatest, length);
    }
    const Index last_bucket = 2 * std::ssize(rows);
    // The floor keeps the scale finite, and rounding cannot add a whole bucket.
    const double scale = static_cast<double>(last_bucket) / std::max(greatest - least, 1e-290);
    const auto bucket_of = [&](double length) {
      return static_cast<Index>((length - least) * scale);
    };

    starts_.assign(last_bucket + 1, 0);
    for (const double length : lengths) ++starts_[bucket_of(length)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      entries_[--starts_[bucket_of(lengths[i])]] = {lengths[i], rows[i]};
    }
    starts_.push_back(static_cast<std::int32_t>(rows.size()));
    for (Index bucket = 0; bucket <= last_bucket; ++bucket) {
      if (starts_[bucket + 1] - starts_[bucket] <= most_inserted) continue;
      std::sort(entries_.begin() + starts_[bucket], entries_.begin() + starts_[bucket + 1]);
    }
  }

  std::vector<Entry> entries_;
  std::vector<std::int32_t> starts_;
};

}  // namespace covey::detail
