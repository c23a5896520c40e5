#pragma once

// The metrics have a kernel table of their own, so a program that calls none compiles none.

#include "covey/simd/dispatch.hpp"
#include "covey/simd/metric_types.hpp"

#define COVEY_KERNELS "covey/simd/metrics.inl"
#include "covey/simd/each_set.inl"

namespace covey::simd {

/// `set` must be one that `kernels_for` accepts.
template <class T>
const MetricKernels<T>& metric_kernels_for(InstructionSet set) {
  return COVEY_FOR_SET(set, metric_kernels<T>);
}

}  // namespace covey::simd
