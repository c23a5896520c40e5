#pragma once

#include "covey/backend/tiles/tile_set.hpp"
#include "covey/kmeans/seeding/scan_seed_screen.hpp"

namespace covey::detail {

/// The seed screen for many centres in many dimensions. All trials share one tile.
template <Scalar T>
class TileSeedScreen final : public ScanSeedScreen<T> {
 public:
  TileSeedScreen(Problem<T>& problem, Index trial_count)
      : ScanSeedScreen<T>(problem, trial_count, problem.quantized().block_rows()),
        blocks_(problem.quantized()),
        tile_(trial_count, problem.data().cols(), 1) {}

 private:
  void load(const Matrix<T>& trials) override {
    tile_.load(trials, this->frame(), this->data().kernels(), 1);
  }

  void score_block(Range range, int worker, simd::RowList list, simd::SeededRows rows,
                   simd::TrialGains& gains) override {
    this->data().kernels().tiles.score_trials(blocks_.rows(range, worker, list), list,
                                              tile_.group(0), rows, gains);
  }

  QuantizedBlocks<T>& blocks_;
  TileSet tile_;
};

}  // namespace covey::detail
