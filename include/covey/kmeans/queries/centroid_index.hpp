#pragma once

#include <algorithm>
#include <utility>

#include "covey/backend/few/few_screen.hpp"
#include "covey/backend/problem.hpp"
#include "covey/backend/tiles/tile_set.hpp"
#include "covey/core/lazy.hpp"
#include "covey/kmeans/medians/screen.hpp"
#include "covey/kmeans/queries/distance_table.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// Centroids in each form that queries search. A form is built by the first query that needs it.
template <Scalar T>
class CentroidIndex {
 public:
  /// Queries may have coordinates as large as `reach`, and some way past the centroids'. They bring
  /// their own `Dataset::distance`.
  CentroidIndex(Matrix<T> centroids, const simd::Kernels& kernels, int threads, double reach = 0)
      : centroids_(std::move(centroids)),
        data_("centroids", centroids_, {}, kernels, assignment_threads(threads, centroids_, 0)),
        frame_(centroids_, std::max(reach, data_.magnitudes().largest)) {
    require(data_.rows() <= max_column_set_size, "centroids has ", data_.rows(),
            " rows; the most is ", max_column_set_size);
  }

  [[nodiscard]] const Matrix<T>& centroids() const { return centroids_; }
  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] const Frame<T>& frame() const { return frame_; }
  [[nodiscard]] const simd::Kernels& kernels() const { return data_.kernels(); }

  /// The tree's cost grows with the number of nearest centroids that are wanted.
  [[nodiscard]] bool suits_tree(Index wanted = 1) const {
    return data_.rows() >= 512 * wanted &&
           detail::suits_tree(data_.cols(), data_.rows() / wanted, 1);
  }

  [[nodiscard]] const FewScreen<T>& few_screen() const {
    return few_.get(
        [&](auto& screen) { screen.emplace(frame_, data_.row_kernels()).load(centroids_); });
  }

  /// The centroids must have unit length.
  [[nodiscard]] const FewScreen<T>& few_directions() const {
    return directions_.get([&](auto& screen) {
      screen.emplace(frame_, data_.row_kernels()).load_directions(centroids_);
    });
  }

  [[nodiscard]] const TileSet& tiles() const {
    return tiles_.get([&](auto& tiles) {
      tiles = TileSet::for_one_search(data_.rows(), data_.cols(), kernels());
      tiles->load(centroids_, frame_, kernels(), data_.threads());
    });
  }

  [[nodiscard]] simd::Columns columns() const {
    return columns_.get([&](auto& columns) { columns.emplace(data_, frame_); }).view;
  }

  [[nodiscard]] const ManhattanScreen<T>& manhattan_screen() const {
    return manhattan_.get([&](auto& screen) {
      screen.emplace(data_, frame_, data_.rows());
      for (Label label = 0; label < data_.rows(); ++label) screen->place(label, data_.row(label));
    });
  }

  [[nodiscard]] const KdTree& tree() const {
    return tree_.get([&](auto& tree) { tree.emplace(data_, frame_, 32); });
  }

  [[nodiscard]] const DistanceTable<T>& table() const {
    return table_.get([&](auto& table) { table.emplace(centroids_, kernels()); });
  }

 private:
  struct HeldColumns {
    HeldColumns(const Dataset<T>& data, const Frame<T>& frame) : view(set.assign(data, frame)) {}

    ColumnSet set;
    simd::Columns view;
  };

  Matrix<T> centroids_;
  Dataset<T> data_;
  Frame<T> frame_;
  Lazy<FewScreen<T>> few_;
  Lazy<FewScreen<T>> directions_;
  Lazy<TileSet> tiles_;
  Lazy<HeldColumns> columns_;
  Lazy<ManhattanScreen<T>> manhattan_;
  Lazy<KdTree> tree_;
  Lazy<DistanceTable<T>> table_;
};

}  // namespace covey::detail
