#pragma once

#include <cstdint>
#include <functional>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"
#include "covey/kmeans/options.hpp"

namespace covey {

/// What a step size may depend on. Both counts include the point in hand, so they start at 1.
struct VQTime {
  Index steps;  ///< the points seen
  Index wins;   ///< those of them that were nearest to the centroid that is about to move
};

/// Gives the fraction of the way, from 0 to 1, that a centroid moves towards a point.
using StepSequence = std::function<double(VQTime)>;

/// The default step. A centroid is then the mean of its start and its points, with the i-th of them
/// weighted by i squared or so. Early points, won while the centroids were poor, fade; with
/// MacQueen's 1 / wins they never do.
constexpr double fading_step(VQTime time) { return 3 / static_cast<double>(time.wins + 3); }

struct OnlineVQOptions {
  /// How many centroids.
  Index clusters = 0;
  /// How many times `fit` goes through the rows.
  int epochs = 5;
  /// Empty for `fading_step`.
  StepSequence step = nullptr;
  /// Whether `fit` takes the rows in a new random order in each epoch, or in their own.
  bool shuffle = true;
  /// Fixes every random draw, and so the bits of the result.
  std::uint64_t seed = 0;
  /// How `fit` chooses the first centroids.
  Seeding seeding = Seeding::kmeans_plus_plus;
  /// The most threads for seeding and for the final labels; 0 for OpenMP's default.
  int threads = 0;
};

namespace detail {

/// Options for the batch fit that seeds, or that labels the rows, without iterating.
inline KMeansOptions labelling_options(const OnlineVQOptions& options) {
  return {.clusters = options.clusters,
          .max_iterations = 0,
          .seed = options.seed,
          .seeding = options.seeding,
          .threads = options.threads};
}

inline void check(const OnlineVQOptions& options) {
  check(labelling_options(options));
  require(options.epochs >= 0, "epochs is ", options.epochs, "; it must be 0 or more");
}

}  // namespace detail
}  // namespace covey
