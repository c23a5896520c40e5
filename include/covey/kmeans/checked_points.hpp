#pragma once

#include <span>

#include "covey/backend/concept.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// The points as a back end needs them, to label by so many clusters on at most so many threads.
template <Scalar T, class Backend>
Dataset<T> dataset_for(const Backend& backend, const Source<T>& points, std::span<const T> weights,
                       Index clusters, int threads) {
  Dataset<T> data("points", points, weights, BackendTraits<Backend>::kernels(backend),
                  assignment_threads(threads, points, clusters));
  if constexpr (!BackendTraits<Backend>::streams) data.hold_points();
  return data;
}

/// The same, if the points are fit to be the whole input of a fit.
template <Scalar T, class Backend>
Dataset<T> checked_points(const Backend& backend, const Source<T>& points,
                          std::span<const T> weights, Index clusters, int threads) {
  Dataset<T> data = dataset_for(backend, points, weights, clusters, threads);
  require(clusters <= data.rows(), "clusters is ", clusters,
          "; it must be from 1 to the number of rows, ", data.rows());
  data.require_resolvable();
  return data;
}

}  // namespace covey::detail
