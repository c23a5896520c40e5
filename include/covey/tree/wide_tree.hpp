#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/simd/kernels.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// A kd-tree's leaves under nodes of up to 16 branches, whose boxes one vector tests at once. It
/// serves searches around single points, several times faster than the binary nodes do.
class WideTree {
 public:
  using Branch = std::int32_t;

  /// One worker's scratch space, for one use at a time.
  class Room {
   public:
    simd::LeafRoom for_leaves_of(const WideTree& tree) {
      first_.make_room(tree.node_count());
      second_.make_room(tree.branch_limit());
      return {first_.data(), second_.data()};
    }

    simd::Visits for_visits_to(const WideTree& tree) {
      const Index size = (tree.heights_.back() + 1) * simd::visits_per_round * simd::branch_count;
      first_.make_room(size);
      second_.make_room(size);
      return {first_.data(), second_.data(), 0};
    }

   private:
    Buffer<std::int32_t> first_;
    Buffer<std::int32_t> second_;
  };

  /// It borrows the tree's points.
  WideTree(const KdTree& tree, const simd::Kernels& kernels, int threads)
      : kernels_(&kernels.lists), points_(tree.points()) {
    add_node(gather(tree, KdTree::root));
    boxes_ = Buffer<float>(2 * points_.dims * std::ssize(children_));
    fit_boxes(threads);
  }

  [[nodiscard]] simd::WideNodes nodes() const {
    return {points_,
            boxes_.data(),
            children_.data(),
            leaves_.data(),
            static_cast<std::int32_t>(node_count() - 1),
            list_margin(points_.dims)};
  }

  [[nodiscard]] Index node_count() const { return std::ssize(sizes_); }

  /// Branches are numbered below this, for tables that users keep beside them.
  [[nodiscard]] Index branch_limit() const { return std::ssize(children_); }

  /// The positions of a leaf's points; none for any other branch.
  [[nodiscard]] Range range(Branch branch) const {
    return {leaves_[branch].first, Index{leaves_[branch].first} + leaves_[branch].count};
  }

  /// A bound on the norms of a branch's points, for margins.
  [[nodiscard]] float size_of(Branch branch) const {
    float size = 0;
    for (Index col = 0; col < points_.dims; ++col) {
      const float* low = &boxes_[sides_at(branch, col)];
      size += std::max(-low[0], low[simd::branch_count]);
    }
    return size;
  }

  /// Fits the boxes to the points, which the caller may have moved.
  void fit_boxes(int threads) {
    parallel_blocks(branch_limit(), 1024, threads, [&](Range branches, int) {
      for (auto branch = static_cast<Branch>(branches.first); branch < branches.last; ++branch) {
        const Range range = this->range(branch);
        for (Index col = 0; col < points_.dims; ++col) {
          const float* values = points_.values + col * points_.stride + range.first;
          set_sides(branch, col,
                    range.size() > 0 ? kernels_->interval(values, range.size()) : unused);
        }
      }
    });
    // A node comes after its children.
    for (Index node = 0; node + 1 < node_count(); ++node) {
      for (Index col = 0; col < points_.dims; ++col) {
        const float* low = &boxes_[sides_at(node * simd::branch_count, col)];
        set_sides(parents_[node], col,
                  {kernels_->interval(low, sizes_[node]).low,
                   kernels_->interval(low + simd::branch_count, sizes_[node]).high});
      }
    }
  }

  /// Sets, for each node, a bit for each branch that leads to a leaf whose range is `chosen`.
  void mark_branches(FunctionRef<bool(Range)> chosen, std::uint16_t* marks, int threads) const {
    parallel_blocks(node_count(), 64, threads, [&](Range nodes, int) {
      for (Index node = nodes.first; node < nodes.last; ++node) {
        unsigned bits = 0;
        for (Index place = sizes_[node]; place-- > 0;) {
          const Range leaf = range(static_cast<Branch>(node * simd::branch_count + place));
          bits = 2 * bits + (chosen(leaf) ? 1 : 0);
        }
        marks[node] = static_cast<std::uint16_t>(bits);
      }
    });
    for (Index node = 0; node + 1 < node_count(); ++node) {
      if (marks[node] == 0) continue;
      std::uint16_t& above = marks[parents_[node] / simd::branch_count];
      above = static_cast<std::uint16_t>(above | 1U << parents_[node] % simd::branch_count);
    }
  }

