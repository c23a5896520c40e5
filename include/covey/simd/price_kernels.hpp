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

inline const PriceKernels& price_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), price_kernels);
}

}  // namespace covey::simd
