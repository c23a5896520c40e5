// Many rows, many columns, threads and real data.

#include <algorithm>
#include <vector>

#include "catch.hpp"
#include "covey/density.hpp"
#include "covey/npy.hpp"
#include "data.hpp"
#include "density/checks.hpp"
#include "density/reference.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

TEST_CASE("inputs large enough for threads give the same bits by every route") {
  const auto [layout, cols] =
      GENERATE(std::pair(Layout::blobs, 2), std::pair(Layout::lattice, 7),
               std::pair(Layout::heavy_tails, 3), std::pair(Layout::blobs, 20));
  const Matrix<float> points = make_points<float>(layout, cols > 3 ? 3000 : 12000, cols);
  const double eps = std::max(1e-9, k_distance_curve(points, {.min_points = 6})[points.rows() / 3]);
  const NeighborGraph graph = neighbor_graph(points, {.eps = eps, .threads = 1});
  const DensityHierarchy hierarchy = hdbscan(points, {.threads = 1});
  for (const int threads : {2, 3, 7}) {
    CAPTURE(name(layout), cols, threads);
    const Cpu cpu = some_cpu(threads);
    check_same(dbscan(points, {eps, 6, {}, threads}, {}, cpu), dbscan(graph, 6));
    check_same(optics(points, {6, eps, {}, threads}, cpu), optics(graph, 6));
    const DensityHierarchy again = hdbscan(points, {.threads = threads}, cpu);
    CHECK((again.spanning_tree == hierarchy.spanning_tree));
    CHECK((again.condensed_tree.clusters == hierarchy.condensed_tree.clusters));
    CHECK((again.probabilities == hierarchy.probabilities));
  }
}

TEST_CASE("whole nodes within eps are counted exactly") {
  const Matrix<float> points = make_points<float>(Layout::uniform, 5000, 1);
  const Values curve = k_distance_curve(points, {.min_points = 3000});
  const double eps = curve[2000];
  const auto found = dbscan(points, {.eps = eps, .min_points = 3000});
  CHECK(std::count(found.is_core.begin(), found.is_core.end(), 1) ==
        std::count_if(curve.begin(), curve.end(), [&](double core) { return core <= eps; }));
}

TEST_CASE("a thousand columns, in either storage order") {
  const Matrix<float> points = make_points<float>(Layout::blobs, 140, 1000);
  const Distances distances = all_distances(points);
  const double eps = reference_cores(distances, 4)[0];
  const Eigen::MatrixXf by_columns = points;
  check_same(dbscan(by_columns, {eps, 4}), reference_dbscan(distances, eps, 4));
  check_same(optics(by_columns, {4}), reference_optics(distances, 4, infinite));
}

TEST_CASE("100,000 points within eps of each other are one cluster") {
  const Matrix<float> points = make_points<float>(Layout::uniform, 100'000, 2);
  CHECK((dbscan(points, {.eps = 2}).labels == Labels(100'000, 0)));
  CHECK_THROWS_WITH(neighbor_graph(points, {.eps = 2, .max_bytes = 1'000'000'000}),
                    ContainsSubstring("9999900000 entries and 120 GB; max_bytes allows 1 GB"));

  const Matrix<float> stacks =
      tabulate<float>(100'000, 3, [](Index row, Index) { return row % 2; });
  CHECK(dbscan(stacks, {.eps = 1e-30}).clusters == 2);
  CHECK(extract_dbscan(optics(stacks), 1).clusters == 2);
  CHECK(hdbscan(stacks).clusters == 2);
}

TEST_CASE("a graph's entries are counted where only some nodes lie wholly within eps") {
  const auto points = tabulate<float>(9000, 1, [](Index row, Index) { return row * 7 % 9000; });
  // There are 9000 - g pairs at a distance of g, and each gives two entries.
  const Index entries = Index{5000} * (8999 + 4000);
  CHECK_THROWS_WITH(neighbor_graph(points, {.eps = 5000, .max_bytes = 1}),
                    ContainsSubstring("of " + std::to_string(entries) + " entries"));
}

TEST_CASE("a graph beyond the machine's memory is refused by default") {
  const Matrix<float> points = make_points<float>(Layout::uniform, 600'000, 1);
  CHECK_THROWS_WITH(neighbor_graph(points, {.eps = 2}), ContainsSubstring("4320 GB"));
}

TEST_CASE("DBSCAN of real scans and cities gives scikit-learn's counts") {
  SKIP_WITHOUT_DATA();
  const auto counts = [](const auto& points, double eps) {
    const DensityClustering found = dbscan(points, {eps, 10});
    return std::vector<Index>{found.clusters,
                              std::count(found.is_core.begin(), found.is_core.end(), 1),
                              std::count(found.labels.begin(), found.labels.end(), noise)};
  };
  CHECK(counts(read_npy<float>(data_file("kinect.npy")), 0.01) ==
        std::vector<Index>{263, 222'438, 13'383});
  CHECK(counts(read_npy<float>(data_file("room-scan.npy")), 0.05) ==
        std::vector<Index>{258, 66'242, 42'100});
  CHECK(counts(read_npy<double>(data_file("cities-latlon.npy")), 0.3000000003) ==
        std::vector<Index>{575, 105'307, 30'841});
}

}  // namespace
}  // namespace covey::test
