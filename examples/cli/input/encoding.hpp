#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "input/feature.hpp"
#include "input/gaps.hpp"
#include "table/records.hpp"

namespace covey::cli {

/// Turns a sheet's values into coordinates.
template <Scalar T>
class Encoder {
 public:
  /// `slots` has each feature's column of the sheet, rising.
  Encoder(std::span<const Index> slots, std::span<const Index> left_out)
      : slots_(slots), left_out_(left_out) {}

  /// Sets the weighted mean and standard deviation of each number. A constant keeps the scale 1.
  void standardize(Features& features, const Matrix<T>& values, std::span<const T> weights) const {
    // Welford's update keeps the digits of a small spread far from 0.
    std::vector<long double> means(slots_.size());
    std::vector<long double> squares(slots_.size());
    long double total = 0;
    for_each_kept(values.rows(), left_out_, [&](Index row, Index place) {
      const long double weight = weights.empty() ? 1 : weights[place];
      if (weight == 0) return;
      total += weight;
      const long double share = weight / total;
      for (std::size_t i = 0; i < slots_.size(); ++i) {
        const long double value = values(row, slots_[i]);
        const long double offset = value - means[i];
        means[i] += share * offset;
        squares[i] += weight * offset * (value - means[i]);
      }
    });
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (!features[i].is_number()) continue;
      const auto deviation = static_cast<double>(std::sqrt(squares[i] / total));
      features[i].mean = static_cast<double>(means[i]);
      features[i].scale = deviation > 0 ? deviation : 1;
    }
  }

  /// Returns the points, which then lie in `values`. Only categories need a second matrix.
  Points<T> encode(const Features& features, Matrix<T>& values) const {
    Index width = 0;
    for (const Feature& feature : features) width += feature.width();
    if (width > most_columns) {
      fail("the categories make ", grouped(width), " columns, but the limit is ",
           grouped(most_columns));
    }
    const Index rows = values.rows() - std::ssize(left_out_);
    const auto is_as_read = [](const Feature& feature) {
      return feature.is_number() && feature.mean == 0 && feature.scale == 1;
    };
    if (width > std::ssize(features)) {
      Matrix<T> wide(rows, width);
      write(features, values, wide.data());
      values = std::move(wide);
    } else if (left_out_.empty() && slots_.back() + 1 == width &&
               std::all_of(features.begin(), features.end(), is_as_read)) {
      return Points<T>(values).middle_cols(0, width);
    } else {
      write(features, values, values.data());  // The writes never overtake the reads.
    }
    return {values.data(), rows, width};
  }

 private:
  void write(const Features& features, const Matrix<T>& values, T* to) const {
    for_each_kept(values.rows(), left_out_, [&](Index row, Index /*place*/) {
      for (std::size_t i = 0; i < features.size(); ++i) {
        const Feature& feature = features[i];
        const T value = values(row, slots_[i]);
        if (feature.is_number()) {
          *to = static_cast<T>((value - feature.mean) / feature.scale);
        } else {
          std::fill_n(to, feature.width(), 0);
          to[static_cast<Index>(value)] = 1;
        }
        to += feature.width();
      }
    });
  }

  std::span<const Index> slots_;
  std::span<const Index> left_out_;
};

}  // namespace covey::cli
