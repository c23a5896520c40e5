#pragma once

#include <algorithm>
#include <vector>

#include "covey/backend/gpu/images.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail::gpu {

/// A `KdTree`, which the host builds, laid out for the walks of `tree.cl`. Those measure float
/// differences, with the error of `list_margin`.
class DeviceTree {
 public:
  static constexpr Index leaf_size = 16;

  /// The most that it takes. A leaf is at least a quarter full.
  static Index bytes(Index count, ImageForm form) {
    const Index nodes = 2 * (count / (leaf_size / 4) + 1);
    return count * (form.bytes() + bytes_of<std::int32_t>)+nodes *
           (bytes_of<Node> + 2 * form.quads() * bytes_of<Quad>);
  }

  DeviceTree(Queue& queue, Index count, ImageForm form)
      : queue_(queue), quads_(form.quads()), ids_(queue, count), images_(queue, form, count) {}

  /// `points` are those of the tree, in their own order.
  template <Scalar T>
  void load(const KdTree& tree, const Imager<T>& imager, Address points) {
    std::vector<Node> nodes;
    std::vector<Quad> boxes;
    append(tree, KdTree::root, nodes, boxes);
    nodes_.make_room(queue_, std::ssize(nodes));
    nodes_.write(nodes.data(), std::ssize(nodes));
    boxes_.make_room(queue_, std::ssize(boxes));
    boxes_.write(boxes.data(), std::ssize(boxes));
    ids_.write(tree.points().ids, tree.points().count);
    imager.make(points, tree.points().count, ids(), images_);
  }

  [[nodiscard]] Address nodes() const { return nodes_.address(); }
  [[nodiscard]] Address boxes() const { return boxes_.address(); }
  [[nodiscard]] Address ids() const { return ids_.address(); }
  [[nodiscard]] Address images() const { return images_.quads.address(); }
  [[nodiscard]] Address sizes() const { return images_.sizes.address(); }

 private:
  void append(const KdTree& tree, KdTree::Node node, std::vector<Node>& nodes,
              std::vector<Quad>& boxes) const {
    const std::size_t place = nodes.size();
    const Range range = tree.range(node);
    nodes.push_back({0, static_cast<std::int32_t>(range.first),
                     static_cast<std::int32_t>(range.last), tree.is_leaf(node) ? 1 : 0});
    for (const float* corner : {tree.box(node).low, tree.box(node).high}) {
      const std::size_t first = boxes.size();
      boxes.resize(first + quads_);
      for (Index col = 0; col < tree.points().dims; ++col) {
        boxes[first + col / 4].at[col % 4] = corner[col];
      }
    }
    if (!tree.is_leaf(node)) {
      for (const KdTree::Node child : tree.children(node)) append(tree, child, nodes, boxes);
    }
    nodes[place].after = static_cast<std::int32_t>(nodes.size());
  }

  Queue& queue_;
  Index quads_;
  Array<std::int32_t> ids_;
  Images images_;
  Array<Node> nodes_;
  Array<Quad> boxes_;
};

}  // namespace covey::detail::gpu
