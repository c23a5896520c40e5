#pragma once

#include "covey/backend/concept.hpp"
#include "covey/backend/tiles/tile_search.hpp"
#include "covey/backend/tiles/tile_set.hpp"

namespace covey::detail {

/// Labels every row by measuring it against every tile. Returns the distances measured.
template <Scalar T>
Index assign_densely(const Dataset<T>& data, QuantizedBlocks<T>& blocks, const Matrix<T>& centroids,
                     const TileSet& tiles, Partition<T>& partition) {
  struct Worker {
    TileSearch<T> search;
    BoundsStore bounds;
  };
  PerWorker<Worker> workers(data.threads());
  blocks.for_each([&](Range range, int worker) {
    auto& [search, bounds] = workers[worker];
    bounds.make_room(1, blocks.block_rows(), tiles.groups());
    const typename TileSearch<T>::Task task = {data,      range, blocks, worker, bounds.block(0),
                                               centroids, tiles};
    write_labels<T>(task, search.search_once(task), partition);
  });
  Index distance_count = 0;
  workers.for_each([&](Worker& worker) { distance_count += worker.search.take_distance_count(); });
  return distance_count;
}

/// Lloyd's assignment as a matrix multiplication (Wolff, 2022, 3.4.3). A block is rounded,
/// multiplied, labelled and summed while it is in cache, and no n x k matrix exists.
template <Scalar T>
class DenseStep {
 public:
  explicit DenseStep(Problem<T>& problem)
      : problem_(problem),
        tiles_(TileSet::for_one_search(problem.clusters(), problem.data().cols(),
                                       problem.data().kernels())) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const Dataset<T>& data = problem_.data();
    tiles_.load(centroids, problem_.frame(), data.kernels(), data.threads());
    QuantizedBlocks<T>& blocks = problem_.quantized(problem_.passes() > 2);
    return {Algorithm::lloyd, assign_densely(data, blocks, centroids, tiles_, partition)};
  }

 private:
  Problem<T>& problem_;
  TileSet tiles_;
};

}  // namespace covey::detail
