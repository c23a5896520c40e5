#pragma once

#include <algorithm>
#include <span>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/rounded.hpp"
#include "covey/data/dataset.hpp"
#include "covey/simd/metric_types.hpp"

namespace covey::detail {

/// A copy, in double, of some rows times a power of two, laid out for `pair_distances`.
class PanelSet {
 public:
  template <Scalar T>
  PanelSet(const Dataset<T>& data, std::span<const Index> rows, double scale, int threads)
      : padded_(round_up(std::ssize(rows), simd::pair_block_step)), dims_(data.cols()) {
    parallel_blocks(padded_, simd::panel_rows, threads, [&](Range panel, int) {
      for (Index position = panel.first; position < panel.last; ++position) {
        const T* from = data.row(rows[std::min(position, std::ssize(rows) - 1)]);
        double* to = &values_[panel.first * dims_ + position - panel.first];
        double squared_norm = 0;
        for (Index col = 0; col < dims_; ++col) {
          const double value = from[col] * scale;
          to[col * simd::panel_rows] = value;
          squared_norm += rounded(value * value);
        }
        squared_norms_[position] = squared_norm;
      }
    });
  }

  /// The rows, with the copies of the last that make them a multiple of `pair_block_step`.
  [[nodiscard]] Index padded() const { return padded_; }

  [[nodiscard]] simd::Panels block(Range range) const {
    return {&values_[range.first * dims_], &squared_norms_[range.first], range.size(), dims_};
  }

 private:
  Index padded_;
  Index dims_;
  Buffer<double> values_{padded_ * dims_};
  Buffer<double> squared_norms_{padded_};
};

}  // namespace covey::detail
