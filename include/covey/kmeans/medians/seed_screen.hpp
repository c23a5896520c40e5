#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "covey/backend/problem.hpp"
#include "covey/kmeans/medians/screen.hpp"
#include "covey/kmeans/seeding/seed_screen.hpp"

namespace covey::detail {

/// The seed screen for the L1 distance. All trials share one tile, and so one pass. A row is passed
/// over if every trial is at least twice as far from its centre as it is.
template <Scalar T>
class ManhattanSeedScreen final : public SeedScreen {
 public:
  [[gnu::cold]] explicit ManhattanSeedScreen(const Problem<T>& problem)
      : data_(problem.data()),
        screen_(data_, problem.frame(), most_trials),
        may_overflow_(4 * data_.magnitudes().largest * static_cast<double>(data_.cols()) >
                      std::numeric_limits<T>::max()),
        centres_(problem.clusters() * data_.cols()),
        gaps_(problem.clusters()),
        nearest_(data_.rows()),
        owners_(data_.rows()),
        closer_(data_.rows(), 1) {}

  void score(std::span<const Index> trials, std::span<GainBounds> gains) override {
    trials_ = std::ssize(trials);
    for (Index trial = 0; trial < trials_; ++trial)
      screen_.place(trial, data_.read(trials[trial]).data);
    find_gaps();
    Buffer<GainBounds> sums(data_.threads() * most_trials, {});
    parallel_blocks(data_.rows(), block_rows, data_.threads(), [&](Range range, int worker) {
      score_block(range, &sums[worker * most_trials]);
    });
    for (Index i = 0; i < sums.size(); ++i) {
      if (i % most_trials >= trials_) continue;
      gains[i % most_trials].low += may_overflow_ ? 0 : sums[i].low;
      gains[i % most_trials].high += sums[i].high;
    }
  }

  void visit_closer(Index trial, CloserRows visit) override { visit_rows(trial, visit, false); }

  void accept(Index trial, Index row, CloserRows visit) override {
    visit_rows(trial, visit, true);
    data_.source().read(row, 1, &centres_[centre_count_++ * data_.cols()]);
  }

 private:
  static constexpr Index block_rows = 512;

  void find_gaps() {
    float bounds[simd::batch_rows * most_trials];
    simd::ManhattanBatch<T> batch(bounds);
    for (Index first = 0; first < centre_count_; first += simd::batch_rows) {
      const Index count = std::min(simd::batch_rows, centre_count_ - first);
      for (Index i = 0; i < count; ++i) batch.rows[i] = &centres_[(first + i) * data_.cols()];
      screen_.measure({0, most_trials}, batch, count);
      std::copy_n(batch.least, count, &gaps_[first]);
    }
  }

  void score_block(Range range, GainBounds* gains) {
    Index open[block_rows];
    Index open_count = 0;
    for (Index row = range.first; row < range.last; ++row) {
      closer_[row] = 0;
      open[open_count] = row;
      open_count += gaps_[owners_[row]] < 2 * nearest_[row] ? 1 : 0;
    }
    if (open_count == 0) return;

    const HeldRows<T> rows = data_.read(range);
    const auto point = [&](Index i) { return rows.data + (open[i] - range.first) * rows.stride; };
    float bounds[simd::batch_rows * most_trials];
    simd::ManhattanBatch<T> batch(bounds);
    for (Index first = 0; first < open_count; first += simd::batch_rows) {
      const Index count = std::min(simd::batch_rows, open_count - first);
      for (Index i = 0; i < count; ++i) batch.rows[i] = point(first + i);
      screen_.measure({0, most_trials}, batch, count);
      for (Index i = 0; i < count; ++i) {
        if (batch.least[i] < nearest_[open[first + i]])
          score_row(open[first + i], bounds + i * most_trials, gains);
      }
    }
  }

  /// `nearest_` is above the exact distance by less than the spread, and by `smallest_length`. What
  /// the spread has to spare also covers the rounding of these sums.
  void score_row(Index row, const float* bounds, GainBounds* gains) {
    const double weight = data_.weight(row) / data_.weight_magnitudes().largest;
    const double spread = screen_.spread();
    const double most = nearest_[row];
    const double least = (most - 3 * simd::smallest_length) / spread;
    unsigned closer = 0;
    for (Index trial = 0; trial < trials_; ++trial) {
      closer |= (bounds[trial] < most ? 1U : 0U) << trial;
      gains[trial].high += weight * std::max(0.0, most - bounds[trial]);
      gains[trial].low += weight * std::max(0.0, least - bounds[trial] * spread);
    }
    closer_[row] = static_cast<std::uint16_t>(closer);
  }

  void visit_rows(Index trial, CloserRows visit, bool accepts) {
    parallel_blocks(data_.rows(), block_rows, data_.threads(), [&](Range range, int worker) {
      Index rows[block_rows];
      double distances[block_rows];
      std::size_t count = 0;
      for (Index row = range.first; row < range.last; ++row) {
        rows[count] = row;
        count += closer_[row] >> trial & 1U;
      }
      visit({rows, count}, distances, worker);
      for (std::size_t i = 0; accepts && i < count; ++i) {
        // A centre that is nearer by less than a float can show leaves the old bound true.
        const float bound = screen_.above(distances[i]);
        if (centre_count_ > 0 && bound >= nearest_[rows[i]]) continue;
        nearest_[rows[i]] = bound;
        owners_[rows[i]] = centre_count_;
      }
    });
  }

  const Dataset<T>& data_;
  ManhattanScreen<T> screen_;
  bool may_overflow_;
  Index trials_ = 0;
  Label centre_count_ = 0;
  Buffer<T> centres_;
  Buffer<float> gaps_;     // below each centre's distance to any trial
  Buffer<float> nearest_;  // above each row's distance to its owner, which is a nearest centre
  Buffer<Label> owners_;
  Buffer<std::uint16_t> closer_;  // a bit for each trial that may be nearer; at first, for trial 0
};

template <Scalar T>
std::unique_ptr<SeedScreen> manhattan_seed_screen(Problem<T>& problem) {
  return std::make_unique<ManhattanSeedScreen<T>>(problem);
}

}  // namespace covey::detail
