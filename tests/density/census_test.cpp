// The two ways in which DBSCAN counts neighbours, and the choice between them.

#include <algorithm>
#include <array>
#include <vector>

#include "catch.hpp"
#include "covey/density.hpp"
#include "density/checks.hpp"
#include "density/reference.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

constexpr Index point_count = 1100;

template <class T>
bool is_swept(const Matrix<T>& points, double eps, Index min_points,
              const std::vector<T>& weights = {}) {
  const Dataset<T> data("points", points, weights, simd::kernels_for(), 1);
  const detail::LeafIndex<T> index(data, detail::ExactLengths::few);
  detail::Census census(index, eps, min_points);
  return detail::sweep_pays(index, census);
}

/// A distance in the data, within which about one row in five has `count` rows.
double sparse_radius(const Distances& distances, Index count) {
  Values cores = reference_cores(distances, count);
  std::sort(cores.begin(), cores.end());
  return cores[cores.size() / 5];
}

TEMPLATE_TEST_CASE("DBSCAN by a sweep equals its definition", "", float, double) {
  Index turn = 0;
  for (const Layout layout : {Layout::uniform, Layout::blobs, Layout::lattice}) {
    for (const Index cols : {9, 14, 45}) {
      const Matrix<TestType> points = make_points<TestType>(layout, point_count, cols, turn);
      const Distances distances = all_distances(points);
      for (const Weighting weighting : {Weighting::none, Weighting::whole, Weighting::fractional}) {
        // Some of these are more than a point keeps as contacts.
        const Index min_points = std::array{4, 7, 12, 20, 50}[++turn % 5];
        CAPTURE(name(layout), cols, name(weighting), min_points);
        const auto weights = make_weights<TestType>(weighting, point_count);
        const Index count = weighting == Weighting::whole ? min_points * 2 / 3 : min_points;
        const double eps = sparse_radius(distances, count);
        CHECK(is_swept(points, eps, min_points, weights));
        const int threads = turn % 2 == 0 ? 1 : 3;
        check_same(dbscan(points, {eps, min_points, {}, threads}, weights, some_cpu(turn / 2)),
                   reference_dbscan(distances, eps, min_points, {weights.begin(), weights.end()}));
      }
    }
  }
}

TEST_CASE("a sweep sums weights exactly") {
  const Matrix<double> points = make_points<double>(Layout::uniform, point_count, 24);
  const Distances distances = all_distances(points);
  const double eps = sparse_radius(distances, 10);
  // Added one by one, ten of the first fall short of 1. Ten of the second do so exactly.
  for (const double weight : {0.1, 0.1 - 1e-12}) {
    const Values weights(point_count, weight);
    CHECK(is_swept(points, eps, 1, weights));
    check_same(dbscan(points, {eps, 1}, weights), reference_dbscan(distances, eps, 1, weights));
  }
}

TEST_CASE("dense points are not swept, even beside sparse ones") {
  Matrix<float> points = make_points<float>(Layout::uniform, 8 * point_count, 24);
  CHECK(!is_swept(points, 2.0, 10));
  points.topRows(point_count).array() += 1;
  points.topRows(point_count) *= 100;
  CHECK(!is_swept(points, 2.0, 10));
}

}  // namespace
}  // namespace covey::test
