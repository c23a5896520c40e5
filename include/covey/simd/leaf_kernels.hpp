#pragma once

// The leaf kernels have a table of their own, so that only programs that use them compile them.

#include "covey/simd/dispatch.hpp"
#include "covey/simd/leaf_types.hpp"

namespace covey::simd::baseline::leaves {
#include "covey/simd/leaves.inl"
}  // namespace covey::simd::baseline::leaves

#ifdef __x86_64__

COVEY_BEGIN_AVX2
namespace covey::simd::avx2::leaves {
#include "covey/simd/leaves.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx2::leaves
COVEY_END_TARGET

COVEY_BEGIN_AVX512
namespace covey::simd::avx512::leaves {
#include "covey/simd/leaves.inl"  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx512::leaves
COVEY_END_TARGET

#endif

namespace covey::simd {

/// The leaf kernels for the instruction set of `kernels`; for any other table, the baseline's.
inline const LeafKernels& leaf_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), leaves::kernels);
}

}  // namespace covey::simd
