// Small inputs whose answers can be read off.

#include <cmath>

#include "catch.hpp"
#include "covey/density.hpp"
#include "density/checks.hpp"
#include "density/reference.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

TEST_CASE("a border point joins the lower cluster, and does not join the two") {
  const auto found = dbscan(on_a_line({0, 1, 2, 3, 8, 13, 14, 15, 16}), {5, 4});
  CHECK(found.labels == Labels{0, 0, 0, 0, 0, 1, 1, 1, 1});
  CHECK(found.is_core[4] == 0);
  CHECK(found.predict(on_a_line({0, 1, 2, 3, 8, 13, 14, 15, 16}),
                      on_a_line({8, 9, 21, 22, 1e90})) == Labels{0, 1, 1, noise, noise});
}

TEST_CASE("the radius is inclusive") {
  const auto line = tabulate(3, 2, [](Index row, Index col) { return row * (3 + col); });
  CHECK(dbscan(line, {5, 3}).labels == Labels{0, 0, 0});
  CHECK(dbscan(line, {std::nextafter(5.0, 0.0), 3}).labels == Labels(3, noise));

  const auto corners = tabulate(2, 3, [](Index row, Index) { return row; });
  const double eps = std::sqrt(3.0);
  CHECK(dbscan(corners, {eps, 2}).labels == Labels{0, 0});
  CHECK(dbscan(neighbor_graph(corners, {eps}), 2).labels == Labels{0, 0});
  CHECK(extract_dbscan(optics(corners, {2, eps}), eps).labels == Labels{0, 0});
}

TEST_CASE("weights are summed exactly") {
  const Matrix<double> stack = Matrix<double>::Zero(10, 1);
  CHECK(dbscan(stack, {1, 1}, Values(10, 0.1)).clusters == 1);  // one by one they fall short
  CHECK(dbscan(stack, {1, 1}, Values(10, 0.0999999999)).clusters == 0);
}

TEST_CASE("OPTICS breaks ties by row") {
  const ClusterOrdering found = optics(on_a_line({0, 3, -4, 7, -6, 20}), {.min_points = 2});
  CHECK(found.order == Rows{0, 1, 2, 4, 3, 5});
  CHECK(found.reachability == Values{infinite, 3, 4, 4, 2, 13});
  CHECK(found.predecessor == Rows{-1, 0, 0, 1, 2, 3});
}

TEST_CASE("with no cores, all is noise") {
  const auto points = on_a_line({0, 10, 20, 30, 40});
  for (const ClusterOrdering& found : {optics(points, {3, 1}), optics(points, {6})}) {
    CHECK(found.order == Rows{0, 1, 2, 3, 4});
    CHECK(extract_dbscan(found, found.max_eps).labels == Labels(5, noise));
    CHECK(extract_xi(found, 0.05).labels == Labels(5, noise));
  }
  CHECK(dbscan(on_a_line({1}), {.eps = 1}).labels == Labels{noise});
  CHECK(hdbscan(on_a_line({1})).labels == Labels{noise});
  CHECK(hdbscan(on_a_line({1, 2}), {.allow_single_cluster = true}).clusters == 0);
}

TEST_CASE("xi leaves out a far point, on whichever side it lies") {
  const double far = GENERATE(-300.0, 1000.0);
  const auto found =
      extract_xi(optics(on_a_line({0, 1, 2, 3, 4, 100, 101, 102, 103, 104, far}), {3}), 0.3);
  CHECK(found.labels == Labels{0, 0, 0, 0, 0, 1, 1, 1, 1, 1, noise});
  CHECK(found.hierarchy.size() == 3);
}

TEST_CASE("xi takes stacks of equal rows as clusters") {
  const auto points = on_a_line({0, 0, 0, 0, 0, 0, 10, 10, 10, 10, 10, 10, 50});
  CHECK(extract_xi(optics(points, {3}), 0.05).labels ==
        Labels{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, noise});
}

TEST_CASE("predecessor correction drops a row that was reached from another cluster") {
  ClusterOrdering ordering = optics(on_a_line({0, 1, 2, 3, 4, 5, 6, 7}), {2});
  ordering.reachability = {infinite, 1, 1, 10, 1, 1, 10, 100};
  ordering.predecessor = {-1, 0, 1, 2, 3, 4, 0, 6};
  CHECK(extract_xi(ordering, 0.3).labels == Labels{0, 0, 0, 1, 1, 1, noise, noise});
  CHECK(extract_xi(ordering, 0.3, {.predecessor_correction = false}).labels[6] == 1);
}

TEST_CASE("HDBSCAN's tree, selections and probabilities on a small line") {
  const auto points = on_a_line({0, 1, 3, 7, 8, 9, 100, 101, 102, 1000});
  HdbscanOptions options = {.min_cluster_size = 3, .min_points = 1};
  const DensityHierarchy found = hdbscan(points, options);
  CHECK(found.labels == Labels{0, 0, 0, 1, 1, 1, 2, 2, 2, noise});
  CHECK(found.probabilities == Values{1, 1, 1, 1, 1, 1, 1, 1, 1, 0});
  const CondensedTree& tree = found.condensed_tree;
  REQUIRE(tree.clusters.size() == 5);
  const CondensedTree::Cluster first = tree.clusters[tree.cluster[0]];
  CHECK(first == CondensedTree::Cluster{first.parent, 0, 3, 0.25, 0.75});
  CHECK(tree.clusters[first.parent].stability == Approx(6 * (0.25 - 1.0 / 91)));

  const auto tail = on_a_line({0, 1, 2, 4, 8});
  CHECK(hdbscan(tail, options).clusters == 0);
  options.allow_single_cluster = true;
  CHECK(hdbscan(tail, options).probabilities == Values{1, 1, 1, 0.5, 0.25});

  const auto close = on_a_line({0, 4, 8, 13, 17, 21, 100, 101, 102});
  options.allow_single_cluster = false;
  CHECK(hdbscan(close, options).clusters == 2);
  options.selection = ClusterSelection::leaves;
  CHECK(hdbscan(close, options).clusters == 3);
}

}  // namespace
}  // namespace covey::test
