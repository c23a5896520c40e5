#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

/// The centroids after one iteration in which all rows go to the first of three.
std::vector<double> refilled(const Matrix<double>& points,
                             const std::vector<double>& weights = {}) {
  return centroids_of(
      cpu_subject().fit_from({.max_iterations = 1}, on_a_line({0, 1e3, 2e3}), points, weights));
}

TEST_CASE("Empty clusters take the furthest rows of different clusters, in order") {
  const auto fit = cpu_subject().fit_from({.max_iterations = 1}, on_a_line({0, 1e3, 2e3, 50}),
                                          on_a_line({-1, -7, 0, 9, -1, 47, 52, 51}));
  CHECK(centroids_of(fit) == std::vector<double>{0, 9, 47, 50});
}

TEST_CASE("A cluster gives one row in an iteration, the first of its furthest") {
  CHECK(refilled(on_a_line({8, -8, 7, -7})) == std::vector<double>{0, 8, 2e3});
}

TEST_CASE("Refilled clusters spread out") {
  const auto fit =
      cpu_subject().fit_from({}, on_a_line({10, 1e3, 2e3}), on_a_line({0, 1, 10, 11, 20, 21}));
  CHECK(fit.sse == 1.5);
}

TEST_CASE("A row of no weight refills no cluster") {
  CHECK(refilled(on_a_line({-3, 1, 2, 50}), {1, 1, 1, 0}) == std::vector<double>{0, -3, 2e3});
}

TEST_CASE("When every row lies on its centroid, empty clusters stay where they are") {
  CHECK(refilled(on_a_line({4, 4, 4})) == std::vector<double>{4, 1e3, 2e3});
}

TEST_CASE("Refilling picks the same rows on any threads") {
  const auto points = make_points<float>(Layout::lattice, 16000, 3);
  const Matrix<float> start = points.topRows(60).array() + 9;
  const auto expected = reference_lloyd(start, points, {}, 3);
  for (const int threads : {1, 2, 3, 7}) {
    require_same_fit(
        cpu_subject().fit_from({.max_iterations = 3, .threads = threads}, start, points), expected);
  }
}

TEST_CASE("No tolerance ends a fit on the assignment that empties a cluster") {
  // The means are 4, 10 and 16, and then the outer two take both rows of the middle one.
  const auto fit =
      cpu_subject().fit_from({.tolerance = 1e9}, on_a_line({0, 10, 20}), on_a_line({4, 6, 14, 16}));
  CHECK(clusters_in_use(fit) == 3);
}

TEST_CASE("No tolerance ends a fit while a cluster awaits a refill") {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const auto points = make_points<double>(Layout::heavy_tails, 60, 2, seed);
    const Matrix<double> start = make_points<double>(Layout::blobs, 25, 2, seed);
    for (const StopRule rule :
         {StopRule::gain, StopRule::centroid_change, StopRule::loss_quality}) {
      CAPTURE(seed, rule);
      const auto fit = cpu_subject().fit_from({.tolerance = 1e9, .stop_rule = rule}, start, points);
      REQUIRE(clusters_in_use(fit) == 25);
    }
  }
}

}  // namespace
}  // namespace covey::test
