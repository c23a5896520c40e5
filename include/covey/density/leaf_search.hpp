#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "covey/density/leaf_index.hpp"
#include "covey/density/leaf_mask.hpp"

namespace covey::detail {

/// Searches a `LeafIndex` for all the points of one leaf at once, each with a radius of its own.
///
/// The queries walk the tree together, and a mask says which of them a node still concerns. So
/// boxes and points are both tested a vector at a time. It is one worker's, and reusable.
template <Scalar T>
class LeafSearch {
 public:
  /// Makes a leaf's points the queries, with the radius of an exact length.
  void start(const LeafIndex<T>& index, Node leaf, double length) {
    index_ = &index;
    leaf_ = leaf;
    length_ = length;
    screened_ = 0;
    nearest_first_ = std::isinf(length);
    queries_ = index.tree().points(leaf);
    centre_.make_room(queries_.dims);
    const auto [low, high] = index.tree().box(leaf);
    float squares = 0;
    for (Index col = 0; col < queries_.dims; ++col) {
      centre_[col] = (low[col] + high[col]) / 2;
      squares += std::max(low[col] * low[col], high[col] * high[col]);
    }
    // The largest size stands for every query's. Margins have room for its rounding.
    box_error_ = screen_error_ = {list_margin(queries_.dims), std::sqrt(squares)};
    if (const LeafTiles<T>* tiles = index.tiles()) {
      rows_ = tiles->rows(leaf, store_);
      screen_error_ = {tiles->margin(),
                       *std::max_element(rows_.steps, rows_.steps + queries_.count)};
    }
    const float radius = index.radius(length);
    std::fill_n(box_limits_, leaf_capacity, box_error_.most_measured(radius));
    std::fill_n(limits_.maybe, leaf_capacity, screen_error_.most_measured(radius));
    std::fill_n(limits_.surely, leaf_capacity, screen_error_.surely_within(radius));
  }

  [[nodiscard]] LeafMask queries() const { return all_of(queries_.count); }
  [[nodiscard]] Position position(int query) const { return index_->first(leaf_) + query; }

  /// How many pairs of points have been screened since `start`.
  [[nodiscard]] Index screened() const { return screened_; }

  /// Lowers a query's radius, in the screens' frame. After this, `within` is not for that query.
  void shrink(int query, float radius) {
    nearest_first_ = true;
    box_limits_[query] = std::min(box_limits_[query], box_error_.most_measured(radius));
    limits_.maybe[query] = std::min(limits_.maybe[query], screen_error_.most_measured(radius));
  }

  /// Shrinks each radius to what holds `rank` points of the queries' own leaf, if it has so many.
  void shrink_to_own(Index rank) {
    if (rank > queries_.count) return;
    // Every query finds itself, so all are measured. They share a margin, so either end will do.
    screen(leaf_, queries(), [](Node, LeafMask) {});
    float cuts[leaf_capacity];
    index_->kernels().cut_targets(hits_, queries_.count, rank, cuts);
    for (const int query : EachOf(queries())) shrink(query, radius_above(cuts[query]));
  }

  /// Walks the subtree of `top`, which holds the queries: their own leaf first, then outwards.
  /// `wanted(node)` gives the queries that care about a node. `visit(leaf, queries)` is called with
  /// those of them that may have a point of that leaf within their radius, themselves included.
  template <class Wanted, class Visit>
  void run(const Wanted& wanted, const Visit& visit, Node top = KdTree::root) {
    if (top == leaf_) return screen(leaf_, queries() & wanted(leaf_), visit);
    auto [own, other] = index_->tree().children(top);
    if (index_->first(other) <= index_->first(leaf_)) std::swap(own, other);
    run(wanted, visit, own);
    descend(other, queries(), wanted, visit);
  }

  /// In a visit: the points of the leaf that may be within a query's radius.
  [[nodiscard]] LeafMask candidates(int query) const { return hits_.maybe[query]; }

  /// In a visit: the screen's squared distances from a query to the points of the leaf.
  [[nodiscard]] const float* measured(int query) const { return hits_.measured[query]; }

  /// In a visit: of some points of the leaf, exactly those within the length given to `start`.
  [[nodiscard]] LeafMask within(int query, Node leaf, LeafMask among = ~LeafMask{0}) const {
    LeafMask found = hits_.surely[query] & among;
    for (const int target : EachOf(hits_.maybe[query] & among & ~found)) {
      if (index_->length(position(query), index_->first(leaf) + target) <= length_) {
        found |= only(target);
      }
    }
    return found;
  }

