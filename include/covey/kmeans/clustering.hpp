#pragma once

#include <string_view>
#include <vector>

#include "covey/backend/algorithm.hpp"
#include "covey/core/points.hpp"
#include "covey/kmeans/codebook.hpp"
#include "covey/kmeans/label_on.hpp"

namespace covey {

/// Why a fit ended.
enum class Stop {
  converged,        ///< no label changed
  tolerance,        ///< the stop rule was met
  iteration_limit,  ///< `max_iterations` ran out
  cancelled,        ///< `on_progress` returned false
};

constexpr std::string_view name(Stop stop) {
  constexpr std::string_view names[] = {"converged", "tolerance", "iteration_limit", "cancelled"};
  return names[static_cast<int>(stop)];
}

/// The result of a fit. However it stopped, the labels, sizes and SSE describe these centroids.
template <Scalar T>
struct Clustering {
  Matrix<T> centroids;
  /// Each row's nearest centroid; of equally near ones, the lowest. Under size limits, the
  /// labelling of least SSE that keeps within them.
  Labels labels;
  /// The number of rows with each label, whatever their weights.
  std::vector<Index> sizes;
  /// The weighted sum of the rows' squared distances to their centroids. Under the cosine and
  /// Manhattan metrics, the distances are not squared. It is what the fit lowers.
  double sse = 0;
  int iterations = 0;
  Stop stop = Stop::converged;
  /// The algorithm that made the last assignment.
  Algorithm algorithm = Algorithm::lloyd;
  /// How many distances from a point or a box to a centroid the assignments of this run measured.
  Index distance_count = 0;
  /// How many rows were drawn to train on, if `sample_size` made that fewer than all; else 0.
  Index sample_size = 0;
  /// That of the fit, which `predict` also measures by.
  Metric metric = {};

  /// The nearest centroid of each point. For many small queries, make a `Codebook` once.
  [[nodiscard]] Labels predict(const Source<T>& points, int threads = 0) const {
    return Codebook<T>(centroids, metric, threads).nearest(points);
  }

  /// The same, by a step of `backend`.
  template <BackendFor<T> Backend>
  [[nodiscard]] Labels predict(const Source<T>& points, const Backend& backend,
                               int threads = 0) const {
    return detail::label_on(backend, Points<T>(centroids), metric, points, threads);
  }
};

}  // namespace covey
