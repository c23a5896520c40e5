#pragma once

#include <algorithm>
#include <utility>

#include "covey/backend/cpu_step.hpp"
#include "covey/kmeans/medians/step.hpp"
#include "covey/kmeans/queries/centroid_index.hpp"
#include "covey/kmeans/queries/neighbor_search.hpp"

namespace covey::detail {

/// The nearest centroid of each query.
template <Scalar T>
Labels label_queries(const CentroidIndex<T>& index, const Dataset<T>& queries) {
  const Matrix<T>& centroids = index.centroids();
  const bool is_manhattan = queries.metric() == Metric::manhattan();
  const bool lacks_tiles = is_manhattan || index.suits_tree();
  const bool is_small =
      queries.cols() <= 8 || centroids.rows() <= FewStep<T>::most_clusters(queries, 1);
  // Enough queries to repay a pass over all centroids go through a fit's own steps.
  const bool are_many = queries.rows() >= std::max<Index>(64, centroids.rows() / 16);

  if (lacks_tiles && !are_many) {
    Labels labels(queries.rows());
    Buffer<double> distances(queries.rows());
    const NeighborSearch<T> search(index, queries, {labels.data(), distances.data(), 1});
    index.suits_tree() ? search.by_tree() : search.by_manhattan_screen();
    return labels;
  }
  Partition<T> partition(queries.rows());
  if (are_many && (lacks_tiles || is_small)) {
    Problem<T> problem(queries, centroids.rows(), Algorithm::automatic,
                       index.data().magnitudes().largest, 1);
    is_manhattan ? ManhattanStep<T>(problem).assign(centroids, partition)
                 : CpuStep<T>(problem).assign(centroids, partition);
  } else {
    QuantizedBlocks<T> blocks(queries, index.frame(), false);
    assign_densely(queries, blocks, centroids, index.tiles(), partition);
  }
  return std::move(partition).labels();
}

}  // namespace covey::detail
