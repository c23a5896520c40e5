#pragma once

#include <algorithm>
#include <vector>

#include "covey/core/parallel.hpp"
#include "covey/core/random.hpp"
#include "covey/core/shuffle.hpp"
#include "covey/data/weight_line.hpp"

namespace covey::detail {

/// Draws rows in proportion to their weights, pass after pass in one random order. Any stretch
/// of draws then holds the rows as evenly as it can, which a new order for each pass would spoil.
///
/// A pass visits evenly spaced places on the weight line once each. With whole weights those are
/// the copies that the rows stand for, so the draws are those from the repeated rows.
class RowDraws {
 public:
  template <Scalar T>
  RowDraws(const Dataset<T>& data, Random random)
      : line_(data),
        pass_(line_.copies()),
        spacing_(line_.length() / static_cast<double>(pass_)),
        random_(random),
        order_(pass_, random_),
        drawn_(pass_),
        threads_(data.threads()) {}

  /// The number of draws in a pass.
  [[nodiscard]] Index pass() const { return pass_; }

  std::vector<Index> next(Index count) {
    std::vector<Index> rows(count);
    for (Index done = 0; done < count;) {
      if (drawn_ == pass_) start_pass();
      const Index part = std::min(count - done, pass_ - drawn_);
      parallel_blocks(part, 512, threads_, [&](Range range, int) {
        for (Index i = range.first; i < range.last; ++i) {
          rows[done + i] =
              line_.row_at((static_cast<double>(order_[drawn_ + i]) + offset_) * spacing_);
        }
      });
      done += part;
      drawn_ += part;
    }
    return rows;
  }

 private:
  void start_pass() {
    offset_ = line_.is_whole() ? 0 : random_.unit();
    drawn_ = 0;
  }

  WeightLine line_;
  Index pass_;
  double spacing_;
  Random random_;
  Shuffle order_;
  Index drawn_;
  int threads_;
  double offset_ = 0;
};

}  // namespace covey::detail
