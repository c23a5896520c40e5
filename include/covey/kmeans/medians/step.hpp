#pragma once

#include <algorithm>
#include <atomic>
#include <optional>

#include "covey/backend/concept.hpp"
#include "covey/kmeans/medians/bounds.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// The `Step` of k-medians. Its dataset measures by the L1 distance.
template <Scalar T>
class ManhattanStep {
 public:
  [[gnu::cold]] explicit ManhattanStep(const Problem<T>& problem)
      : problem_(problem), data_(problem.data()), algorithm_(algorithm_for(problem)) {
    if (algorithm_ != Algorithm::kd_tree) bounds_.emplace(problem, algorithm_ == Algorithm::bounds);
  }

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    std::optional<KdTree> tree;
    if (bounds_) {
      bounds_->start(centroids, partition.is_blank());
    } else {
      tree.emplace(Dataset<T>("centroids", centroids, {}, data_.kernels(), data_.threads()),
                   problem_.frame(), 16);
    }
    std::atomic<Index> measured = 0;
    parallel_blocks(data_.rows(), block_rows, data_.threads(), [&](Range range, int worker) {
      Label labels[block_rows];
      const Label* before = &partition.labels()[range.first];
      for (Index i = 0; i < range.size(); ++i) labels[i] = std::max(before[i], 0);
      measured += tree ? search(*tree, centroids, range, labels) : bounds_->relabel(range, labels);
      partition.write(worker, [&](auto& writer) {
        for (Index i = 0; i < range.size(); ++i) {
          if (labels[i] != before[i]) writer.set(range.first + i, labels[i]);
        }
      });
    });
    return {algorithm_, measured};
  }

 private:
  static constexpr Index block_rows = ManhattanBounds<T>::block_rows;

  static Algorithm algorithm_for(const Problem<T>& problem) {
    if (problem.algorithm() != Algorithm::automatic) return problem.algorithm();
    // A search of the tree costs as much as screening some thousands of centroids.
    const Index dims = problem.data().cols();
    if (dims <= 8 && problem.clusters() >= Index{2048} << (3 * dims / 4)) return Algorithm::kd_tree;
    return problem.passes() > 2 ? Algorithm::bounds : Algorithm::lloyd;
  }

  /// No Euclidean distance exceeds the L1 distance, so a Euclidean search within the least L1
  /// distance so far misses no rival. Returns how many it measured.
  Index search(const KdTree& tree, const Matrix<T>& centroids, Range range, Label* labels) const {
    const Frame<T>& frame = problem_.frame();
    const HeldRows<T> rows = data_.read(range);
    Buffer<float> mapped(data_.cols());
    Index measured = 0;
    for (Index i = 0; i < range.size(); ++i) {
      const T* row = rows.data + i * rows.stride;
      double least = data_.distance(row, &centroids(labels[i], 0));
      frame.map_point(row, mapped.data());
      tree.visit_near(mapped.data(), frame.length_above(least * least), [&](Label rival) {
        ++measured;
        const double distance = data_.distance(row, &centroids(rival, 0));
        if (distance < least || (distance == least && rival < labels[i])) {
          least = distance;
          labels[i] = rival;
        }
        return frame.length_above(least * least);
      });
    }
    return measured;
  }

  const Problem<T>& problem_;
  const Dataset<T>& data_;
  Algorithm algorithm_;
  std::optional<ManhattanBounds<T>> bounds_;
};

}  // namespace covey::detail
