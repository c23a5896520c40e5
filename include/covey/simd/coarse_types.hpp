#pragma once

// The coarse screen: the tile screen's rows rounded further, to seven bits, which multiply twice as
// fast. It only gives lower bounds, and the tile screen measures the groups that they leave open.

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::simd {

/// Columns are summed in runs of this many, each of which fits 16-bit sums.
inline constexpr Index coarse_run = 256;
inline constexpr Index most_coarse_dims = 32 * coarse_run;

/// Slots are multiplied this many at a time, at most.
inline constexpr Index coarse_tile_size = 2 * tile_size;

/// Rows as words of four bytes, padded to whole vectors, in a layout that is the kernels' own.
struct CoarseRows {
  std::int32_t* words;
  float* steps;      ///< the length that 1 stands for
  float* residuals;  ///< at least the distance from the int16 row
  float* norms;      ///< of the int16 row
};

/// Room for this many words a row suits every instruction set.
constexpr Index coarse_words(Index dims) { return detail::round_up(dims, 64) / 4; }

/// A block's rows are treated in whole vectors.
struct CoarseKernels {
  void (*coarsen)(QuantizedRows rows, Index count, CoarseRows out);

  /// Stores the first of `rows` in a slot.
  void (*pack_slot)(QuantizedRows rows, Index slot, CoarseRows slots);

  /// Writes each row's lower bound for a group. `leaders` gets a slot of the group with the least
  /// bound so far, as a guess, and in `upper` a value to compare those by.
  void (*bound)(QuantizedRows rows, CoarseRows coarse, Index count, const Tiles& group,
                CoarseRows slots, Leaders leaders, float* lower);
};

}  // namespace covey::simd
