#pragma once

#include <utility>

#include "covey/backend/gpu/device_tree.hpp"
#include "covey/backend/gpu/search.hpp"
#include "covey/backend/problem.hpp"

namespace covey::detail::gpu {

/// Assignment for very many centroids in few dimensions: each row walks a tree over them.
template <Scalar T>
class TreeSearch final : public Search<T> {
 public:
  static Needs needs(Index clusters, ImageForm form) {
    return {.fixed = DeviceTree::bytes(clusters, form)};
  }

  TreeSearch(const Problem<T>& problem, Queue& queue, const Imager<T>& imager)
      : problem_(problem),
        queue_(queue),
        imager_(imager),
        tree_(queue, problem.clusters(), imager.form()) {}

  void load(const Matrix<T>& centroids, Address on_device, bool /*is_fresh*/) override {
    const Dataset<T>& data = problem_.data();
    const int threads = thread_count(data.threads(), static_cast<double>(centroids.size()));
    ColumnSet storage;
    const simd::Columns columns = storage.assign(Points<T>(centroids), problem_.frame(), threads);
    const KdTree tree(std::move(storage), columns, data.kernels(), threads, DeviceTree::leaf_size);
    tree_.load(tree, imager_, on_device);
    centroids_ = on_device;
  }

  void start(const Task& task) override {
    const Chunk& chunk = task.chunk;
    const Index dims = imager_.form().dims;
    queue_.launch(rows_program<T>, "search_tree", chunk.rows(), chunk.points, chunk.start,
                  chunk.rows(), dims, task.images, task.sizes, centroids_, tree_.nodes(),
                  tree_.boxes(), tree_.images(), tree_.ids(), imager_.scale(), list_margin(dims),
                  task.labels, task.moves, task.counters);
  }

  Index finish(const Chunk& /*chunk*/, const Counters& counters) override {
    return counters.measured;
  }

 private:
  const Problem<T>& problem_;
  Queue& queue_;
  const Imager<T>& imager_;
  DeviceTree tree_;
  Address centroids_ = Address::none;
};

}  // namespace covey::detail::gpu
