#pragma once

#include <utility>

#include "covey/backend/concept.hpp"
#include "covey/core/arithmetic.hpp"
#include "covey/kmeans/checked_points.hpp"

namespace covey::detail {

/// The nearest centroid of each point, by one assignment of a back end.
template <Scalar T, BackendFor<T> Backend>
Labels label_on(const Backend& backend, Points<T> centroids, Metric metric, const Source<T>& points,
                int threads) {
  const DefaultArithmetic arithmetic;
  require(metric != Metric::manhattan(), "metric is manhattan, so predict takes no back end");
  if (points.rows() == 0) return {};
  check_columns("points", points.cols(), centroids.cols());
  const Dataset<T> data = dataset_for<T>(backend, points, {}, centroids.rows(), threads, metric);
  const GivenCentroids<T> given("centroids", centroids, metric, data.kernels());
  Problem<T> problem(data, centroids.rows(), Algorithm::automatic, given.reach, 1);
  Partition<T> partition(data.rows());
  backend.bind(problem).assign(given.values, partition);
  return std::move(partition).labels();
}

}  // namespace covey::detail
