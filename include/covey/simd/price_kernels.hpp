#pragma once

#include "covey/simd/dispatch.hpp"
#include "covey/simd/price_types.hpp"

namespace covey::simd::baseline {
#include "covey/simd/prices.inl"
}  // namespace covey::simd::baseline

#ifdef __x86_64__

COVEY_BEGIN_AVX2
namespace covey::simd::avx2 {
#include "covey/simd/prices.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx2
COVEY_END_TARGET

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {
#include "covey/simd/prices.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx512
COVEY_END_TARGET

#endif

namespace covey::simd {

/// The kernels of the instruction set that `kernels` has; the baseline's for any other table.
inline const PriceKernels& price_kernels_for([[maybe_unused]] const Kernels& kernels) {
#ifdef __x86_64__
  if (&kernels == &avx512::kernels) return avx512::price_kernels;
  if (&kernels == &avx2::kernels) return avx2::price_kernels;
#endif
  return baseline::price_kernels;
}

}  // namespace covey::simd
