#pragma once

#include "covey/simd/dispatch.hpp"

namespace covey::simd::baseline {
#include "covey/simd/directions.inl"
}  // namespace covey::simd::baseline

#ifdef __x86_64__

COVEY_BEGIN_AVX2
namespace covey::simd::avx2 {
#include "covey/simd/directions.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx2
COVEY_END_TARGET

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {
#include "covey/simd/directions.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx512
COVEY_END_TARGET

#endif

namespace covey::simd {

/// Multiplies a row by a factor in double, perhaps in place. The bits are the same on every
/// instruction set.
template <class T>
using ScaleRow = void (*)(const T* row, Index dims, double factor, T* to);

/// The kernel of the instruction set that `kernels` has; the baseline's for any other table.
template <class T>
ScaleRow<T> scale_row_for([[maybe_unused]] const RowKernels<T>& kernels) {
#ifdef __x86_64__
  if (&kernels == &avx512::row_kernels<T>) return avx512::scale_row<T>;
  if (&kernels == &avx2::row_kernels<T>) return avx2::scale_row<T>;
#endif
  return baseline::scale_row<T>;
}

}  // namespace covey::simd
