#pragma once

#include "covey/simd/dispatch.hpp"
#include "covey/simd/manhattan_types.hpp"

#define COVEY_KERNELS "covey/simd/manhattan.inl"
#include "covey/simd/each_set.inl"

namespace covey::simd {

template <class T>
const ManhattanKernels<T>& manhattan_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), manhattan_kernels<T>);
}

}  // namespace covey::simd
