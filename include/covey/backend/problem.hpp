#pragma once

#include <algorithm>
#include <optional>

#include "covey/backend/algorithm.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/data/quantized_blocks.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey {
namespace detail {

/// How many threads repay their cost when labelling `points`.
template <class T>
int assignment_threads(int requested, Points<T> points, Index clusters) {
  const double row_work = static_cast<double>(points.cols() + 8);
  const double tiles = 1 + static_cast<double>(clusters) / 32;
  return thread_count(requested, static_cast<double>(points.rows()) * row_work * tiles);
}

/// Whether a kd-tree is likely to prune, for so many centroids in so many dimensions.
constexpr bool suits_tree(Index dims, Index clusters) {
  return dims <= 8 || (dims <= 16 && clusters >= Index{32} << dims);
}

}  // namespace detail

/// What a back end is bound to: the points, and what will be asked about them.
///
/// It also holds the indexes over the points, built on first use, so that seeding, steps and
/// restarts share them.
template <Scalar T>
class Problem {
 public:
  /// No centroid will have a coordinate larger than both `reach` and every one of the points'.
  Problem(const Dataset<T>& data, Index clusters, Algorithm algorithm, double reach = 0)
      : data_(data),
        clusters_(clusters),
        algorithm_(algorithm),
        frame_(data.points(), std::max(reach, data.magnitudes().largest)) {}

  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] Index clusters() const { return clusters_; }
  [[nodiscard]] Algorithm algorithm() const { return algorithm_; }
  [[nodiscard]] const detail::Frame<T>& frame() const { return frame_; }

  /// Whether clusters are so small that most leaves of a tree would hold several.
  [[nodiscard]] bool has_small_clusters() const { return data_.rows() < 64 * clusters_; }

  [[nodiscard]] bool suits_tree() const {
    return detail::suits_tree(data_.cols(), clusters_) &&
           data_.rows() <= detail::max_column_set_size;
  }

  const detail::KdTree& tree() {
    if (!tree_) tree_.emplace(data_, frame_, has_small_clusters() && clusters_ > 64 ? 32 : 192);
    return *tree_;
  }

  detail::QuantizedBlocks<T>& quantized() {
    if (!quantized_) quantized_.emplace(data_, frame_, algorithm_ != Algorithm::lloyd);
    return *quantized_;
  }

 private:
  const Dataset<T>& data_;
  Index clusters_;
  Algorithm algorithm_;
  detail::Frame<T> frame_;
  std::optional<detail::KdTree> tree_;
  std::optional<detail::QuantizedBlocks<T>> quantized_;
};

}  // namespace covey
