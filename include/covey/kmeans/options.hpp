#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>

#include "covey/backend/algorithm.hpp"
#include "covey/core/index.hpp"
#include "covey/core/metric.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/require.hpp"

namespace covey {

/// How `fit` chooses the first centroids. To give them yourself, call `fit_from`.
enum class Seeding {
  kmeans_plus_plus,  ///< greedy k-means++: the best of 2 + ln k draws for each centroid
  random_rows,       ///< different rows, drawn in proportion to their weights
  first_rows,        ///< the first k rows whose weight is not 0
};

/// What `tolerance` limits. Whatever the rule, a fit stops when no label changes.
enum class StopRule {
  /// The fall in SSE from moving the centroids to their means, over the current SSE.
  gain,
  /// The change of every coordinate of every centroid, over its last value (Wolff).
  centroid_change,
  /// The change of the sum of each cluster's mean distance to its centroid, over that sum
  /// (Butrashvily's loss quality error). It costs a pass over the points in each iteration.
  loss_quality,
};

/// What `on_progress` is told after each iteration.
struct Progress {
  int restart;    ///< from 0
  int iteration;  ///< from 1
  /// Gives the current SSE, at the cost of a pass over the points. Valid only during the callback.
  std::function<double()> sse;
};

struct KMeansOptions {
  /// How many clusters: from 1 to the number of rows.
  Index clusters = 0;
  /// The most iterations of one run. With 0, the rows are only labelled by the first centroids.
  int max_iterations = 300;
  /// A run stops when what `stop_rule` measures is at most this. With 0, only when no label
  /// changes.
  double tolerance = 1e-5;
  StopRule stop_rule = StopRule::gain;
  /// Fixes every random draw, and so the bits of the result.
  std::uint64_t seed = 0;
  /// How many seeded runs to make. The first with the least SSE is returned.
  int restarts = 1;
  Seeding seeding = Seeding::kmeans_plus_plus;
  Algorithm algorithm = Algorithm::automatic;
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
  /// Called on the fitting thread. Returning false ends the fit with the best result so far.
  std::function<bool(const Progress&)> on_progress = nullptr;
  /// If positive and below the number of rows: train on a copy of so many, drawn in proportion to
  /// their weights, and then label all. The centroids are then the means of the sample alone.
  Index sample_size = 0;
  /// Whether to search on from the fit's local optimum. The SSE of the rows trained on never rises.
  bool refine = false;
  /// Euclidean for k-means, cosine for spherical k-means, or Manhattan for k-medians.
  Metric metric = {};
  /// The fewest rows that a cluster may have, whatever their weights; 0 for no limit. With either
  /// limit, the labels are those of least SSE within the limits, and not always the nearest.
  Index min_size = 0;
  /// The most rows that a cluster may have; 0 for no limit.
  Index max_size = 0;
};

namespace detail {

/// Refuses a metric that has no centroids.
inline void check_centroid_metric(Metric metric) {
  require(metric.kind() != Metric::Kind::great_circle,
          "metric is great_circle, which k-means does not have; use cosine on unit vectors");
}

/// Only runs that draw their start differ from each other.
inline int run_count(const KMeansOptions& options, bool has_start) {
  return has_start || options.seeding == Seeding::first_rows ? 1 : options.restarts;
}

inline bool has_size_limits(const KMeansOptions& options) {
  return options.min_size != 0 || options.max_size != 0;
}

/// Refuses the options that do not go together.
inline void check_combination(const KMeansOptions& options) {
  if (options.refine) {
    require(options.metric == Metric::euclidean(), "refine is true and metric is ",
            name(options.metric), "; only Euclidean fits can be refined");
    require(!has_size_limits(options),
            "refine is true, which does not go with min_size or max_size");
    require(options.max_iterations > 0, "refine is true, which needs max_iterations above 0");
  }
  if (has_size_limits(options)) {
    require(options.metric != Metric::manhattan(),
            "metric is manhattan, which does not go with min_size or max_size");
    require(options.sample_size == 0, "sample_size is ", options.sample_size,
            ", which does not go with min_size or max_size");
  }
}

inline void check(const KMeansOptions& options) {
  constexpr Index most_clusters = std::numeric_limits<Label>::max() - 64;
  require(options.clusters >= 1 && options.clusters <= most_clusters, "clusters is ",
          options.clusters, "; it must be from 1 to the number of rows, and at most ",
          most_clusters);
  require(options.max_iterations >= 0, "max_iterations is ", options.max_iterations,
          "; it must be 0 or more");
  require(std::isfinite(options.tolerance) && options.tolerance >= 0, "tolerance is ",
          options.tolerance, "; it must be finite, and 0 or more");
  require(options.restarts >= 1, "restarts is ", options.restarts, "; it must be 1 or more");
  check_choice("stop_rule", options.stop_rule, StopRule::loss_quality);
  check_choice("seeding", options.seeding, Seeding::first_rows);
  check_choice("algorithm", options.algorithm, Algorithm::kd_tree);
  require(options.sample_size == 0 || options.sample_size >= options.clusters, "sample_size is ",
          options.sample_size, "; it must be 0 for all rows, or at least clusters, ",
          options.clusters);
  require(options.min_size >= 0, "min_size is ", options.min_size, "; it must be 0 or more");
  require(options.max_size == 0 || options.max_size >= options.min_size, "max_size is ",
          options.max_size, "; it must be 0 for no limit, or at least min_size, ",
          options.min_size);
  check_threads(options.threads);
  check_centroid_metric(options.metric);
  check_combination(options);
}

}  // namespace detail
}  // namespace covey
