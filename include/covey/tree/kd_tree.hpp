#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/column_set.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"

namespace covey::detail {

/// A kd-tree over a copy of the points in a frame. It only screens, with the error of
/// `list_margin`: its users decide by the exact distance, on the rows that `points().ids` name.
///
/// A node's points are contiguous, and its box is tight around them. No split is more lopsided than
/// 1 to 7, so the depth is logarithmic whatever the data. The shape does not depend on the threads,
/// and any number of them may read the tree at once.
class KdTree {
 public:
  /// Nodes are numbered below `node_limit()`, with gaps, for tables that users keep beside them.
  using Node = std::int32_t;
  static constexpr Node root = 0;
  static constexpr Index max_leaf_size = 256;

  /// `leaf_size`, the most points in a leaf, is from 16 to `max_leaf_size`. Most leaves hold a
  /// multiple of `grain` points. It must divide `leaf_size / 4`.
  template <class T>
  KdTree(const Dataset<T>& data, const Frame<T>& frame, Index leaf_size, Index grain = 1)
      : kernels_(&data.kernels().lists), leaf_size_(leaf_size), grain_(grain) {
    require(data.rows() <= max_column_set_size, "points has ", data.rows(),
            " rows; a kd-tree takes up to ", max_column_set_size);
    points_ = storage_.assign(data, frame);
    build(data.threads());
  }

  /// Takes over `storage`, and reorders the `points` in it.
  KdTree(ColumnSet storage, simd::Columns points, const simd::Kernels& kernels, int threads,
         Index leaf_size)
      : kernels_(&kernels.lists),
        leaf_size_(leaf_size),
        storage_(std::move(storage)),
        points_(points) {
    build(threads);
  }

  /// All points, in the tree's order. A point's place in it is its position.
  [[nodiscard]] simd::Columns points() const { return points_; }
  [[nodiscard]] simd::Columns points(Node node) const { return slice(points_, range(node)); }
  [[nodiscard]] Range range(Node node) const { return {nodes_[node].first, nodes_[node].last}; }

  [[nodiscard]] Index leaf_size() const { return leaf_size_; }
  [[nodiscard]] Index node_limit() const { return nodes_.size(); }
  [[nodiscard]] bool is_leaf(Node node) const { return nodes_[node].left == root; }
  [[nodiscard]] std::array<Node, 2> children(Node node) const {
    return {nodes_[node].left, nodes_[node].left + 1};
  }

  [[nodiscard]] simd::Box box(Node node) const {
    const float* low = &boxes_[2 * points_.dims * node];
    return {low, low + points_.dims};
  }

  /// The squared distance from a point in the frame to a node's box.
  [[nodiscard]] float squared_gap(Node node, const float* point) const {
    const auto [low, high] = box(node);
    float sum = 0;
    for (Index col = 0; col < points_.dims; ++col) {
      const float gap = point[col] - std::min(std::max(point[col], low[col]), high[col]);
      sum += gap * gap;
    }
    return sum;
  }

  /// The most that `squared_gap` gives for a point whose true distance to one of the node's is
  /// `length`.
  [[nodiscard]] float most_measured(Node node, float length) const {
    const auto [low, high] = box(node);
    float size = 0;
    for (Index col = 0; col < points_.dims; ++col) size += std::max(-low[col], high[col]);
    return simd::most_measured(list_margin(points_.dims), length, size);
  }

  /// Calls `visit(row)` for at least the points within `radius` of a point in the frame, those in
  /// nearer leaves first. It returns the radius to go on with, which must not grow.
  template <class Visitor>
  void visit_near(const float* point, float radius, const Visitor& visit) const {
    const float size = simd::size_of(point, points_.dims);
    const auto limit_for = [&, margin = list_margin(points_.dims)](float length) {
      return simd::most_measured(margin, length, size);
    };
    float limit = limit_for(radius);
    visit_within(root, point, limit, [&](std::int32_t row) { limit = limit_for(visit(row)); });
  }

