#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/kmeans/seeding/seed_screen.hpp"

namespace covey::detail {

/// A seed screen that scores all trials in one pass over the rows, and skips those that the
/// triangle inequality rules out (Raff, 2021). Its kinds differ in how they measure a block.
template <Scalar T>
class ScanSeedScreen : public SeedScreen {
 public:
  void score(std::span<const Index> trials, std::span<GainBounds> gains) final {
    data_.source().gather(trials, trial_points_.data());
    load(trial_points_);
    measure_safe_distances();

    PerWorker<std::array<GainBounds, most_trials>> sums(data_.threads());
    parallel_blocks(data_.rows(), block_rows_, data_.threads(), [&](Range range, int worker) {
      const simd::RowList list = lists_[range.first / block_rows_] = unsafe_rows(range);
      if (list.count == 0) return;
      const float* weights = weights_.size() > 0 ? &weights_[range.first] : nullptr;
      simd::TrialGains found;
      score_block(range, worker, list, {&nearest_[range.first], weights, &closer_[range.first]},
                  found);
      for (std::size_t i = 0; i < trials.size(); ++i) {
        sums[worker][i].add(found.low[i], found.high[i]);
      }
    });
    sums.for_each([&](const auto& sum) {
      for (std::size_t i = 0; i < gains.size(); ++i) {
        gains[i] = {gains[i].low + sum[i].low, gains[i].high + sum[i].high};
      }
    });
  }

  void visit_closer(Index trial, CloserRows visit) final { visit_rows(trial, visit, false); }

  void accept(Index trial, Index row, CloserRows visit) final {
    visit_rows(trial, visit, true);
    centres_.push_back(row);
  }

 protected:
  ScanSeedScreen(const Problem<T>& problem, Index trial_count, Index block_rows)
      : data_(problem.data()),
        frame_(problem.frame()),
        block_rows_(block_rows),
        trial_points_(trial_count, data_.cols()),
        nearest_(data_.rows()),
        owners_(data_.rows()),
        weights_(std::ssize(data_.weights())),
        listed_(data_.rows()),
        closer_(data_.rows()),
        lists_(divide_up(data_.rows(), block_rows)) {
    parallel_blocks(weights_.size(), 16384, data_.threads(), [&](Range range, int) {
      for (Index row = range.first; row < range.last; ++row) {
        weights_[row] = screen_weight(data_, row);
      }
    });
  }

  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] const Frame<T>& frame() const { return frame_; }

 private:
  virtual void load(const Matrix<T>& trials) = 0;
  virtual void score_block(Range range, int worker, simd::RowList list, simd::SeededRows rows,
                           simd::TrialGains& gains) = 0;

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

  /// Where few of the first rows are safe, measuring all is quicker than finding and picking them.
  simd::RowList unsafe_rows(Range range) {
    const Index probed = std::min<Index>(range.size(), 64);
    std::int32_t probes[64];
    if (safe_.empty() ||
        list_unsafe({range.first, range.first + probed}, probes) * (data_.cols() + 32) >
            probed * (data_.cols() + 8)) {
      return simd::first_rows(range.size());
    }
    return {&listed_[range.first], list_unsafe(range, &listed_[range.first])};
  }

  Index list_unsafe(Range range, std::int32_t* rows) const {
    const float* nearest = &nearest_[range.first];
    const Label* owners = &owners_[range.first];
    const float* safe = safe_.data();
    Index count = 0;
    for (std::int32_t row = 0; row < range.size(); ++row) {
      rows[count] = row;
      count += nearest[row] > safe[owners[row]] ? 1 : 0;
    }
    return count;
  }

  void visit_rows(Index trial, CloserRows visit, bool accepts) {
    parallel_blocks(data_.rows(), block_rows_, data_.threads(), [&](Range range, int worker) {
      Index rows[max_block_rows];
      double distances[max_block_rows];
      const std::span<const Index> closer(rows, list_closer(range, trial, rows));
      visit(closer, distances, worker);
      if (accepts) record(closer, distances);
    });
  }

  std::size_t list_closer(Range range, Index trial, Index* rows) const {
    if (centres_.empty()) {
      std::iota(rows, rows + range.size(), range.first);
      return range.size();
    }
    const simd::RowList scored = lists_[range.first / block_rows_];
    const std::uint16_t* closer = &closer_[range.first];
    std::size_t count = 0;
    for (Index i = 0; i < scored.count; ++i) {
      rows[count] = range.first + scored.rows[i];
      count += closer[i] >> trial & 1U;
    }
    return count;
  }

  void record(std::span<const Index> rows, const double* distances) {
    const auto centre = static_cast<Label>(centres_.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // Where float cannot tell the old distance from the new, either centre serves as the owner.
      const float squared = frame_.squared_length(distances[i]);
      if (centre > 0 && squared >= nearest_[rows[i]]) continue;
      nearest_[rows[i]] = squared;
      owners_[rows[i]] = centre;
    }
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  Index block_rows_;
  std::vector<Index> centres_;
  Matrix<T> trial_points_;
  std::vector<float> safe_;  // by centre; like `nearest_`, squared and in the frame
  Buffer<float> nearest_;
  Buffer<Label> owners_;
  Buffer<float> weights_;
  Buffer<std::int32_t> listed_;
  Buffer<std::uint16_t> closer_;
  Buffer<simd::RowList> lists_;  // for each block, the rows that were scored
};

}  // namespace covey::detail
