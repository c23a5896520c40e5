#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "covey/backend/algorithm.hpp"
#include "covey/backend/seed_meter.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/data/quantized_blocks.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey {
namespace detail {

/// How many floats an index over streamed points may hold freely: 256 MB.
inline constexpr Index streamed_index_size = Index{1} << 26U;

/// How many threads repay their cost when labelling `points`.
int assignment_threads(int requested, const auto& points, Index clusters) {
  const auto row_work = static_cast<double>(points.cols() + 8);
  const double tiles = 1 + static_cast<double>(clusters) / 32;
  return thread_count(requested, static_cast<double>(points.rows()) * row_work * tiles);
}

/// Whether a kd-tree is likely to beat measuring everything. Each dimension triples the centroids
/// that border on a box, and one pass alone has to repay the building.
constexpr bool suits_tree(Index dims, Index clusters, Index passes) {
  if (dims > 16) return false;
  Index neighbours = passes > 2 ? 3 : 12;
  for (Index col = 0; col < dims; ++col) neighbours *= 3;
  return clusters >= std::max<Index>(16, neighbours / 2);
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
  /// `passes` is the most assignments that will be asked for.
  Problem(const Dataset<T>& data, Index clusters, Algorithm algorithm, double reach = 0,
          Index passes = std::numeric_limits<Index>::max())
      : data_(data),
        clusters_(clusters),
        algorithm_(algorithm),
        passes_(passes),
        frame_(data.source(), std::max(reach, data.magnitudes().largest)) {}

  /// The same but for the number of clusters. It shares the indexes of `other`, which outlives it.
  Problem(Problem& other, Index clusters)
      : data_(other.data_),
        clusters_(clusters),
        algorithm_(other.algorithm_),
        passes_(other.passes_),
        frame_(other.frame_),
        lender_(&other) {}

  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] Index clusters() const { return clusters_; }
  [[nodiscard]] Algorithm algorithm() const { return algorithm_; }
  [[nodiscard]] const detail::Frame<T>& frame() const { return frame_; }

  [[nodiscard]] Index passes() const { return passes_; }

  /// Whether the points are few enough for a kd-tree and for the other screens of few dimensions.
  /// Those copy the points. Streamed ones get that if it is small, or if the centroids are so many
  /// that only a tree will do.
  [[nodiscard]] bool fits_columns() const {
    if (data_.rows() > detail::max_column_set_size) return false;
    if (!data_.is_streamed() || algorithm_ == Algorithm::kd_tree) return true;
    return algorithm_ != Algorithm::lloyd &&
           (data_.rows() * data_.cols() <= detail::streamed_index_size || clusters_ > 4096);
  }

  const detail::KdTree& tree() {
    if (lender_ != nullptr) return lender_->tree();
    // A leaf should be larger the more of its points share their candidates.
    const bool has_small_clusters = clusters_ > 64 && data_.rows() < 64 * clusters_;
    if (!tree_) tree_.emplace(data_, frame_, has_small_clusters ? 32 : 192);
    return *tree_;
  }

  /// The first caller says whether it will read the rows again, and so whether they are kept.
  detail::QuantizedBlocks<T>& quantized(bool rereads = true) {
    if (lender_ != nullptr) return lender_->quantized(rereads);
    if (!quantized_) quantized_.emplace(data_, frame_, rereads && algorithm_ != Algorithm::lloyd);
    return *quantized_;
  }

  /// Null unless a step that was bound to this has offered to measure for k-means++.
  [[nodiscard]] detail::SeedMeter* seed_meter() const { return seed_meter_.get(); }
  void offer(std::shared_ptr<detail::SeedMeter> meter) { seed_meter_ = std::move(meter); }

 private:
  const Dataset<T>& data_;
  Index clusters_;
  Algorithm algorithm_;
  Index passes_;
  detail::Frame<T> frame_;
  Problem* lender_ = nullptr;
  std::optional<detail::KdTree> tree_;
  std::optional<detail::QuantizedBlocks<T>> quantized_;
  std::shared_ptr<detail::SeedMeter> seed_meter_;
};

}  // namespace covey
