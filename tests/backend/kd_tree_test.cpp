#include "covey/tree/kd_tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

using detail::KdTree;

struct Planted {
  Planted(const Matrix<double>& points, const KernelSet& set, int threads, Index leaf_size)
      : data("points", points, {}, *set.kernels, threads),
        frame(points, data.magnitudes().largest),
        tree(data, frame, leaf_size) {}

  [[nodiscard]] Labels order() const {
    return {tree.points().ids, tree.points().ids + data.rows()};
  }

  Dataset<double> data;
  detail::Frame<double> frame;
  KdTree tree;
};

bool has_tight_box(const KdTree& tree, KdTree::Node node) {
  const simd::Columns points = tree.points(node);
  for (Index col = 0; col < points.dims; ++col) {
    const float* values = points.values + col * points.stride;
    const auto [low, high] = std::minmax_element(values, values + points.count);
    if (tree.box(node).low[col] != *low || tree.box(node).high[col] != *high) return false;
  }
  return true;
}

void require_sound_subtree(const KdTree& tree, KdTree::Node node) {
  const detail::Range range = tree.range(node);
  REQUIRE(node < tree.node_limit());
  REQUIRE(has_tight_box(tree, node));
  REQUIRE(tree.is_leaf(node) == (range.size() <= tree.leaf_size()));
  if (tree.is_leaf(node)) return;
  const auto [left, right] = tree.children(node);
  REQUIRE(tree.range(left).first == range.first);
  REQUIRE(tree.range(left).last == tree.range(right).first);
  REQUIRE(tree.range(right).last == range.last);
  for (const KdTree::Node child : {left, right}) {
    REQUIRE(tree.range(child).size() >= range.size() / 8);
    require_sound_subtree(tree, child);
  }
}

void require_each_point_once(const Planted& planted) {
  const simd::Columns stored = planted.tree.points();
  Labels in_subtrees;
  for (const KdTree::Node node : planted.tree.subtrees()) {
    const simd::Columns points = planted.tree.points(node);
    in_subtrees.insert(in_subtrees.end(), points.ids, points.ids + points.count);
  }
  Labels all(planted.data.rows());
  std::iota(all.begin(), all.end(), 0);
  require_same_bits(sorted(in_subtrees), all);

  const auto found = tabulate<float>(stored.count, stored.dims, [&](Index position, Index col) {
    return stored.values[col * stored.stride + position];
  });
  const auto expected = tabulate<float>(stored.count, stored.dims, [&](Index position, Index col) {
    return planted.frame.column(col)(planted.data.row(stored.ids[position])[col]);
  });
  require_same_bits(found, expected);
}

TEST_CASE("A kd-tree is balanced and tight, and the same on any threads and kernels") {
  for (const Layout layout : all_layouts) {
    for (const auto& [rows, leaf_size] : {std::pair{1, 16}, {17, 16}, {3001, 16}, {5000, 256}}) {
      CAPTURE(name(layout), rows, leaf_size);
      const auto points = make_points<double>(layout, rows, 3);
      const Planted alone(points, kernel_sets().front(), 1, leaf_size);
      for (const KernelSet& set : kernel_sets()) {
        const Planted shared(points, set, 3, leaf_size);
        require_sound_subtree(shared.tree, KdTree::root);
        require_each_point_once(shared);
        require_same_bits(shared.order(), alone.order());
      }
    }
  }
}

TEST_CASE("A kd-tree finds every point within a radius, even on its very edge") {
  for (const Layout layout : all_layouts) {
    INFO(name(layout));
    const auto points = make_points<double>(layout, 1000, 3);
    const Planted planted(points, kernel_sets().front(), 1, 16);
    for (Index query = 0; query < 50; ++query) {
      std::vector<double> distances(points.rows());
      for (Index row = 0; row < points.rows(); ++row) {
        distances[row] = planted.data.distance(&points(query, 0), &points(row, 0));
      }
      const double edge = sorted(distances)[query];
      const float radius = planted.frame.length_above(edge);
      float centre[3];
      planted.frame.map_point(&points(query, 0), centre);
      planted.tree.visit_near(centre, radius, [&](Index row) {
        distances[row] = HUGE_VAL;
        return radius;
      });
      REQUIRE(*std::min_element(distances.begin(), distances.end()) > edge);
    }
  }
}

}  // namespace
}  // namespace covey::test
