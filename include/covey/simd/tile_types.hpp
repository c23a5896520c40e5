#pragma once

// The tile screen: rows and centroids rounded to int16, and multiplied 16 centroids at a time.

#include <array>
#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/margin.hpp"

namespace covey::simd {

/// Centroids in a tile. A centroid's place among all tiles is its slot.
inline constexpr Index tile_size = 16;

/// Row `i` stands for `steps[i]` times its integers. The step is its size in the `Margin`.
struct QuantizedRows {
  std::int16_t* values;
  float* steps;
  float* squared_norms;
  Index pairs;  ///< of columns; see `pair_count`
};

/// The rows from `first` on.
inline QuantizedRows rows_from(QuantizedRows rows, Index first) {
  return {rows.values + first * 2 * rows.pairs, rows.steps + first, rows.squared_norms + first,
          rows.pairs};
}

/// Rows are padded with zeros to a multiple of four columns.
constexpr Index pair_count(Index dims) { return detail::round_up(dims, 4) / 2; }

/// Quantized centroids: the slots from `first_slot`, where a tile starts, up to `last_slot`.
struct Tiles {
  const std::int16_t* values;
  const float* factors;  ///< -2 times each slot's step
  const float* squared_norms;
  Index first_slot;
  Index last_slot;
  Margin margin;
};

/// Places in a block of rows, in ascending order. A vector can be read at any of them.
struct RowList {
  const std::int32_t* rows;
  Index count;
  bool is_cold = false;  ///< the rows are probably not in the cache
  Index following = 0;   ///< entries after these, whose rows will be wanted next
};

inline constexpr Index max_block_rows = 2048;

/// All of a block's first rows.
inline RowList first_rows(Index count) {
  static constexpr auto numbers = [] {
    std::array<std::int32_t, max_block_rows + 16> all{};
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<std::int32_t>(i);
    return all;
  }();
  return {numbers.data(), count};
}

/// For each row of a block, the slot with the least upper bound so far.
struct Leaders {
  std::int32_t* slots;
  float* upper;      ///< on the distance to that slot
  float* runner_up;  ///< a lower bound on the distance to the others in its group of tiles
};

/// For each group of tiles, a run of `stride` lower bounds: one for each row of a block.
struct LowerBounds {
  float* values;
  Index groups;
  Index stride;
};

/// What k-means++ knows of a block's rows, and learns of those that it lists.
struct SeededRows {
  const float* nearest;   ///< the squared distance to the nearest centre
  const float* weights;   ///< may be null
  std::uint16_t* closer;  ///< in the list's order: a bit for each trial that may be closer
};

/// Bounds on how much each of 16 trial centres would lower a sum of squared distances.
struct TrialGains {
  float low[tile_size];
  float high[tile_size];
};

/// Kernels that write a list may write a vector's length past its end, and those that take a block
/// treat its rows in whole vectors.
struct TileKernels {
  /// Stores a quantized row in its slot of `Tiles::values`, whose layout is the kernels' own.
  void (*pack_slot)(const std::int16_t* row, Index pairs, Index slot, std::int16_t* tiles);

  /// Measures the listed rows against a group of tiles. Writes each row's lower bound for the
  /// whole group, and makes the group's nearest slot the leader if its upper bound is less.
  void (*scan)(QuantizedRows rows, RowList list, const Tiles& group, Leaders leaders, float* lower);

  /// Lists the slots of a group that may be within `upper` of one row.
  Index (*slots_within)(QuantizedRows rows, Index row, const Tiles& group, float upper,
                        std::int32_t* slots);

  /// Measures some rows against whole tiles from slot 0, and writes the results row after row.
  void (*measure_slots)(QuantizedRows rows, Index first, Index count, const Tiles& tiles,
                        float* measured);

  /// Widens a block's bounds by how far each slot, and the furthest in each group, has moved.
  /// Returns how many lower bounds then do not exceed their upper one.
  Index (*loosen)(Index count, const float* slot_drifts, const float* group_drifts, Leaders leaders,
                  LowerBounds lower);

  /// Lists the rows for which some lower bound does not exceed the upper one.
  Index (*open_rows)(Index count, const float* upper, LowerBounds lower, std::int32_t* rows);

  /// Lists the rows for which a group is open, apart from those that it leads.
  Index (*rows_open_to)(Index count, const Tiles& group, Leaders leaders, const float* lower,
                        std::int32_t* rows);

  /// Scores one tile of trial centres against the listed rows.
  void (*score_trials)(QuantizedRows rows, RowList list, const Tiles& trials, SeededRows seeded,
                       TrialGains& gains);
};

}  // namespace covey::simd
