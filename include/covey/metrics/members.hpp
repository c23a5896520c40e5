#pragma once

#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/index.hpp"

namespace covey::detail {

/// The rows of each cluster, in ascending order.
class Members {
 public:
  /// `numbers` are below `clusters`, or `noise`.
  Members(std::span<const Label> numbers, Index clusters) : starts_(clusters + 1) {
    for (const Label number : numbers) {
      if (number != noise) ++starts_[number];
    }
    for (Index cluster = 0; cluster < clusters; ++cluster) starts_[cluster + 1] += starts_[cluster];
    // Filling from the back turns each cluster's end into its start.
    rows_ = Buffer<Index>(starts_.back());
    for (Index row = std::ssize(numbers); row-- > 0;) {
      if (numbers[row] != noise) rows_[--starts_[numbers[row]]] = row;
    }
  }

  [[nodiscard]] Index clusters() const { return std::ssize(starts_) - 1; }

  [[nodiscard]] std::span<const Index> of(Index cluster) const {
    return {&rows_[starts_[cluster]], &rows_[starts_[cluster + 1]]};
  }

  /// The rows of all clusters, one cluster after another.
  [[nodiscard]] std::span<const Index> all() const { return {rows_.data(), &rows_[rows_.size()]}; }

 private:
  std::vector<Index> starts_;
  Buffer<Index> rows_;
};

}  // namespace covey::detail
