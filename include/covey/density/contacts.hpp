#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

#include "covey/density/leaf_index.hpp"

namespace covey::detail {

/// The first few neighbours that each point met, by position. In many dimensions a second search is
/// dear, and these spare most of it: they label the borders, and join nearly all of the cores.
class Contacts {
 public:
  /// The table is never larger than the rows, and in few dimensions there is none.
  template <Scalar T>
  Contacts(const LeafIndex<T>& index, Index min_points) {
    const Index cols = index.data().cols();
    if (cols < 5) return;
    room_ = index.data().weights().empty() ? std::min(min_points, cols) : cols;
    met_ = Buffer<std::int32_t>(index.size(), 0);
    table_ = Buffer<Position>(index.size() * room_);
  }

  /// The most contacts of a point.
  [[nodiscard]] Index room() const { return room_; }

  /// Keeps a neighbour if there is room, and returns how many the point has met. Any number of
  /// threads may add at once.
  Index add(Position point, Position neighbor) {
    const Index place = std::atomic_ref(met_[point]).fetch_add(1, std::memory_order_relaxed);
    if (place < room_) table_[point * room_ + place] = neighbor;
    return place + 1;
  }

  void clear(Position point) { met_[point] = 0; }

  [[nodiscard]] bool has_overflowed(Position point) const { return met_[point] > room_; }

  [[nodiscard]] std::span<const Position> of(Position point) const {
    return {&table_[point * room_], static_cast<std::size_t>(std::min<Index>(met_[point], room_))};
  }

  /// Drops the contacts that are not among the `cores`, which are by leaf.
  template <Scalar T>
  void keep_cores(const LeafIndex<T>& index, const Buffer<LeafMask>& cores) {
    if (room_ == 0) return;
    Buffer<bool> is_core(index.size(), false);
    for (const Node leaf : index.leaves()) {
      for (const int core : EachOf(cores[leaf])) is_core[index.first(leaf) + core] = true;
    }
    parallel_blocks(index.size(), 1024, index.data().threads(), [&](Range range, int) {
      for (auto point = static_cast<Position>(range.first); point < range.last; ++point) {
        std::int32_t kept = 0;
        for (const Position neighbor : of(point)) {
          table_[point * room_ + kept] = neighbor;
          kept += is_core[neighbor] ? 1 : 0;
        }
        met_[point] = kept;
      }
    });
  }

 private:
  Index room_ = 0;
  Buffer<std::int32_t> met_;
  Buffer<Position> table_;
};

}  // namespace covey::detail