  /// In a table by branch, sets each entry that is not a leaf's to the greatest of those below it.
  void set_maxima(float* table) const {
    for (Index node = 0; node + 1 < node_count(); ++node)
      table[parents_[node]] = maximum(node, table);
  }

  /// The same, after one leaf's entry has changed.
  void update_maxima(Branch leaf, float* table) const {
    for (Index node = leaf / simd::branch_count; node + 1 < node_count();
         node = parents_[node] / simd::branch_count) {
      const float most = maximum(node, table);
      if (std::exchange(table[parents_[node]], most) == most) return;
    }
  }

 private:
  static constexpr std::int32_t no_child = -1;
  static constexpr simd::Interval unused = {std::numeric_limits<float>::infinity(),
                                            std::numeric_limits<float>::infinity()};

  /// A branch that has no node yet.
  struct OpenBranch {
    std::int32_t child;
    simd::LeafRange leaf;
  };
  using Branches = std::vector<OpenBranch>;

  [[nodiscard]] float maximum(Index node, const float* table) const {
    return kernels_->interval(table + node * simd::branch_count, sizes_[node]).high;
  }

  /// The branches that cover a binary node. They get a node of their own only when they no longer
  /// fit in one with their sibling's, so every node but the root is at least half full.
  Branches gather(const KdTree& tree, KdTree::Node node) {
    if (tree.is_leaf(node)) {
      const Range range = tree.range(node);
      return {{no_child,
               {static_cast<std::int32_t>(range.first), static_cast<std::int32_t>(range.size())}}};
    }
    const auto [left, right] = tree.children(node);
    Branches first = gather(tree, left);
    Branches second = gather(tree, right);
    while (std::ssize(first) + std::ssize(second) > simd::branch_count) {
      Branches& larger = first.size() >= second.size() ? first : second;
      larger = {{add_node(larger), {0, 0}}};
    }
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  std::int32_t add_node(const Branches& branches) {
    Index height = 1;
    for (const OpenBranch& branch : branches) {
      if (branch.child != no_child) {
        parents_[branch.child] = static_cast<Branch>(branch_limit());
        height = std::max(height, heights_[branch.child] + 1);
      }
      children_.push_back(branch.child != no_child ? branch.child
                                                   : ~static_cast<Branch>(branch_limit()));
      leaves_.push_back(branch.leaf);
    }
    sizes_.push_back(std::ssize(branches));
    heights_.push_back(height);
    parents_.push_back(0);
    children_.resize(node_count() * simd::branch_count, no_child);
    leaves_.resize(children_.size());
    return static_cast<std::int32_t>(node_count() - 1);
  }

  [[nodiscard]] Index sides_at(Index branch, Index col) const {
    const Index place = branch % simd::branch_count;
    return 2 * (points_.dims * (branch - place) + col * simd::branch_count) + place;
  }

  void set_sides(Branch branch, Index col, simd::Interval sides) {
    boxes_[sides_at(branch, col)] = sides.low;
    boxes_[sides_at(branch, col) + simd::branch_count] = sides.high;
  }

  const simd::ListKernels* kernels_;
  simd::Columns points_;
  std::vector<std::int32_t> children_;
  std::vector<simd::LeafRange> leaves_;
  std::vector<Index> sizes_;     // by node: its branches in use
  std::vector<Index> heights_;   // by node
  std::vector<Branch> parents_;  // by node: the branch that leads to it
  Buffer<float> boxes_;
};

}  // namespace covey::detail
