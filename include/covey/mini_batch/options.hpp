#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"
#include "covey/kmeans/options.hpp"

namespace covey {

/// Which of the rows that a centroid has won it is the mean of.
enum class Averaging {
  /// Mostly the later ones. The sums fade, so rows won while the centroids were poor drop out.
  moving,
  /// All of them alike: Sculley's step of 1 / count.
  cumulative,
};

struct MiniBatchOptions {
  /// How many clusters. For `fit`, from 1 to the number of rows.
  Index clusters = 0;
  /// The rows in each batch that `fit` draws; 0 for four times `clusters`, and at least 1,024.
  Index batch_size = 0;
  /// How many batches `fit` draws. With 0, enough for 1,000 rows a cluster, but no more than five
  /// passes over the rows and no fewer than 32 batches.
  Index batches = 0;
  Averaging averaging = Averaging::moving;
  /// Fixes every random draw, and so the bits of the result.
  std::uint64_t seed = 0;
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
  /// Called by `fit` after each batch, with the batches done and planned. Returning false ends it.
  std::function<bool(Index, Index)> on_progress = nullptr;
  /// Euclidean, or cosine for centroids of unit length.
  Metric metric = {};
};

namespace detail {

inline void check(const MiniBatchOptions& options) {
  require(options.metric != Metric::manhattan(),
          "metric is manhattan, but a mini-batch fit keeps means, not medians");
  check(KMeansOptions{
      .clusters = options.clusters, .threads = options.threads, .metric = options.metric});
  constexpr Index most = std::numeric_limits<int>::max();
  require(options.batch_size >= 0 && options.batch_size <= most, "batch_size is ",
          options.batch_size, "; it must be from 1 to ", most, ", or 0 for automatic");
  require(options.batches >= 0 && options.batches <= most, "batches is ", options.batches,
          "; it must be from 1 to ", most, ", or 0 for automatic");
  require(options.averaging == Averaging::moving || options.averaging == Averaging::cumulative,
          "averaging is ", static_cast<int>(options.averaging), ", which names no rule");
}

/// The batches that a fit draws.
struct BatchPlan {
  Index size;
  Index count;

  /// `pass` is the number of draws in one pass over the data.
  BatchPlan(const MiniBatchOptions& options, Index pass)
      : size(options.batch_size > 0 ? options.batch_size
                                    : std::max<Index>(1024, 4 * options.clusters)),
        count(options.batches) {
    size = std::min(size, pass);
    const Index draws = std::min(1000 * options.clusters, 5 * pass);
    if (count == 0) count = std::max<Index>(32, divide_up(draws, size));
  }
};

}  // namespace detail
}  // namespace covey
