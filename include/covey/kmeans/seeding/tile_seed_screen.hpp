#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/backend/tiles/tile_set.hpp"
#include "covey/kmeans/seeding/seed_screen.hpp"

namespace covey::detail {

/// The seed screen for many dimensions. All trials share one tile, so one pass scores them all, and
/// it skips the rows that the triangle inequality rules out (Raff, 2021).
template <Scalar T>
class TileSeedScreen final : public SeedScreen {
 public:
  TileSeedScreen(Problem<T>& problem, Index trial_count)
      : data_(problem.data()),
        frame_(problem.frame()),
        blocks_(problem.quantized()),
        trial_points_(trial_count, data_.cols()),
        tile_(trial_count, data_.cols(), 1),
        nearest_(data_.rows()),
        owners_(data_.rows(), noise),
        weights_(std::ssize(data_.weights())),
        listed_(data_.rows()),
        closer_(data_.rows()),
        listed_counts_(divide_up(data_.rows(), blocks_.block_rows())) {
    for (Index row = 0; row < weights_.size(); ++row) weights_[row] = screen_weight(data_, row);
  }

  void score(std::span<const Index> trials, std::span<GainBounds> gains) override {
    data_.source().gather(trials, trial_points_.data());
    tile_.load(trial_points_, frame_, data_.kernels(), 1);
    measure_safe_distances();

    PerWorker<std::array<GainBounds, most_trials>> sums(data_.threads());
    blocks_.for_each([&](Range range, int worker) {
      const simd::RowList list = list_unsafe_rows(range);
      if (list.count == 0) return;
      simd::TrialGains found;
      data_.kernels().tiles.score_trials(
          blocks_.rows(range, worker, list), list, tile_.group(0), &nearest_[range.first],
          weights_.size() > 0 ? &weights_[range.first] : nullptr, found, &closer_[range.first]);
      for (Index i = 0; i < most_trials; ++i) sums[worker][i].add(found.low[i], found.high[i]);
    });
    sums.for_each([&](const auto& sum) {
      for (std::size_t i = 0; i < gains.size(); ++i) {
        gains[i] = {gains[i].low + sum[i].low, gains[i].high + sum[i].high};
      }
    });
  }

  void visit_closer(Index trial, CloserRows visit) override {
    visit_rows(trial, visit, [](Index, double) {});
  }

  void accept(Index trial, Index row, CloserRows visit) override {
    const auto centre = static_cast<Label>(centres_.size());
    visit_rows(trial, visit, [&](Index closer, double distance) {
      // Where float cannot tell the old distance from the new, either centre serves as the owner.
      const float squared = frame_.squared_length(distance);
      if (owners_[closer] != noise && squared >= nearest_[closer]) return;
      nearest_[closer] = squared;
      owners_[closer] = centre;
    });
    centres_.push_back(row);
  }

 private:
  /// A row is safe from all trials if it is within half way from its centre to the nearest of them.
  void measure_safe_distances() {
    const Index centres = std::ssize(centres_);
    // With few rows for each centre, this would cost more than it saves.
    const bool pays = 16 * centres * trial_points_.rows() < data_.rows();
    safe_.assign(pays ? centres : 0, 0);
    parallel_blocks(std::ssize(safe_), divide_up(8192, data_.cols()), data_.threads(),
                    [&](Range range, int) {
                      for (Index centre = range.first; centre < range.last; ++centre) {
                        safe_[centre] = safe_distance(data_.read(centres_[centre]).data);
                      }
                    });
  }

  float safe_distance(const T* centre) const {
    double least = std::numeric_limits<double>::infinity();
    for (Index trial = 0; trial < trial_points_.rows(); ++trial) {
      least = std::min(least, data_.distance(centre, &trial_points_(trial, 0)));
    }
    return frame_.squared_length(least) * (0.25F - 0x1p-20F) -
           simd::smallest_length * simd::smallest_length;
  }

  simd::RowList list_unsafe_rows(Range range) {
    std::int32_t* rows = &listed_[range.first];
    const float* nearest = &nearest_[range.first];
    const Label* owners = &owners_[range.first];
    Index count = 0;
    for (std::int32_t row = 0; row < range.size(); ++row) {
      rows[count] = row;
      count += safe_.empty() || nearest[row] > safe_[owners[row]] ? 1 : 0;
    }
    listed_counts_[range.first / blocks_.block_rows()] = count;
    return {rows, count};
  }

  template <class Record>
  void visit_rows(Index trial, CloserRows visit, const Record& record) {
    blocks_.for_each([&](Range range, int worker) {
      Index rows[max_block_rows];
      double distances[max_block_rows];
      std::size_t count = 0;
      if (centres_.empty()) {
        for (Index row = range.first; row < range.last; ++row) rows[count++] = row;
      }
      const Index listed = listed_counts_[range.first / blocks_.block_rows()];
      for (Index i = range.first; i < range.first + listed; ++i) {
        rows[count] = range.first + listed_[i];
        count += closer_[i] >> trial & 1U;
      }
      visit({rows, count}, distances, worker);
      for (std::size_t i = 0; i < count; ++i) record(rows[i], distances[i]);
    });
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  QuantizedBlocks<T>& blocks_;
  std::vector<Index> centres_;
  Matrix<T> trial_points_;
  TileSet tile_;
  std::vector<float> safe_;  // by centre; like `nearest_`, squared and in the frame
  Buffer<float> nearest_;
  Buffer<Label> owners_;
  Buffer<float> weights_;
  Buffer<std::int32_t> listed_;   // for each block, the rows that were scored
  Buffer<std::uint16_t> closer_;  // for each of those, the trials that may be closer
  std::vector<Index> listed_counts_;
};

}  // namespace covey::detail
