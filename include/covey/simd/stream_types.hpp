#pragma once

// The kernels of narrow input and of the methods that move centroids a little at a time.

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::simd {

/// How a narrow value is stored. Float holds each of them exactly.
enum class Narrow { uint8, int8, half, bfloat16 };

/// Converts `count` values, which may have any alignment.
template <class T>
using Widen = void (*)(const void* from, Index count, T* to);

/// Rows of bytes, which stand for `((byte ^ flip) - origin[col]) * scale` in a frame.
struct ByteRows {
  const std::uint8_t* data;
  Index dims;  ///< from `least_byte_dims` to `most_byte_dims`
  Index stride;
  std::int16_t flip;
  const std::int16_t* origin;  ///< each from 0 to 255
  float scale;
};

/// A row fills the widest vector, and its norm is within any that `quantize` is asked for.
inline constexpr Index least_byte_dims = 32;
inline constexpr Index most_byte_dims = 16000;

/// The squared norms of a block's centred rows, which spare later passes a look at them.
struct ByteMemory {
  float* squared_norms;  ///< null if they are not kept
  bool is_filled;
};

/// As `RowKernels::quantize`, for the listed rows, each into its own place. They are integers
/// already, so a whole factor scales them with no rounding.
using QuantizeBytes = void (*)(const ByteRows& rows, RowList list, float norm, ByteMemory memory,
                               QuantizedRows out);

/// Moves `precise` the fraction `step` of the way to `target`, and rounds it into `centroid`. The
/// bits are the same on every instruction set.
template <class Target, class T>
using Approach = void (*)(const Target* target, double step, Index dims, double* precise,
                          T* centroid);

}  // namespace covey::simd
