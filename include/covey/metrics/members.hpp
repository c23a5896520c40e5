#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/index.hpp"
#include "covey/core/parallel.hpp"

namespace covey::detail {

/// Lists the rows of a range that are not `noise`, and returns their number. It has no branch to
/// mispredict where they are scattered.
inline Index list_members(std::span<const Label> numbers, Range range, Index* rows) {
  Index count = 0;
  for (Index row = range.first; row < range.last; ++row) {
    rows[count] = row;
    count += numbers[row] != noise ? 1 : 0;
  }
  return count;
}

/// The rows of each cluster, in ascending order.
class Members {
 public:
  /// `numbers` are below `clusters`, or `noise`.
  Members(std::span<const Label> numbers, Index clusters) : starts_(clusters + 1) {
    visit_backwards(numbers, [&](Index row) { ++starts_[numbers[row]]; });
    for (Index cluster = 0; cluster < clusters; ++cluster) starts_[cluster + 1] += starts_[cluster];
    // Filling from the back turns each cluster's end into its start.
    rows_ = Buffer<Index>(starts_.back());
    visit_backwards(numbers, [&](Index row) { rows_[--starts_[numbers[row]]] = row; });
  }

  [[nodiscard]] Index clusters() const { return std::ssize(starts_) - 1; }

  [[nodiscard]] std::span<const Index> of(Index cluster) const {
    return {&rows_[starts_[cluster]], &rows_[starts_[cluster + 1]]};
  }

  /// The rows of all clusters, one cluster after another.
  [[nodiscard]] std::span<const Index> all() const { return {rows_.data(), &rows_[rows_.size()]}; }

 private:
  /// Calls `visit(row)` for each row that is in a cluster, from the last to the first.
  template <class Visitor>
  static void visit_backwards(std::span<const Label> numbers, const Visitor& visit) {
    constexpr Index block_rows = 512;
    Index listed[block_rows];
    for (Index last = std::ssize(numbers); last > 0; last -= block_rows) {
      Index count = list_members(numbers, {std::max<Index>(0, last - block_rows), last}, listed);
      while (count > 0) visit(listed[--count]);
    }
  }

  std::vector<Index> starts_;
  Buffer<Index> rows_;
};

}  // namespace covey::detail