  /// Nodes that hold each point once, enough of them to share among the threads.
  [[nodiscard]] const std::vector<Node>& subtrees() const { return subtrees_; }

 private:
  struct NodeRecord {
    std::int32_t first;
    std::int32_t last;
    Node left;
  };

  struct Scratch {
    Buffer<std::uint16_t> sides;
    Buffer<std::int32_t> values;
  };

  [[nodiscard]] Index least_leaf_size() const { return leaf_size_ / 4; }
  [[nodiscard]] float* column(Index col, Range range) const {
    return points_.values + col * points_.stride + range.first;
  }

  template <class Visitor>
  void visit_within(Node node, const float* point, const float& limit, const Visitor& visit) const {
    if (is_leaf(node)) {
      const simd::Columns leaf = points(node);
      float measured[max_leaf_size + 16];
      kernels_->measure(leaf, point, measured);
      for (Index i = 0; i < leaf.count; ++i) {
        if (measured[i] <= limit) visit(leaf.ids[i]);
      }
      return;
    }
    const auto [left, right] = children(node);
    const float gaps[] = {squared_gap(left, point), squared_gap(right, point)};
    const int nearer = gaps[1] < gaps[0] ? 1 : 0;
    for (const int side : {nearer, 1 - nearer}) {
      if (gaps[side] <= limit) visit_within(left + side, point, limit, visit);
    }
  }

  void build(int threads) {
    nodes_ = Buffer<NodeRecord>(2 * (points_.count / least_leaf_size() + 1));
    boxes_ = Buffer<float>(2 * points_.dims * node_limit());
    nodes_[root] = {0, static_cast<std::int32_t>(points_.count), root};
    parallel_for(points_.dims, threads, [&](Index col, int) { fit_box(root, col); });

    // While there are too few nodes to share, the threads share the columns of a level's nodes.
    PerWorker<Scratch> scratch(threads);
    const Index share = threads > 1 ? points_.count / (Index{8} * threads) : points_.count;
    std::vector<Node> level;
    const auto enlist = [&](Node node) {
      (range(node).size() > std::max(share, 16 * leaf_size_) ? level : subtrees_).push_back(node);
    };
    for (enlist(root); !level.empty();) {
      const std::vector<Node> large = std::exchange(level, {});
      std::vector<Buffer<std::uint16_t>> sides(large.size());
      parallel_for(std::ssize(large), threads,
                   [&](Index i, int) { add_children(large[i], sides[i]); });
      parallel_for(std::ssize(large) * (points_.dims + 1), threads, [&](Index task, int worker) {
        const Index i = task % std::ssize(large);
        split_column(large[i], task / std::ssize(large), sides[i].data(), scratch[worker]);
      });
      for (const Node node : large) {
        for (const Node child : children(node)) enlist(child);
      }
    }
    // The largest go first, so that the threads end together.
    std::sort(subtrees_.begin(), subtrees_.end(), [&](Node a, Node b) {
      return std::pair(range(b).size(), a) < std::pair(range(a).size(), b);
    });
    parallel_for(std::ssize(subtrees_), threads,
                 [&](Index task, int worker) { build_subtree(subtrees_[task], scratch[worker]); });
  }

  void build_subtree(Node node, Scratch& scratch) {
    if (range(node).size() <= leaf_size_) return;
    add_children(node, scratch.sides);
    for (Index col = 0; col <= points_.dims; ++col)
      split_column(node, col, scratch.sides.data(), scratch);
    for (const Node child : children(node)) build_subtree(child, scratch);
  }

