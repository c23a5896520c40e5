#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "covey/backend/gpu/chunks.hpp"
#include "covey/backend/gpu/programs.hpp"
#include "covey/backend/seed_meter.hpp"
#include "covey/core/exact_sum.hpp"

namespace covey::detail::gpu {

/// The passes of k-means++ on a device. It takes no memory until it starts.
template <Scalar T>
class DeviceMeter final : public SeedMeter {
 public:
  static Needs needs(Index clusters, Index dims) {
    return {.fixed = (clusters + most_trials) * dims * Index{sizeof(T)} +
                     (clusters + gain_digits) * most_trials * bytes_of<double> + bytes_of<Index>,
            .kept = bytes_of<Nearest>,
            .scratch = bytes_of<Approach>,
            .widest = bytes_of<Nearest>};
  }

  DeviceMeter(std::shared_ptr<DeviceRows<T>> rows, Index clusters)
      : rows_(std::move(rows)),
        queue_(rows_->queue()),
        dims_(rows_->data().cols()),
        clusters_(clusters) {}

  void start() override {
    count_ = 0;
    if (nearest_) return;
    centres_ = Array<T>(queue_, (clusters_ + most_trials) * dims_);
    gaps_ = Array<double>(queue_, clusters_ * most_trials);
    gains_ = Array<Index>(queue_, most_trials * gain_digits);
    approach_count_ = Array<Index>(queue_, 1);
    approaches_ = Array<Approach>(queue_, rows_->plan().chunk_rows);
    nearest_.emplace(queue_, rows_->plan());
  }

  void accept(Index row, FunctionRef<void(Index, double)> visit) override {
    place({&row, 1}, count_);
    const auto start = [&](const Chunk& chunk) {
      if (count_ > 0) nearest_->restore(chunk.number);
      approach_count_.fill(0);
      queue_.launch(rows_program<T>, "accept_centre", chunk.rows(), chunk.points, chunk.start,
                    chunk.rows(), dims_, (*nearest_)[chunk.number].address(), centres_.address(),
                    count_, gaps_.address(), approaches_.address(), approach_count_.address());
    };
    rows_->for_each(start, [&](const Chunk& chunk) {
      Index count = 0;
      approach_count_.read(&count, 1);
      fetched_.make_room(count);
      approaches_.read(fetched_.data(), count);
      nearest_->save(chunk.number);
      for (const Approach& approach : std::span(fetched_.data(), count)) {
        visit(chunk.range.first + approach.row, approach.squared);
      }
    });
    ++count_;
  }

  void score(std::span<const Index> trials, std::span<double> gains) override {
    const Index count = std::ssize(trials);
    place(trials, clusters_);
    std::vector<ExactSum> sums(count);
    std::vector<Index> digits(count * gain_digits);
    const auto start = [&](const Chunk& chunk) {
      nearest_->restore(chunk.number);
      gains_.fill(0);
      queue_.launch(rows_program<T>, "score_trials", chunk.rows() * count, chunk.points,
                    chunk.start, chunk.rows(), dims_, chunk.weights,
                    (*nearest_)[chunk.number].address(), centres_.address(), clusters_, count,
                    gaps_.address(), gains_.address());
    };
    rows_->for_each(start, [&](const Chunk&) {
      gains_.read(digits.data(), std::ssize(digits));
      // A chunk's 2^20 rows leave each digit below 2^52, so it is exact as a double.
      for (Index i = 0; i < std::ssize(digits); ++i) {
        const auto exponent = static_cast<int>(i % gain_digits * 32 - 1074);
        sums[i / gain_digits].add(std::ldexp(static_cast<double>(digits[i]), exponent));
      }
    });
    for (Index trial = 0; trial < count; ++trial) gains[trial] = sums[trial].value();
  }

 private:
  /// Copies rows into `centres_` from row `first` on, and measures their gaps.
  void place(std::span<const Index> rows, Index first) {
    rows_->data().gather(rows, gathered_);
    centres_.write(gathered_.data(), gathered_.size(), first * dims_);
    queue_.launch(rows_program<T>, "measure_gaps", count_ * gathered_.rows(), centres_.address(),
                  count_, first, Index{gathered_.rows()}, dims_, gaps_.address());
  }

  std::shared_ptr<DeviceRows<T>> rows_;
  Queue& queue_;
  Index dims_;
  Index clusters_;
  Index count_ = 0;   // of centres
  Array<T> centres_;  // and from row `clusters_` on, the trials
  Array<double> gaps_;
  Array<Index> gains_;
  Array<Index> approach_count_;
  Array<Approach> approaches_;
  std::optional<PerChunk<Nearest>> nearest_;
  Matrix<T> gathered_;
  Buffer<Approach> fetched_;
};

}  // namespace covey::detail::gpu
