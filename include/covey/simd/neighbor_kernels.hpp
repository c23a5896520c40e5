#pragma once

#include "covey/simd/dispatch.hpp"
#include "covey/simd/neighbor_types.hpp"

#define COVEY_KERNELS "covey/simd/neighbors.inl"
#include "covey/simd/each_set.inl"

namespace covey::simd {

template <class T>
const NeighborKernels<T>& neighbor_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), neighbors::table<T>);
}

}  // namespace covey::simd
