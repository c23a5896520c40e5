// Each method against its definition, on seeded inputs.

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "catch.hpp"
#include "covey/density.hpp"
#include "density/checks.hpp"
#include "density/reference.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

/// One input of a property test.
template <class T>
struct Trial {
  Matrix<T> points;
  Distances distances;
  Index min_points;
  Cpu cpu;
  int threads;
  Index turn;

  /// Distances that occur in the data, so that some pairs lie exactly at the radius.
  [[nodiscard]] Values radii() const {
    Values cores = reference_cores(distances, std::min(min_points + 1, distances.rows()));
    std::sort(cores.begin(), cores.end());
    Values radii = {cores[cores.size() / 3], cores[cores.size() * 9 / 10], distances.mean()};
    for (double& radius : radii) radius = std::max(radius, 1e-300);
    return radii;
  }
};

/// Every layout, in few and in many dimensions, and on one thread and several.
template <class T>
void for_each_trial(const std::function<void(const Trial<T>&)>& test) {
  constexpr Index shapes[][2] = {{350, 1}, {600, 2}, {400, 5}, {420, 17}, {150, 130}};
  Index turn = sizeof(T);
  for (const Layout layout : all_layouts) {
    for (const auto& shape : shapes) {
      const Index rows = shape[0];
      const Index cols = shape[1];
      ++turn;
      const Index min_points = std::array{1, 2, 3, 5, 8, 4, 70}[turn % 7];
      CAPTURE(name(layout), rows, cols, min_points, turn);
      const Matrix<T> points = make_points<T>(layout, rows, cols, turn);
      test(
          {points, all_distances(points), min_points, some_cpu(turn), turn % 2 == 0 ? 1 : 3, turn});
    }
  }
}

TEMPLATE_TEST_CASE("DBSCAN equals its definition", "", float, double) {
  for_each_trial<TestType>([](const Trial<TestType>& trial) {
    for (const double eps : trial.radii()) {
      CAPTURE(eps);
      const auto weights =
          make_weights<TestType>(all_weightings[trial.turn % 4], trial.points.rows());
      const Values wide(weights.begin(), weights.end());
      const auto expected = reference_dbscan(trial.distances, eps, trial.min_points, wide);
      const auto found =
          dbscan(trial.points, {eps, trial.min_points, {}, trial.threads}, weights, trial.cpu);
      check_same(found, expected);
      CHECK((found.predict(trial.points, trial.points) == expected.labels));
    }
  });
}

TEMPLATE_TEST_CASE("OPTICS equals its definition", "", float, double) {
  for_each_trial<TestType>([](const Trial<TestType>& trial) {
    for (const double max_eps : {trial.radii()[trial.turn % 2], infinite}) {
      CAPTURE(max_eps);
      check_same(optics(trial.points, {trial.min_points, max_eps, {}, trial.threads}, trial.cpu),
                 reference_optics(trial.distances, trial.min_points, max_eps));
    }
  });
}

TEMPLATE_TEST_CASE("HDBSCAN equals its definition", "", float, double) {
  for_each_trial<TestType>([](const Trial<TestType>& trial) {
    const Index size = 2 + trial.turn % 9;
    const DensityHierarchy found = hdbscan(
        trial.points,
        {.min_cluster_size = size, .min_points = trial.min_points, .threads = trial.threads},
        trial.cpu);
    const Values cores = reference_cores(trial.distances, trial.min_points);
    CHECK((found.core_distance == cores));

    const std::vector<SpanningEdge> tree = reference_tree(trial.distances, cores);
    const auto is_right = [&](SpanningEdge edge, SpanningEdge expected) {
      return edge.low < edge.high && edge.weight == expected.weight &&
             edge.weight == std::max({cores[edge.low], cores[edge.high],
                                      trial.distances(edge.low, edge.high)});
    };
    CHECK(std::equal(found.spanning_tree.begin(), found.spanning_tree.end(), tree.begin(),
                     tree.end(), is_right));

    const ReferenceHierarchy expected(tree, size);
    CHECK((found.condensed_tree.lambda == expected.lambda));
    CHECK((found.labels == in_row_order(expected.labels)));
  });
}

TEST_CASE("the neighbour graph has every pair within eps, and gives the same clusters") {
  for_each_trial<float>([](const Trial<float>& trial) {
    const double eps = trial.radii()[trial.turn % 3];
    const NeighborGraph graph =
        neighbor_graph(trial.points, {.eps = eps, .threads = trial.threads}, trial.cpu);
    Index wrong_lists = 0;
    for (std::int32_t row = 0; row < trial.points.rows(); ++row) {
      const auto distance = [&](std::int32_t other) { return trial.distances(row, other); };
      Rows expected;
      for (std::int32_t other = 0; other < trial.points.rows(); ++other) {
        if (other != row && distance(other) <= eps) expected.push_back(other);
      }
      std::ranges::stable_sort(expected, {}, distance);
      wrong_lists += !std::ranges::equal(graph.neighbors(row), expected) ||
                     !std::ranges::equal(graph.distances(row), expected, {}, {}, distance);
    }
    CHECK(wrong_lists == 0);
    const Values weights = make_weights<double>(all_weightings[trial.turn % 4], graph.rows());
    check_same(dbscan(graph, trial.min_points, weights),
               reference_dbscan(trial.distances, eps, trial.min_points, weights));
    check_same(optics(graph, trial.min_points),
               reference_optics(trial.distances, trial.min_points, eps));
  });
}

TEST_CASE("extraction at any eps gives DBSCAN's cores and their clusters") {
  const Matrix<float> points = make_points<float>(Layout::blobs, 1500, 2);
  const ClusterOrdering ordering = optics(points);
  for (const Index row : {0, 1, 2, 3}) {
    const double eps = ordering.core_distance[row];
    DensityClustering found = extract_dbscan(ordering, eps);
    DensityClustering expected = dbscan(points, {.eps = eps});
    for (Index i = 0; i < points.rows(); ++i) {
      if (expected.is_core[i] == 0 && expected.labels[i] != noise) {
        found.labels[i] = expected.labels[i] = noise;
      }
    }
    found.labels = in_row_order(found.labels);
    check_same(found, expected);
  }
}

}  // namespace
}  // namespace covey::test