  /// The axis along which a node is widest, and its middle. A large node's box is set by its
  /// outliers, so there a sample's mean deviation and mean decide.
  [[nodiscard]] std::pair<Index, float> choose_cut(Node node) const {
    constexpr Index sample_size = 16;
    const Range range = this->range(node);
    const Index stride = range.size() / sample_size;
    const auto [low, high] = box(node);
    std::pair<Index, float> cut = {0, 0};
    float widest = -1;
    for (Index col = 0; col < points_.dims; ++col) {
      float middle = (low[col] + high[col]) / 2;
      float width = high[col] - low[col];
      if (range.size() > 2 * leaf_size_ && width > 0) {
        const float* values = column(col, range) + stride / 2;
        float sum = 0;
        for (Index i = 0; i < sample_size; ++i) sum += values[i * stride];
        middle = sum / sample_size;
        width /= 2;  // the box still counts a little, and for all if the sample has one value
        for (Index i = 0; i < sample_size; ++i) width += std::abs(values[i * stride] - middle);
      }
      if (width > widest) cut = {col, middle};
      widest = std::max(widest, width);
    }
    return cut;
  }

  /// Chooses how to split a node, and writes which of its points go in front.
  void add_children(Node node, Buffer<std::uint16_t>& sides) {
    const auto [axis, middle_value] = choose_cut(node);
    const Range range = this->range(node);
    const float* values = column(axis, range);
    sides.make_room(range.size() / 4 + 1);
    const auto count_up_to = [&](float pivot) {
      return kernels_->choose_sides(values, range.size(), pivot, sides.data());
    };

    // The middle gives the fattest boxes. Failing that, the median; and where too many values are
    // equal, any cut will do, since boxes are fitted afterwards.
    const Index fewest = std::max(least_leaf_size(), range.size() / 8);
    const Index most = range.size() - fewest;
    Index front = count_up_to(middle_value);
    if (box(node).low[axis] == box(node).high[axis]) {
      front = range.size() / 2;
    } else if (front < fewest || front > most) {
      const float median = sample_median(values, range.size());
      front = count_up_to(median);
      if (front > most) front = count_up_to(std::nextafter(median, -HUGE_VALF));
    }
    front = std::clamp(front, fewest, most);
    // Finding a rank is slow, so only the last few cuts follow the grain.
    if (range.size() <= 6 * leaf_size_ && front % grain_ != 0) {
      front = std::min(front + grain_ / 2, most) / grain_ * grain_;
      count_up_to(value_at_rank(values, range.size(), front - 1));
    }
    const auto middle = static_cast<std::int32_t>(range.first + front);

    // Cuts lie a leaf apart, so a cut's position gives its children numbers of their own.
    const auto left = static_cast<Node>(2 * (middle / least_leaf_size()));
    nodes_[node].left = left;
    nodes_[left] = {nodes_[node].first, middle, root};
    nodes_[left + 1] = {middle, nodes_[node].last, root};
  }

  static float value_at_rank(const float* values, Index count, Index rank) {
    std::vector<float> copy(values, values + count);
    std::nth_element(copy.begin(), copy.begin() + rank, copy.end());
    return copy[rank];
  }

  static float sample_median(const float* values, Index count) {
    std::array<float, 9> sample{};
    constexpr Index size = sample.size();
    for (Index i = 0; i < size; ++i) sample[i] = values[(2 * i + 1) * count / (2 * size)];
    std::nth_element(sample.begin(), sample.begin() + size / 2, sample.end());
    return sample[size / 2];
  }

  /// The ids count as the column after the last.
  void split_column(Node node, Index col, const std::uint16_t* sides, Scratch& scratch) {
    const Range range = this->range(node);
    scratch.values.make_room(range.size());
    if (col == points_.dims) {
      kernels_->split(points_.ids + range.first, range.size(), sides, scratch.values.data());
      return;
    }
    kernels_->split(column(col, range), range.size(), sides, scratch.values.data());
    for (const Node child : children(node)) fit_box(child, col);
  }

  void fit_box(Node node, Index col) {
    const auto [low, high] = kernels_->interval(column(col, range(node)), range(node).size());
    boxes_[2 * points_.dims * node + col] = low;
    boxes_[2 * points_.dims * node + points_.dims + col] = high;
  }

  const simd::ListKernels* kernels_;
  Index leaf_size_;
  Index grain_ = 1;
  ColumnSet storage_;
  simd::Columns points_{};
  Buffer<NodeRecord> nodes_;
  Buffer<float> boxes_;
  std::vector<Node> subtrees_;
};

}  // namespace covey::detail
