#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "input/feature.hpp"
#include "input/gaps.hpp"
#include "input/parts.hpp"
#include "table/records.hpp"

namespace covey::cli {

/// Of weighted values. The wide type keeps the squares of any doubles in range.
struct Moments {
  long double weight = 0;
  long double mean = 0;
  long double squares = 0;  ///< about the mean

  /// By the rule of Chan, Golub and LeVeque.
  void add(const Moments& other) {
    if (other.weight == 0) return;
    const long double share = other.weight / (weight + other.weight);
    const long double offset = other.mean - mean;
    squares += other.squares + offset * offset * weight * share;
    mean += offset * share;
    weight += other.weight;
  }
};

/// Turns a sheet's values into coordinates.
template <Scalar T>
class Encoder {
 public:
  /// `slots` has each feature's column of the sheet, rising.
  Encoder(std::string_view file, std::span<const Index> slots, std::span<const Index> left_out,
          int threads)
      : file_(file), slots_(slots), left_out_(left_out), threads_(threads) {}

  /// Sets the weighted mean and standard deviation of each number. A constant keeps the scale 1.
  void standardize(Features& features, const Matrix<T>& values, std::span<const T> weights) const {
    const Index count = std::ssize(features);
    std::vector<Moments> parts(detail::divide_up(values.rows(), block_rows) * count);
    for_each_block(values, [&](detail::Range block) {
      std::vector<WeightedRow> rows;
      for_each_kept(block, left_out_, [&](Index row, Index place) {
        const T weight = weights.empty() ? 1 : weights[place];
        if (weight > 0) rows.push_back({values.data() + row * values.cols(), weight});
      });
      for (Index i = 0; i < count && !rows.empty(); ++i) {
        if (!features[i].is_number()) continue;
        parts[block.first / block_rows * count + i] = moments(rows, slots_[i]);
      }
    });
    for (Index part = count; part < std::ssize(parts); ++part) parts[part % count].add(parts[part]);
    for (Index i = 0; i < count; ++i) {
      if (!features[i].is_number()) continue;
      const auto deviation = static_cast<double>(std::sqrt(parts[i].squares / parts[i].weight));
      features[i].mean = static_cast<double>(parts[i].mean);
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
      detail::prefer_huge_pages(wide.data(), wide.size() * sizeof(T));
      for_each_kept_row(values, [&](Index row, Index place) {
        write(features, row, &values(row, 0), &wide(place, 0));
      });
      values = std::move(wide);
      return values;
    }
    if (slots_.back() + 1 != width || !std::all_of(features.begin(), features.end(), is_as_read)) {
      // Within a row, the writes never overtake the reads.
      for_each_kept_row(values, [&](Index row, Index /*place*/) {
        write(features, row, &values(row, 0), &values(row, 0));
      });
    }
    const Index first_moved = left_out_.empty() ? values.rows() : left_out_.front();
    for_each_kept({first_moved, values.rows()}, left_out_, [&](Index row, Index place) {
      std::copy_n(&values(row, 0), width, &values(place, 0));
    });
    return {values.data(), rows, width, values.cols()};
  }

 private:
  /// Fixed, so that the sums do not depend on the threads.
  static constexpr Index block_rows = 1024;

  struct WeightedRow {
    const T* values;
    T weight;
  };

  /// Offsets from a first value keep the digits of a small spread far from 0.
  static Moments moments(std::span<const WeightedRow> rows, Index slot) {
    const long double first = rows[0].values[slot];
    long double total = 0;
    long double sum = 0;
    for (const auto& [values, weight] : rows) {
      total += weight;
      sum += weight * (values[slot] - first);
    }
    const long double mean = first + sum / total;
    long double squares = 0;
    for (const auto& [values, weight] : rows) {
      squares += weight * (values[slot] - mean) * (values[slot] - mean);
    }
    return {total, mean, squares};
  }

  void for_each_block(const Matrix<T>& values,
                      detail::FunctionRef<void(detail::Range)> visit) const {
    const int threads = detail::thread_count(threads_, static_cast<double>(values.size()));
    read_parts(detail::divide_up(values.rows(), block_rows), threads, [&](Index block, int) {
      visit({block * block_rows, std::min<Index>((block + 1) * block_rows, values.rows())});
    });
  }

  template <class Visitor>
  void for_each_kept_row(const Matrix<T>& values, const Visitor& visit) const {
    for_each_block(values, [&](detail::Range block) { for_each_kept(block, left_out_, visit); });
  }

  void write(const Features& features, Index row, const T* from, T* to) const {
    for (std::size_t i = 0; i < features.size(); ++i) {
      const Feature& feature = features[i];
      const T value = from[slots_[i]];
      if (feature.is_number()) {
        *to = static_cast<T>((value - feature.mean) / feature.scale);
        if (std::isinf(*to++)) {
          fail(file_, ", row ", row + 1, ", column ", cited(feature.name), ": ", value,
               " is out of range once it is scaled");
        }
      } else {
        std::fill_n(to, feature.width(), 0);
        to[static_cast<Index>(value)] = 1;
        to += feature.width();
      }
    }
  }

  std::string_view file_;
  std::span<const Index> slots_;
  std::span<const Index> left_out_;
  int threads_;
};

}  // namespace covey::cli
