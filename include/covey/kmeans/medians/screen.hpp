#pragma once

#include <algorithm>
#include <limits>

#include "covey/core/buffer.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/simd/manhattan_kernels.hpp"

namespace covey::detail {

/// Bounds the L1 distances from rows to some points, which it holds in tiles. Bounds are floats in
/// the units of a frame.
///
/// The differences are summed in T, from the caller's own values. All terms have one sign, so the
/// error is relative: `dims` roundings of half an epsilon, as many in the exact distance, and a few
/// more on the way to a float. Only that last step can underflow.
template <Scalar T>
class ManhattanScreen {
 public:
  [[gnu::cold, gnu::noinline]] ManhattanScreen(const Dataset<T>& data, const Frame<T>& frame,
                                               Index points)
      : kernels_(simd::manhattan_kernels_for<T>(data.kernels())),
        dims_(data.cols()),
        scale_(frame.map().scale),
        error_(1 + 2 * static_cast<double>(dims_) * std::numeric_limits<T>::epsilon() + 0x1p-20),
        tiles_(round_up(points, simd::tile_size) * dims_, std::numeric_limits<T>::infinity()) {}

  void place(Index slot, const T* point) {
    T* to = &tiles_[(slot - slot % simd::tile_size) * dims_ + slot % simd::tile_size];
    for (Index col = 0; col < dims_; ++col) to[col * simd::tile_size] = point[col];
  }

  /// Finds lower bounds from the first `count` rows of a batch to the slots of some whole tiles.
  void measure(Range slots, simd::ManhattanBatch<T>& batch, Index count) const {
    for (Index i = count; i < simd::batch_rows; ++i) batch.rows[i] = batch.rows[0];
    const auto scale = static_cast<T>(scale_ / error_);
    kernels_.screen({&tiles_[slots.first * dims_], slots.size(), dims_, scale}, batch);
  }

  [[nodiscard]] const simd::ManhattanKernels<T>& kernels() const { return kernels_; }

  /// Bounds on an exact distance.
  [[nodiscard]] float above(double distance) const {
    return static_cast<float>(distance * scale_) * (1 + 0x1p-20F) + simd::smallest_length;
  }
  [[nodiscard]] float below(double distance) const {
    return static_cast<float>(distance * scale_) * (1 - 0x1p-20F);
  }

  /// An exact distance is at most its lower bound times this, unless a sum in T overflowed.
  [[nodiscard]] double spread() const { return error_ * error_; }

  /// The greatest lower bound of a point that is no further than one with this lower bound. Those
  /// of sums that overflowed are the greatest of all, so it holds for them too.
  [[nodiscard]] float bound_of_rivals(float bound) const {
    return static_cast<float>(bound * spread()) * (1 + 0x1p-20F) + simd::smallest_length;
  }

 private:
  const simd::ManhattanKernels<T>& kernels_;
  Index dims_;
  double scale_;
  double error_;
  Buffer<T> tiles_;
};

}  // namespace covey::detail
