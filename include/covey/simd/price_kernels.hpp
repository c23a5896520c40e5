#pragma once

#include "covey/simd/dispatch.hpp"
#include "covey/simd/price_types.hpp"

#define COVEY_KERNELS "covey/simd/prices.inl"
#include "covey/simd/each_set.inl"

namespace covey::simd {

inline const PriceKernels& price_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), price_kernels);
}

}  // namespace covey::simd
