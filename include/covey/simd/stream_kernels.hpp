#pragma once

// Each of these kernels is chosen alone, so a program compiles only those that it calls.

#include "covey/simd/dispatch.hpp"
#include "covey/simd/stream_types.hpp"

#define COVEY_KERNELS "covey/simd/stream.inl"
#include "covey/simd/each_set.inl"

namespace covey::simd {

/// `set` must be one that `kernels_for` accepts.
template <Narrow Format, class T>
Widen<T> widen_for(InstructionSet set = best_instruction_set()) {
  return COVEY_FOR_SET(set, widen_values<Format, T>);
}

inline QuantizeBytes quantize_bytes_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), quantize_bytes);
}

template <class Target, class T>
Approach<Target, T> approach_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), approach<Target, T>);
}

}  // namespace covey::simd
