#pragma once

#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/rounded.hpp"

namespace covey::detail {

/// Draws rows in proportion to their masses, which may change, in logarithmic time.
///
/// Each node is the sum of its eight children, always in one order. So a draw depends on the
/// masses alone, and not on how they came to be.
class MassTree {
 public:
  /// The masses are unset.
  MassTree(Index rows, int threads) : rows_(rows), threads_(threads) {
    starts_.reserve(24);
    starts_.push_back(0);
    for (Index size = rows;; size = divide_up(size, fan)) {
      starts_.push_back(starts_.back() + round_up(size, fan));
      if (size <= fan) break;
    }
    nodes_ = Buffer<double>(starts_.back());
    for (std::size_t level = 1; level < starts_.size(); ++level) {
      std::fill_n(&nodes_[starts_[level] - fan], fan, 0.0);
    }
  }

  /// Threads may set different rows at once. A refresh must follow.
  void set(Index row, double mass) { nodes_[row] = mass; }

  void refresh_all() {
    Index size = rows_;
    for (std::size_t level = 1; level < levels(); ++level) {
      size = divide_up(size, fan);
      parallel_blocks(size, 2048, threads_, [&](Range range, int) {
        for (Index node = range.first; node < range.last; ++node) refresh_node(level, node);
      });
    }
  }

  void refresh(Index row) {
    for (std::size_t level = 1; level < levels(); ++level) refresh_node(level, row /= fan);
  }

  /// Whether `refresh_all` is quicker than refreshing so many rows.
  [[nodiscard]] bool is_many(Index rows) const { return rows > rows_ / 128; }

  [[nodiscard]] double total() const { return sum(&nodes_[starts_[levels() - 1]]); }

  /// The row at `fraction`, in [0, 1), of the way through the total, which must be positive.
  /// Whatever the rounding, its mass is positive.
  [[nodiscard]] Index draw(double fraction) const {
    double rest = rounded(fraction * total());
    Index node = 0;
    for (std::size_t level = levels(); level-- > 0;) {
      const double* children = &nodes_[starts_[level] + node * fan];
      Index last = fan - 1;
      while (children[last] == 0) --last;
      Index child = 0;
      for (; child < last && rest >= children[child]; ++child) rest -= children[child];
      node = node * fan + child;
    }
    return node;
  }

 private:
  static constexpr Index fan = 8;

  [[nodiscard]] std::size_t levels() const { return starts_.size() - 1; }

  static double sum(const double* v) {
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
  }

  void refresh_node(std::size_t level, Index node) {
    nodes_[starts_[level] + node] = sum(&nodes_[starts_[level - 1] + node * fan]);
  }

  Index rows_;
  int threads_;
  std::vector<Index> starts_;  // of each level in `nodes_`, and of the end
  Buffer<double> nodes_;
};

}  // namespace covey::detail
