#pragma once

#include <span>

#include "covey/backend/concept.hpp"
#include "covey/core/metric.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/directions.hpp"
#include "covey/simd/manhattan_kernels.hpp"

namespace covey::detail {

/// A dataset whose `distance` orders centroids as the metric does.
template <Scalar T>
[[gnu::noinline]] Dataset<T> measured_by(Metric metric, const char* name, const Source<T>& points,
                                         std::span<const T> weights, const simd::Kernels& kernels,
                                         int threads) {
  if (metric == Metric::cosine()) return directions_of(name, points, weights, kernels, threads);
  Dataset<T> data(name, points, weights, kernels, threads);
  if (metric == Metric::manhattan())
    data.measure_by(metric, simd::manhattan_kernels_for<T>(kernels).rows);
  return data;
}

/// The points as a back end needs them, to label by so many clusters on at most so many threads.
template <Scalar T, class Backend>
Dataset<T> dataset_for(const Backend& backend, const Source<T>& points, std::span<const T> weights,
                       Index clusters, int threads, Metric metric = {}) {
  Dataset<T> data =
      measured_by(metric, "points", points, weights, BackendTraits<Backend>::kernels(backend),
                  assignment_threads(threads, points, clusters));
  if constexpr (!BackendTraits<Backend>::streams) data.hold_points();
  return data;
}

inline void check_clusters(Index clusters, Index rows) {
  require(clusters <= rows, "clusters is ", clusters, "; it must be from 1 to the number of rows, ",
          rows);
}

/// Refuses points, called `name`, that cannot be compared with the centroids.
inline void check_columns(const char* name, Index cols, Index centroid_cols) {
  require(cols == centroid_cols, name, " has ", cols, " columns, but the centroids have ",
          centroid_cols);
}

/// As `dataset_for`, if the points are fit to be the whole input of a fit.
template <Scalar T, class Backend>
Dataset<T> checked_points(const Backend& backend, const Source<T>& points,
                          std::span<const T> weights, Index clusters, int threads,
                          Metric metric = {}) {
  Dataset<T> data = dataset_for(backend, points, weights, clusters, threads, metric);
  check_clusters(clusters, data.rows());
  data.require_resolvable();
  return data;
}

/// The caller's centroids as the metric has them: under cosine, their directions.
template <Scalar T>
struct GivenCentroids {
  Matrix<T> values;
  double reach = 0;  ///< the largest magnitude among them

  GivenCentroids() = default;

  GivenCentroids(const char* name, Points<T> given, Metric metric, const simd::Kernels& kernels) {
    const Dataset<T> data = measured_by<T>(metric, name, given, {}, kernels, 1);
    values.resize(data.rows(), data.cols());
    data.source().read(0, data.rows(), values.data());
    reach = data.magnitudes().largest;
  }

  [[nodiscard]] bool is_given() const { return values.size() > 0; }
};

/// Refuses a start that does not have a row for each cluster, and the points' columns.
template <Scalar T>
void check_start_shape(Points<T> start, Index clusters, Index cols) {
  require(start.rows() == clusters, "start has ", start.rows(), " rows, but clusters is ",
          clusters);
  require(start.cols() == cols, "start has ", start.cols(), " columns, but points has ", cols);
}

}  // namespace covey::detail
