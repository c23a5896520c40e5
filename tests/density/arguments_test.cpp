// Back ends as arguments, and bad arguments.

#include <limits>
#include <span>

#include "catch.hpp"
#include "covey/density.hpp"
#include "density/checks.hpp"
#include "density/reference.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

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

}  // namespace
}  // namespace covey::test
