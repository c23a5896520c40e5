#pragma once

// The kernels of narrow input and of the methods that move centroids a little at a time.

#include <cstdint>

#include "covey/core/index.hpp"

namespace covey::simd {

/// How a narrow value is stored. Float holds each of them exactly.
enum class Narrow { uint8, int8, half, bfloat16 };

/// Converts `count` values, which may have any alignment.
template <class T>
using Widen = void (*)(const void* from, Index count, T* to);

/// Moves `precise` the fraction `step` of the way to `target`, and rounds it into `centroid`. The
/// bits are the same on every instruction set.
template <class Target, class T>
using Approach = void (*)(const Target* target, double step, Index dims, double* precise,
                          T* centroid);

}  // namespace covey::simd
