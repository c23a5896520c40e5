#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/kmeans/clustering.hpp"
#include "covey/kmeans/convergence.hpp"
#include "covey/kmeans/label_distances.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/kmeans/refill.hpp"

namespace covey::detail {

/// Any `Step`.
template <Scalar T>
using StepRef = FunctionRef<StepReport(const Matrix<T>&, Partition<T>&)>;

/// Whether the last assignment took all the weight from a cluster, which then awaits a refill.
template <Scalar T>
bool has_emptied_cluster(const Dataset<T>& data, const Partition<T>& partition) {
  std::vector<char> in_use(partition.weights().size());
  for (Index row = 0; row < data.rows(); ++row) {
    if (data.weight(row) > 0) in_use[partition.labels()[row]] = 1;
  }
  for (std::size_t cluster = 0; cluster < in_use.size(); ++cluster) {
    if (in_use[cluster] == 0 && partition.weights()[cluster] > 0) return true;
  }
  return false;
}

/// One run of batch k-means from a start. Every algorithm and back end is a step under this loop.
template <Scalar T>
Clustering<T> run_kmeans(const Dataset<T>& data, StepRef<T> step, Matrix<T> start,
                         const KMeansOptions& options, int restart) {
  Clustering<T> fit;
  fit.centroids = std::move(start);
  Partition<T> partition(data, options.clusters);
  Convergence<T> convergence(data, options);

  std::optional<double> known_sse;
  const auto sse = [&] {
    if (!known_sse) known_sse = sum_of_squares(data, partition.labels(), fit.centroids);
    return *known_sse;
  };
  const auto assign = [&] {
    const StepReport report = step(fit.centroids, partition);
    fit.algorithm = report.algorithm;
    fit.distance_count += report.distance_count;
    known_sse.reset();
  };
  const auto iterate = [&]() -> std::optional<Stop> {
    if (fit.iterations == options.max_iterations) return Stop::iteration_limit;
    ++fit.iterations;
    convergence.before_update(fit.centroids);
    partition.take_means(fit.centroids);
    const bool refilled =
        refill_empty_clusters(data, partition.labels(), partition.weights(), fit.centroids);
    convergence.after_update(fit.centroids, partition);
    assign();

    if (options.on_progress && !options.on_progress({restart, fit.iterations, sse})) {
      return Stop::cancelled;
    }
    if (!partition.has_moves()) return Stop::converged;
    if (!refilled && convergence.is_met(sse) && !has_emptied_cluster(data, partition)) {
      return Stop::tolerance;
    }
    return std::nullopt;
  };

  assign();
  std::optional<Stop> stop;
  while (!stop) stop = iterate();

  fit.stop = *stop;
  fit.sse = sse();
  fit.labels = std::move(partition).labels();
  fit.sizes.resize(options.clusters);
  for (const Label label : fit.labels) ++fit.sizes[label];
  return fit;
}

}  // namespace covey::detail
