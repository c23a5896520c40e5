// The cosine and great-circle metrics.

#include <algorithm>
#include <cmath>

#include "catch.hpp"
#include "covey/density.hpp"
#include "density/checks.hpp"
#include "density/reference.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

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

}  // namespace
}  // namespace covey::test
