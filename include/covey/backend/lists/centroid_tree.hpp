#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "covey/backend/lists/distinct_rows.hpp"
#include "covey/backend/problem.hpp"
#include "covey/tree/kd_tree.hpp"
#include "covey/tree/wide_tree.hpp"

namespace covey::detail {

/// A search tree over centroids that move. It follows them by refitting its boxes, and knows which
/// of its branches hold one that moved last time.
template <Scalar T>
class CentroidTree {
 public:
  explicit CentroidTree(const Problem<T>& problem) : problem_(problem), data_(problem.data()) {}

  /// Repeated centroids are left out.
  void build(const Matrix<T>& centroids) {
    ColumnSet storage;
    const simd::Columns points =
        assign_distinct(storage, centroids, problem_.frame(), data_.threads());
    tree_.emplace(std::move(storage), points, data_.kernels(), data_.threads(), 32);
    wide_.emplace(*tree_, data_.kernels(), data_.threads());
    previous_ = centroids;
    moved_.resize(centroids.rows());
    moved_branches_.make_room(wide_->node_count());
    strays_ = 0;
    positions_.make_room(centroids.rows());
    parallel_blocks(points.count, 4096, data_.threads(), [&](Range range, int) {
      for (auto at = static_cast<std::int32_t>(range.first); at < range.last; ++at) {
        positions_[points.ids[at]] = at;
      }
    });
  }

  /// Returns false if the centroids have changed too much, and a build must follow.
  bool follow(const Matrix<T>& centroids) {
    if (!tree_ || tree_->points().count < centroids.rows()) return false;
    parallel_blocks(centroids.rows(), 4096, data_.threads(), [&](Range range, int) {
      for (Index label = range.first; label < range.last; ++label) follow(centroids, label);
    });
    // A centroid that jumps, as a refilled one does, stretches boxes across everyone's searches.
    if (strays_ > 16 + centroids.rows() / 4096) return false;
    wide_->fit_boxes(data_.threads());
    const Label* labels = tree_->points().ids;
    const auto holds_moved = [&](Range leaf) {
      return std::any_of(labels + leaf.first, labels + leaf.last,
                         [&](Label label) { return has_moved(label); });
    };
    wide_->mark_branches(holds_moved, moved_branches_.data(), data_.threads());
    return true;
  }

  [[nodiscard]] const WideTree& tree() const { return *wide_; }

  // These describe the last successful `follow`.

  [[nodiscard]] bool has_moved(Label label) const { return moved_[label] != 0; }

  /// By node, the branches that hold a moved centroid.
  [[nodiscard]] const std::uint16_t* moved_branches() const { return moved_branches_.data(); }

  /// The squared distance from a point in the frame to a centroid, as the list screen measures it.
  [[nodiscard]] float measure(const float* point, Label label) const {
    const simd::Columns points = tree_->points();
    const float* centroid = points.values + positions_[label];
    float squares = 0;
    for (Index col = 0; col < points.dims; ++col, centroid += points.stride) {
      squares += (point[col] - *centroid) * (point[col] - *centroid);
    }
    return squares;
  }

 private:
  void follow(const Matrix<T>& centroids, Index label) {
    const T* now = &centroids(label, 0);
    T* before = &previous_(label, 0);
    moved_[label] = std::equal(now, now + data_.cols(), before) ? 0 : 1;
    if (moved_[label] == 0) return;
    std::copy_n(now, data_.cols(), before);
    const simd::Columns points = tree_->points();
    const simd::Box all = tree_->box(KdTree::root);
    bool strays = false;
    for (Index col = 0; col < points.dims; ++col) {
      float& value = points.values[col * points.stride + positions_[label]];
      const float last = std::exchange(value, problem_.frame().column(col)(now[col]));
      strays = strays || std::abs(value - last) > (all.high[col] - all.low[col]) / 4;
    }
    if (strays) ++std::atomic_ref(strays_);
  }

  const Problem<T>& problem_;
  const Dataset<T>& data_;
  std::optional<KdTree> tree_;  // its own boxes are those of the last build
  std::optional<WideTree> wide_;
  Matrix<T> previous_;
  std::vector<char> moved_;
  Buffer<std::int32_t> positions_;
  Buffer<std::uint16_t> moved_branches_;
  Index strays_ = 0;
};

}  // namespace covey::detail
