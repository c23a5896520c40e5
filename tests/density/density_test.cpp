// One file, since each would compile all of the methods again.

#include "covey/density.hpp"

#include <functional>

#include "catch.hpp"
#include "covey/npy.hpp"
#include "data.hpp"
#include "density/reference.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

using Rows = std::vector<std::int32_t>;
using Values = std::vector<double>;

/// Each instruction set of this processor in turn.
Cpu some_cpu(Index turn) {
  return Cpu(static_cast<InstructionSet>(turn % (static_cast<int>(best_instruction_set()) + 1)));
}

void check_same(const DensityClustering& found, const DensityClustering& expected) {
  CHECK(found.clusters == expected.clusters);
  CHECK((found.is_core == expected.is_core));
  CHECK((found.labels == expected.labels));
}

void check_same(const ClusterOrdering& found, const ClusterOrdering& expected) {
  CHECK((found.core_distance == expected.core_distance));
  CHECK((found.order == expected.order));
  CHECK((found.reachability == expected.reachability));
  CHECK((found.predecessor == expected.predecessor));
}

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

TEST_CASE("a graph beyond the machine's memory is refused by default") {
  const Matrix<float> points = make_points<float>(Layout::uniform, 600'000, 1);
  CHECK_THROWS_WITH(neighbor_graph(points, {.eps = 2}), ContainsSubstring("4320 GB"));
}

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

TEST_CASE("cosine and great-circle distances, and eps copied from them") {
  const bool cosine = GENERATE(true, false);
  const Metric metric = cosine ? Metric::cosine() : Metric::great_circle(Angle::degrees, 2);
  Matrix<float> points = make_points<float>(Layout::uniform, 300, cosine ? 4 : 2);
  if (!cosine) points = (points.array() - 0.5F).rowwise() * Eigen::Array2f(180, 360).transpose();
  const auto formula = [&](Index i, Index j) {
    const Eigen::VectorXd a = points.row(i).cast<double>() * (std::acos(-1.0) / 180);
    const Eigen::VectorXd b = points.row(j).cast<double>() * (std::acos(-1.0) / 180);
    if (cosine) return 1 - a.dot(b) / a.norm() / b.norm();
    return 2 * std::acos(std::sin(a[0]) * std::sin(b[0]) +
                         std::cos(a[0]) * std::cos(b[0]) * std::cos(a[1] - b[1]));
  };
  const NeighborGraph all = neighbor_graph(points, {.eps = 10, .metric = metric});
  Distances distances = Distances::Zero(300, 300);
  double worst = 0;
  for (Index row = 0; row < 300; ++row) {
    for (Index i = 0; i < 299; ++i) {
      const Index other = all.neighbors(row)[i];
      distances(row, other) = all.distances(row)[i];
      worst = std::max(worst, std::abs(distances(row, other) - formula(row, other)));
    }
  }
  CHECK(worst < 1e-9);

  const Values cores = reference_cores(distances, 5);
  for (Index row = 0; row < 10; ++row) {
    const auto found = dbscan(points, {cores[row], 5, metric});
    check_same(found, reference_dbscan(distances, cores[row], 5));
    CHECK((found.predict(points, points) == found.labels));
  }
  check_same(optics(points, {5, cores[0], metric}), reference_optics(distances, 5, cores[0]));
  CHECK((hdbscan(points, {.metric = metric}).core_distance == cores));
  CHECK(k_distance_curve(points, {.metric = metric})[0] == std::ranges::max(cores));
}

TEST_CASE("the sphere has no seam") {
  Matrix<double> places(4, 2);
  places << 0, 179.9, 0, -179.9, 90, 0, 90, 120;
  const Metric in_km = Metric::great_circle(Angle::degrees, earth_radius_km);
  CHECK(dbscan(places, {23, 2, in_km}).labels == Labels{0, 0, 1, 1});
  CHECK(dbscan(places, {22, 2, in_km}).labels == Labels{noise, noise, 0, 0});
  places *= std::acos(-1.0) / 180;
  CHECK(dbscan(places, {0.0035, 2, Metric::great_circle(Angle::radians, 1)}).clusters == 2);
}

/// A back end whose graph joins the first two rows, whatever they are.
struct PairingBackend {
  [[maybe_unused]] static constexpr std::string_view name = "pairing";

  struct Builder {
    static void count(std::span<Index> degrees) { degrees[0] = degrees[1] = 1; }
    static void fill(std::span<const Index> offsets, std::span<std::int32_t> neighbors,
                     std::span<double> lengths) {
      neighbors[offsets[0]] = 1;
      neighbors[offsets[1]] = 0;
      lengths[0] = lengths[1] = 0.5;
    }
  };

  template <class T>
  static Builder bind_graph(const Dataset<T>& /*data*/, double /*max_length*/) {
    return {};
  }
};

TEST_CASE("a back end can supply the graph") {
  STATIC_REQUIRE(GraphBackendFor<PairingBackend, float>);
  const NeighborGraph graph = neighbor_graph(on_a_line({0, 10, 20}), {1}, PairingBackend{});
  CHECK(dbscan(graph, 2).labels == Labels{0, 0, noise});
}

TEST_CASE("bad density arguments are named") {
  const auto points = on_a_line({0, 1, 2});
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Metric globe = Metric::great_circle(Angle::degrees, 1);
  const auto names = [](const char* text) { return ContainsSubstring(text); };
  CHECK_THROWS_WITH(dbscan(points, {}), names("eps is 0"));
  CHECK_THROWS_WITH(dbscan(points, {nan}), names("eps is nan"));
  CHECK_THROWS_WITH(dbscan(points, {1, 0}), names("min_points is 0"));
  CHECK_THROWS_WITH(dbscan(points, {.eps = 1, .threads = -1}), names("threads is -1"));
  CHECK_THROWS_WITH(dbscan(points, {1}, Values{1, -1, 1}), names("-1 at row 1"));
  CHECK_THROWS_WITH(dbscan(on_a_line({0, nan}), {1}), names("row 1, column 0"));
  CHECK_THROWS_WITH(dbscan(Matrix<double>(0, 2), {1}), names("no rows"));
  CHECK_THROWS_WITH(dbscan(points, {1, 2, Metric::cosine()}), names("only zeros in row 0"));
  CHECK_THROWS_WITH(dbscan(points, {1, 2, globe}), names("latitude and longitude"));
  CHECK_THROWS_WITH(dbscan(tabulate(1, 2, [](Index, Index) { return 91; }), {1, 2, globe}),
                    names("91 at row 0, column 0"));
  CHECK_THROWS_WITH(Metric::great_circle(Angle::degrees, 0), names("radius is 0"));
  CHECK_THROWS_WITH(dbscan(points, {1}).predict(points, on_a_line({nan})), names("fresh has nan"));
  CHECK_THROWS_WITH(dbscan(points, {1}).predict(on_a_line({0}), points), names("3 were clustered"));
  CHECK_THROWS_WITH(optics(points, {2, -1}), names("max_eps is -1"));
  CHECK_THROWS_WITH(extract_dbscan(optics(points, {2, 1}), 2), names("max_eps, 1"));
  CHECK_THROWS_WITH(extract_xi(optics(points), 1), names("xi is 1"));
  CHECK_THROWS_WITH(hdbscan(points, {1}), names("min_cluster_size is 1"));
  CHECK_THROWS_WITH(hdbscan(points, {2, 4}), names("min_points is 4"));
  CHECK_THROWS_WITH(k_distance_curve(points), names("min_points is 5"));
  CHECK_THROWS_WITH(neighbor_graph(points, {1}).neighbors(3), names("row is 3"));
  CHECK_THROWS_WITH(dbscan(neighbor_graph(points, {1}), 2, Values{1, nan, 1}), names("at row 1"));

  ClusterOrdering broken = optics(points, {2});
  broken.order[1] = 7;
  CHECK_THROWS_WITH(extract_xi(broken, 0.1), names("order has 7 at place 1"));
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
