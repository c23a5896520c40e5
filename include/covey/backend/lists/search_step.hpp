#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "covey/backend/concept.hpp"
#include "covey/backend/lists/centroid_tree.hpp"

namespace covey::detail {

/// The kd-tree step for small clusters, as when merging particles (Butrashvily). Each point
/// searches a tree over the centroids, within the distance of its last one. If that one stood
/// still, only those that moved can have come nearer. Points take their turns in the order of their
/// own tree, so that neighbouring searches share the cache.
template <Scalar T>
class SearchStep {
 public:
  explicit SearchStep(Problem<T>& problem)
      : data_(problem.data()),
        points_(problem.tree().points()),
        centroid_tree_(problem),
        labels_(points_.count),
        known_(points_.count),
        workers_(data_.threads()) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    // After a jump, a point's last centroid may be a far worse bound than a fresh guess.
    if (partition.is_blank() || !centroid_tree_.follow(centroids)) {
      labels_.fill(noise);
      centroid_tree_.build(centroids);
    }
    parallel_blocks(points_.count, block_size, data_.threads(), [&](Range range, int worker) {
      partition.write(worker,
                      [&](auto& writer) { label(range, centroids, writer, workers_[worker]); });
    });
    StepReport report = {Algorithm::kd_tree, 0};
    workers_.for_each(
        [&](Worker& worker) { report.distance_count += std::exchange(worker.distance_count, 0); });
    return report;
  }

 private:
  static constexpr Index block_size = 256;
  static constexpr float unknown = -1;

  struct Worker {
    WideTree::Room room;
    Buffer<float> points;
    Labels near;
    Index distance_count = 0;
  };

  void label(Range range, const Matrix<T>& centroids, typename Partition<T>::Writer& writer,
             Worker& worker) {
    const simd::TreeKernels& kernels = data_.kernels().trees;
    const Index dims = points_.dims;
    worker.points.make_room(block_size * dims);
    for (Index col = 0; col < dims; ++col) {
      const float* values = points_.values + col * points_.stride + range.first;
      for (Index i = 0; i < range.size(); ++i) worker.points[i * dims + col] = values[i];
    }

    const simd::WideNodes nodes = centroid_tree_.tree().nodes();
    Label* labels = &labels_[range.first];
    float* known = &known_[range.first];
    bool still[block_size] = {};
    if (labels[0] == noise) {
      kernels.guess_nearest(nodes, worker.points.data(), range.size(), known);
    } else {
      // Separate loops, so that the cache misses of each overlap.
      Index stale[block_size];
      std::size_t stale_count = 0;
      for (Index i = 0; i < range.size(); ++i) {
        still[i] = !centroid_tree_.has_moved(labels[i]);
        stale[stale_count] = i;
        stale_count += !still[i] || known[i] == unknown ? 1 : 0;
      }
      for (const Index i : std::span(stale, stale_count)) {
        known[i] = centroid_tree_.measure(&worker.points[i * dims], labels[i]);
      }
    }

    simd::Verdict verdicts[block_size];
    const Index count = kernels.nearest_points(
        nodes,
        {worker.points.data(), labels, known, still, centroid_tree_.moved_branches(), range.size()},
        worker.room.for_visits_to(centroid_tree_.tree()), verdicts, worker.distance_count);
    for (const auto [i, label] : std::span(verdicts, count)) {
      const Index row = points_.ids[range.first + i];
      labels[i] = label != noise
                      ? label
                      : break_tie(row, &worker.points[i * dims], known[i], centroids, worker);
      known[i] = unknown;
    }
    for (const auto [i, label] : std::span(verdicts, count)) {
      writer.set(points_.ids[range.first + i], labels[i]);
    }
  }

  Label break_tie(Index row, const float* point, float known, const Matrix<T>& centroids,
                  Worker& worker) const {
    const WideTree& tree = centroid_tree_.tree();
    const simd::WideNodes nodes = tree.nodes();
    const float limit = simd::rival_limit(nodes.margin, known, simd::size_of(point, points_.dims));
    const simd::LeafRoom room = worker.room.for_leaves_of(tree);
    const Index leaves = data_.kernels().trees.leaves_near(nodes, point, limit, nullptr, room);
    worker.near.clear();
    for (const WideTree::Branch leaf : std::span(room.leaves, leaves)) {
      const simd::Columns candidates = slice(nodes.points, tree.range(leaf));
      float measured[KdTree::max_leaf_size + 16];
      data_.kernels().lists.measure(candidates, point, measured);
      for (Index i = 0; i < candidates.count; ++i) {
        if (measured[i] <= limit) worker.near.push_back(candidates.ids[i]);
      }
      worker.distance_count += candidates.count;
    }
    return data_.nearest_of(data_.read(row).data, centroids, worker.near);
  }

  const Dataset<T>& data_;
  simd::Columns points_;
  CentroidTree<T> centroid_tree_;
  Buffer<Label> labels_;  // by position
  Buffer<float> known_;   // what was last measured to that centroid
  PerWorker<Worker> workers_;
};

}  // namespace covey::detail
