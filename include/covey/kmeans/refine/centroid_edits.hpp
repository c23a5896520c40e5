#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "covey/core/buffer.hpp"
#include "covey/core/points.hpp"
#include "covey/core/rounded.hpp"

// These stay out of line, as every program that fits k-means compiles their callers.

namespace covey::detail {

/// Makes `to` a copy of the first `count` rows of `from`, which may be the same matrix. Rows beyond
/// its last are uninitialised.
template <Scalar T>
[[gnu::noinline]] void copy_rows(const Matrix<T>& from, Index count, Matrix<T>& to) {
  Matrix<T> copy(count, from.cols());
  std::copy_n(from.data(), std::min(from.size(), copy.size()), copy.data());
  to = std::move(copy);
}

[[gnu::noinline]] inline Buffer<double> copy_of(std::span<const double> values) {
  Buffer<double> copy(std::ssize(values));
  std::copy(values.begin(), values.end(), copy.data());
  return copy;
}

/// Writes the point that is the fraction `step` of the way from `from` to `to`.
template <Scalar T>
[[gnu::noinline]] void interpolate(const T* from, const T* to, double step, Index dims, T* point) {
  for (Index col = 0; col < dims; ++col) {
    const double start = from[col];
    point[col] = static_cast<T>(start + rounded(step * (to[col] - start)));
  }
}

}  // namespace covey::detail
