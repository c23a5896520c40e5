#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/density/leaf_mask.hpp"
#include "covey/density/leaf_tiles.hpp"
#include "covey/simd/leaf_kernels.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

using Node = KdTree::Node;

/// A point's place in a kd-tree's order.
using Position = std::int32_t;

/// How many exact lengths an index will be asked for. Many repay a copy of short rows in its order.
enum class ExactLengths { few, many };

/// A dataset indexed for searches among its own rows: a kd-tree whose leaves fit a `LeafMask`, and
/// in many dimensions those leaves as int16 tiles. Any number of threads may read it at once.
template <Scalar T>
class LeafIndex {
 public:
  LeafIndex(const Dataset<T>& data, ExactLengths exact_lengths)
      : data_(data),
        kernels_(simd::leaf_kernels_for(data.kernels())),
        frame_(data.points(), data.magnitudes().largest),
        tree_(data, frame_, leaf_capacity, is_tiled() ? simd::tile_size : 1) {
    list_leaves(KdTree::root);
    if (is_tiled()) {
      tiles_ = std::make_unique<LeafTiles<T>>(data, frame_, tree_, leaves_);
    } else if (exact_lengths == ExactLengths::many) {
      copy_rows();
    }
  }

  LeafIndex(const LeafIndex&) = delete;
  LeafIndex& operator=(const LeafIndex&) = delete;

  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] const simd::LeafKernels& kernels() const { return kernels_; }
  [[nodiscard]] const KdTree& tree() const { return tree_; }

  /// Null where the float columns are screened instead.
  [[nodiscard]] const LeafTiles<T>* tiles() const { return tiles_.get(); }

  /// In the order of their positions.
  [[nodiscard]] const std::vector<Node>& leaves() const { return leaves_; }

  [[nodiscard]] Position size() const { return static_cast<Position>(data_.rows()); }
  [[nodiscard]] Position first(Node node) const {
    return static_cast<Position>(tree_.range(node).first);
  }
  [[nodiscard]] Index count(Node node) const { return tree_.range(node).size(); }
  [[nodiscard]] std::int32_t row(Position position) const { return tree_.points().ids[position]; }

  /// The exact length between two points.
  [[nodiscard]] double length(Position a, Position b) const {
    return std::sqrt(data_.distance(values(a), values(b)));
  }

  /// A radius in the screens' frame that covers an exact length, by a factor of 1 + 2^-20.
  [[nodiscard]] float radius(double length) const { return frame_.length_above(length * length); }

  /// Calls `body(leaf, worker)` for each leaf, in parallel.
  template <class Body>
  void for_each_leaf(const Body& body) const {
    parallel_blocks(std::ssize(leaves_), 1, data_.threads(),
                    [&](Range range, int worker) { body(leaves_[range.first], worker); });
  }

  /// Completes a table by node from its leaves' entries, with `merge(left, right)`.
  template <class Value, class Merge>
  Value fold(Buffer<Value>& table, const Merge& merge, Node node = KdTree::root) const {
    if (tree_.is_leaf(node)) return table[node];
    const auto [left, right] = tree_.children(node);
    return table[node] = merge(fold(table, merge, left), fold(table, merge, right));
  }

 private:
  /// Up to here, differences in float cost less than products in int16 with their conversion.
  static constexpr Index most_list_columns = 12;

  [[nodiscard]] bool is_tiled() const { return data_.cols() > most_list_columns; }

  [[nodiscard]] const T* values(Position position) const {
    return copy_.size() > 0 ? &copy_[position * data_.cols()] : data_.row(row(position));
  }

  void copy_rows() {
    const Index cols = data_.cols();
    copy_ = Buffer<T>(size() * cols);
    for_each_leaf([&](Node leaf, int) {
      const simd::Columns points = tree_.points(leaf);
      T* to = &copy_[first(leaf) * cols];
      for (Index col = 0; col < cols; ++col) {
        for (Index i = 0; i < points.count; ++i) to[i * cols + col] = data_.row(points.ids[i])[col];
      }
    });
  }

  void list_leaves(Node node) {
    if (tree_.is_leaf(node)) return leaves_.push_back(node);
    for (const Node child : tree_.children(node)) list_leaves(child);
  }

  const Dataset<T>& data_;
  const simd::LeafKernels& kernels_;
  Frame<T> frame_;
  KdTree tree_;
  std::vector<Node> leaves_;
  std::unique_ptr<LeafTiles<T>> tiles_;
  Buffer<T> copy_;
};

}  // namespace covey::detail
