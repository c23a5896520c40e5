#pragma once

// The metrics have a kernel table of their own, so a program that calls none compiles none.

#include "covey/simd/dispatch.hpp"
#include "covey/simd/metric_types.hpp"

namespace covey::simd::baseline {

COVEY_INLINE Doubles double_root(Doubles values) {
#if defined(__x86_64__)
  return _mm_sqrt_pd(values);
#elif defined(__aarch64__)
  return vsqrtq_f64(values);
#else
  return Doubles{__builtin_sqrt(values[0]), __builtin_sqrt(values[1])};
#endif
}

#include "covey/simd/metrics.inl"

}  // namespace covey::simd::baseline

#ifdef __x86_64__

COVEY_BEGIN_AVX2
namespace covey::simd::avx2 {

COVEY_INLINE Doubles double_root(Doubles values) { return _mm256_sqrt_pd(values); }

#include "covey/simd/metrics.inl"  // NOLINT(readability-duplicate-include): another target

}  // namespace covey::simd::avx2
COVEY_END_TARGET

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {

COVEY_INLINE Doubles double_root(Doubles values) { return _mm512_maskz_sqrt_pd(0xff, values); }

#include "covey/simd/metrics.inl"  // NOLINT(readability-duplicate-include): another target

}  // namespace covey::simd::avx512
COVEY_END_TARGET

#endif

namespace covey::simd {

/// `set` must be one that `kernels_for` accepts.
template <class T>
const MetricKernels<T>& metric_kernels_for(InstructionSet set) {
  return COVEY_FOR_SET(set, metric_kernels<T>);
}

}  // namespace covey::simd
