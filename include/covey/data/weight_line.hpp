#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "covey/core/random.hpp"
#include "covey/core/rounded.hpp"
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
    if (place >= length_) place = std::nextafter(length_, 0.0);  // it was rounded up
    if (ends_.empty()) return static_cast<Index>(place);
    return std::upper_bound(ends_.begin(), ends_.end(), place) - ends_.begin();
  }

  /// One row, in order, from each of `count` equal stretches of the line. Where the weights are
  /// whole and the copies enough, no copy is drawn twice.
  [[nodiscard]] std::vector<Index> sample(Index count, Random random) const {
    const double stretch = length_ / static_cast<double>(count);
    const auto border = [&](Index part) {
      const double place = part == count ? length_ : rounded(static_cast<double>(part) * stretch);
      return is_whole_ && stretch >= 1 ? std::floor(place) : place;
    };
    std::vector<Index> rows(count);
    for (Index part = 0; part < count; ++part) {
      const double offset = rounded(random.unit() * (border(part + 1) - border(part)));
      rows[part] = row_at(border(part) + offset);
    }
    return rows;
  }

 private:
  std::vector<double> ends_;
  Index rows_;
  double length_;
  bool is_whole_ = true;
};

}  // namespace covey::detail
