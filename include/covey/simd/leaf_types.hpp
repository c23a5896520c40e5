#pragma once

// The leaf screen: the points of one kd-tree leaf against a box, or against those of another leaf.

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/list_types.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::simd {

/// Some of a leaf's points, one bit for each.
using LeafMask = std::uint64_t;

/// The most points in a leaf.
inline constexpr Index leaf_capacity = 64;

/// For each query, the squared distances that stand for its radius in a screen.
struct LeafLimits {
  float maybe[leaf_capacity];   ///< a point that measures more is outside the radius
  float surely[leaf_capacity];  ///< a point that measures no more is inside it
};

/// For each query, what a screen found among the targets.
struct LeafHits {
  alignas(64) float measured[leaf_capacity][leaf_capacity];
  LeafMask maybe[leaf_capacity];
  LeafMask surely[leaf_capacity];
};

/// The screens measure the `chosen` queries, and return those that may have a target in range.
struct LeafKernels {
  /// The chosen queries whose squared gap to the box is at most their limit.
  LeafMask (*near_box)(const Columns& queries, LeafMask chosen, const float* limits, Box box);

  /// Has the error of the list screen.
  LeafMask (*screen_columns)(const Columns& queries, LeafMask chosen, const LeafLimits& limits,
                             const Columns& targets, LeafHits& hits);

  /// Has the error of the tile screen. The targets start at a whole tile.
  LeafMask (*screen_tiles)(const QuantizedRows& queries, LeafMask chosen, const LeafLimits& limits,
                           const Tiles& targets, LeafHits& hits);

  /// Which of a leaf's `count` values equal `value`.
  LeafMask (*equal_to)(const std::int32_t* values, Index count, std::int32_t value);

  /// A limit that takes in the `rank` least of `count` values, and beyond them only ties and
  /// negative ones. Reads whole vectors.
  float (*cut_at_rank)(const float* values, Index count, Index rank);

  /// For each of `count` targets, the `rank`-th least that the first `count` queries measured to
  /// it. Writes whole vectors.
  void (*cut_targets)(const LeafHits& hits, Index count, Index rank, float* cuts);
};

}  // namespace covey::simd