  /// A point that measures more than this is outside a query's radius.
  [[nodiscard]] float limit(int query) const { return limits_.maybe[query]; }

  /// The same for any radius.
  [[nodiscard]] float limit_for(float radius) const { return screen_error_.most_measured(radius); }

  /// A radius that covers any point that measures `measured`.
  [[nodiscard]] float radius_above(float measured) const {
    return screen_error_.length_above(measured);
  }

  /// Whether the boxes alone show all of a large node to be within the starting length of every
  /// query. Small nodes are not worth the test.
  [[nodiscard]] bool covers(Node node) const {
    if (index_->count(node) < 16 * leaf_capacity) return false;
    const simd::Box own = index_->tree().box(leaf_);
    const simd::Box other = index_->tree().box(node);
    float squares = 0;
    for (Index col = 0; col < queries_.dims; ++col) {
      const float span = std::max(own.high[col] - other.low[col], other.high[col] - own.low[col]);
      squares += span * span;
    }
    return squares < box_limits_[0] && squares <= box_error_.surely_within(index_->radius(length_));
  }

 private:
  /// A screen's margin, for queries of one size.
  struct Error {
    simd::Margin margin;
    float size;

    [[nodiscard]] float most_measured(float radius) const {
      return simd::most_measured(margin, radius, size);
    }

    [[nodiscard]] float length_above(float measured) const {
      return simd::longest_for(margin, measured, size);
    }

    /// The inverse of `length_above`, once the room that `LeafIndex::radius` adds is taken back.
    [[nodiscard]] float surely_within(float radius) const {
      const float length = radius * (1 - 0x1p-18F) - margin.linear * size;
      const float root = (length - 2 * simd::smallest_length) / (1 + margin.relative);
      return root > 0 ? root * root - size * margin.squared * size : -HUGE_VALF;
    }
  };

  template <class Wanted, class Visit>
  void descend(Node node, LeafMask chosen, const Wanted& wanted, const Visit& visit) {
    const KdTree& tree = index_->tree();
    chosen &= wanted(node);
    if (chosen == 0) return;
    const bool use_boxes = index_->count(node) > least_boxed_;
    if (use_boxes) {
      const LeafMask near =
          index_->kernels().near_box(queries_, chosen, box_limits_, tree.box(node));
      if (index_->tiles() != nullptr) judge_boxes(chosen, near);
      chosen = near;
      if (chosen == 0) return;
    }
    if (tree.is_leaf(node)) return screen(node, chosen, visit);
    auto [nearer, further] = tree.children(node);
    if (use_boxes && nearest_first_ &&
        tree.squared_gap(further, centre_.data()) < tree.squared_gap(nearer, centre_.data())) {
      std::swap(nearer, further);
    }
    descend(nearer, chosen, wanted, visit);
    descend(further, chosen, wanted, visit);
  }

  /// In many dimensions a box costs as much as a sixth of a leaf, and may rule out nothing. So the
  /// smaller nodes go untested while under one test in six is of use.
  void judge_boxes(LeafMask before, LeafMask after) {
    const bool useful = 4 * std::popcount(after) <= 3 * std::popcount(before);
    least_boxed_ = useful ? least_boxed_ / 2 : std::min<Index>(least_boxed_ * 9 / 8 + 1, 2048);
  }

  template <class Visit>
  void screen(Node leaf, LeafMask chosen, const Visit& visit) {
    const simd::LeafKernels& kernels = index_->kernels();
    screened_ += std::popcount(chosen) * index_->count(leaf);
    const LeafMask found =
        index_->tiles() != nullptr
            ? kernels.screen_tiles(rows_, chosen, limits_, index_->tiles()->tiles(leaf), hits_)
            : kernels.screen_columns(queries_, chosen, limits_, index_->tree().points(leaf), hits_);
    if (found != 0) visit(leaf, found);
  }

  simd::LeafHits hits_;
  simd::LeafLimits limits_;
  float box_limits_[leaf_capacity];
  const LeafIndex<T>* index_;
  Node leaf_;
  double length_;
  Index screened_;
  simd::Columns queries_;
  Buffer<float> centre_;
  QuantizedStore store_;
  simd::QuantizedRows rows_;
  Error box_error_;
  Error screen_error_;
  bool nearest_first_;  ///< the order matters only once radii shrink
  Index least_boxed_ = 0;
};

}  // namespace covey::detail
