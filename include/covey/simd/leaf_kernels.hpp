#pragma once

// The leaf kernels have a table of their own, so that only programs that use them compile them.

#include "covey/simd/dispatch.hpp"
#include "covey/simd/leaf_types.hpp"

#define COVEY_KERNELS "covey/simd/leaves.inl"
#include "covey/simd/each_set.inl"

namespace covey::simd {

/// The leaf kernels for the instruction set of `kernels`; for any other table, the baseline's.
inline const LeafKernels& leaf_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), leaves::kernels);
}

}  // namespace covey::simd
