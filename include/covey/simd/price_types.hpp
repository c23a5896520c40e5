#pragma once

// The tile screen with a price added for each centroid.

#include <cstdint>

#include "covey/simd/kernels.hpp"

namespace covey::simd {

/// Up to 16 rows, and where their priced costs go.
struct PricedBatch {
  RowList list;
  const float* weights;  ///< one for each listed row
  float* costs;          ///< a run of `stride` for each listed row
  Index stride;
  float* cutoffs;  ///< one for each listed row
};

struct PriceKernels {
  /// Writes `weight * measured + price` for each row and each slot of whole tiles from slot 0, and
  /// a cutoff that `rank` of the row's costs, from 1 to 16, and seldom many more, do not exceed.
  void (*price)(QuantizedRows rows, const PricedBatch& batch, const Tiles& tiles,
                const float* prices, int rank);

  /// Lists the places of the costs that are at most `cutoff`. It reads whole vectors, and may write
  /// one past the end of the list.
  Index (*list_at_most)(const float* costs, Index count, float cutoff, std::int32_t* slots);

  /// The table that must pack the tiles.
  const Kernels* packing;
};

}  // namespace covey::simd
