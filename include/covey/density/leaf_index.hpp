#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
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

/// A dataset indexed for searches among its own rows: a kd-tree whose leaves fit a `LeafMask`, and
/// in many dimensions those leaves as int16 tiles. Any number of threads may read it at once.
template <Scalar T>
class LeafIndex {
 public:
  explicit LeafIndex(const Dataset<T>& data)
      : data_(data),
        kernels_(simd::leaf_kernels_for(data.kernels())),
        frame_(data.points(), data.magnitudes().largest),
        tree_(data, frame_, leaf_capacity) {
    list_leaves(KdTree::root);
    if (data.cols() > most_list_columns) tiles_.emplace(data, frame_, tree_, leaves_);
  }

  LeafIndex(const LeafIndex&) = delete;
  LeafIndex& operator=(const LeafIndex&) = delete;

  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] const simd::LeafKernels& kernels() const { return kernels_; }
  [[nodiscard]] const KdTree& tree() const { return tree_; }

  /// Null where the float columns are screened instead.
  [[nodiscard]] const LeafTiles<T>* tiles() const { return tiles_ ? &*tiles_ : nullptr; }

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
    return std::sqrt(data_.distance(data_.row(row(a)), data_.row(row(b))));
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

  void list_leaves(Node node) {
    if (tree_.is_leaf(node)) return leaves_.push_back(node);
    for (const Node child : tree_.children(node)) list_leaves(child);
  }

  const Dataset<T>& data_;
  const simd::LeafKernels& kernels_;
  Frame<T> frame_;
  KdTree tree_;
  std::vector<Node> leaves_;
  std::optional<LeafTiles<T>> tiles_;
};

}  // namespace covey::detail
