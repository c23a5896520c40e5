#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "covey/core/random.hpp"
#include "covey/core/shuffle.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// The running total of the weights, on which each row has a stretch as long as its weight.
class WeightLine {
 public:
  template <Scalar T>
  explicit WeightLine(const Dataset<T>& data)
      : rows_(data.rows()), length_(static_cast<double>(rows_)) {
    ends_.reserve(data.weights().size());
    for (const double weight : data.weights()) {
      ends_.push_back(ends_.empty() ? weight : ends_.back() + weight);
      is_whole_ = is_whole_ && weight == std::floor(weight);
    }
    if (ends_.empty()) return;
    length_ = ends_.back();
    is_whole_ = is_whole_ && length_ <= 0x1p52;
  }

  [[nodiscard]] double length() const { return length_; }

  /// Whether each row stands for a whole number of copies.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  /// How many rows the data stands for: the copies if those are whole, else the rows themselves.
  [[nodiscard]] Index copies() const { return is_whole_ ? static_cast<Index>(length_) : rows_; }

  /// The row at a place from 0 up to `length`. Its weight is positive.
  [[nodiscard]] Index row_at(double place) const {
    if (ends_.empty()) return static_cast<Index>(place);
    if (place >= length_) place = std::nextafter(length_, 0.0);  // it was rounded up
    return std::upper_bound(ends_.begin(), ends_.end(), place) - ends_.begin();
  }

 private:
  std::vector<double> ends_;
  Index rows_;
  double length_;
  bool is_whole_ = true;
};

/// Draws rows in proportion to their weights, pass after pass, each in a new random order.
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
        drawn_(pass_) {}

  /// The number of draws in a pass.
  [[nodiscard]] Index pass() const { return pass_; }

  void draw(std::span<Index> rows) {
    for (Index& row : rows) {
      if (drawn_ == pass_) start_pass();
      row = line_.row_at((static_cast<double>(order_[drawn_++]) + offset_) * spacing_);
    }
  }

 private:
  void start_pass() {
    order_ = Shuffle(pass_, random_);
    offset_ = line_.is_whole() ? 0 : random_.unit();
    drawn_ = 0;
  }

  WeightLine line_;
  Index pass_;
  double spacing_;
  Random random_;
  Shuffle order_;
  Index drawn_;
  double offset_ = 0;
};

}  // namespace covey::detail
