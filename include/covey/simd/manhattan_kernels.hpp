#pragma once

#include "covey/simd/dispatch.hpp"
#include "covey/simd/manhattan_types.hpp"

namespace covey::simd::baseline {
#include "covey/simd/manhattan.inl"
}  // namespace covey::simd::baseline

#ifdef __x86_64__

COVEY_BEGIN_AVX2
namespace covey::simd::avx2 {
#include "covey/simd/manhattan.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx2
COVEY_END_TARGET

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {
#include "covey/simd/manhattan.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx512
COVEY_END_TARGET

#endif

namespace covey::simd {

template <class T>
const ManhattanKernels<T>& manhattan_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), manhattan_kernels<T>);
}

}  // namespace covey::simd
