#pragma once

#include <optional>
#include <span>
#include <utility>

#include "covey/data/directions.hpp"
#include "covey/kmeans/clustering.hpp"
#include "covey/kmeans/convergence.hpp"
#include "covey/kmeans/local_rows.hpp"
#include "covey/kmeans/options.hpp"

namespace covey::detail {

/// Whether the last assignment took all the weight from a cluster, which then awaits a refill.
inline bool has_emptied_cluster(std::span<const char> in_use, std::span<const double> weights) {
  for (std::size_t cluster = 0; cluster < in_use.size(); ++cluster) {
    if (in_use[cluster] == 0 && weights[cluster] > 0) return true;
  }
  return false;
}

/// Moves the centroids to the centres of their clusters: under cosine, the means' directions.
template <Scalar T, class Rows>
void take_centres(Rows& rows, Matrix<T>& centroids, const KMeansOptions& options) {
  if (options.metric != Metric::cosine()) return rows.take_means(centroids);
  Matrix<T> means = centroids;
  rows.take_means(means);
  Sphere<T>(rows.kernels(), means.cols()).follow(means, centroids, options.threads);
}

/// One run of batch k-means. Every algorithm and back end is a step under this loop, and every way
/// to hold the rows is a `Rows`, with the members of `LocalRows`.
template <Scalar T, class Rows>
Clustering<T> drive(Rows& rows, Matrix<T> start, const KMeansOptions& options, RunState state) {
  Clustering<T> fit;
  fit.centroids = std::move(start);
  fit.metric = options.metric;
  Convergence<T> convergence(rows.kernels(), options, state.last);

  std::optional<double> known_sse;
  const auto sse = [&] {
    if (!known_sse) known_sse = rows.sse(fit.centroids);
    return *known_sse;
  };
  const auto assign = [&] {
    const StepReport report = rows.assign(fit.centroids);
    fit.algorithm = report.algorithm;
    fit.distance_count += report.distance_count;
    known_sse.reset();
  };
  const auto iterate = [&]() -> std::optional<Stop> {
    if (state.iterations >= options.max_iterations) return Stop::iteration_limit;
    ++state.iterations;
    convergence.before_update(fit.centroids);
    take_centres(rows, fit.centroids, options);
    const bool refilled = rows.refill(fit.centroids);
    convergence.after_update(fit.centroids, rows.weights(),
                             [&] { return rows.loss(fit.centroids); });
    assign();

    if (options.on_progress && !options.on_progress({state.restart, state.iterations, sse})) {
      return Stop::cancelled;
    }
    if (!rows.has_moves()) return Stop::converged;
    if (!refilled && convergence.is_met(sse) &&
        !has_emptied_cluster(rows.in_use(), rows.weights())) {
      return Stop::tolerance;
    }
    rows.pass(fit.centroids, state);
    return std::nullopt;
  };

  assign();
  std::optional<Stop> stop;
  while (!stop) stop = iterate();

  fit.iterations = state.iterations;
  fit.stop = *stop;
  fit.sse = sse();
  rows.finish(fit);
  return fit;
}

/// One run from a start, on rows that are all here.
template <Scalar T>
Clustering<T> run_kmeans(const Dataset<T>& data, StepRef<T> step, Matrix<T> start,
                         const KMeansOptions& options, int restart) {
  WholeRows<T> rows(data, step, options.clusters);
  return drive<T, LocalRows<T>>(rows, std::move(start), options, {.restart = restart});
}

/// Makes the runs from `first` up to `last`, and leaves in `best` the earliest with the least SSE.
/// If `first` is not 0, `best` starts as the best of the runs before it.
template <Scalar T>
void keep_best_run(int first, int last, Clustering<T>& best, FunctionRef<Clustering<T>(int)> run) {
  for (int restart = first; restart < last; ++restart) {
    Clustering<T> fit = run(restart);
    const bool cancelled = fit.stop == Stop::cancelled;
    if (restart == 0 || fit.sse < best.sse) best = std::move(fit);
    if (cancelled) {
      best.stop = Stop::cancelled;
      return;
    }
  }
}

}  // namespace covey::detail
