#include "covey/online_vq.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

/// Durut's algorithm 2, as plainly as it can be written.
Matrix<double> plain_vq(Matrix<double> version, const Matrix<double>& points, Index first_step,
                        Index steps, const StepSequence& sequence) {
  for (Index step = 0; step < steps; ++step) {
    const auto point = points.row(step % points.rows());
    Index nearest = 0;
    (version.rowwise() - point).rowwise().squaredNorm().minCoeff(&nearest);
    version.row(nearest) -= sequence({first_step + step + 1, 0}) * (version.row(nearest) - point);
  }
  return version;
}

double harmonic_step(VQTime time) { return 10 / static_cast<double>(time.steps + 20); }

TEST_CASE("A shuffle holds each number once") {
  detail::Random random(1);
  for (const Index count : {1, 2, 3, 4, 5, 16, 17, 1000}) {
    const detail::Shuffle shuffle(count, random);
    std::vector<Index> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<Index> order(count);
    for (const Index place : numbers) order[place] = shuffle[place];
    CHECK(std::is_permutation(order.begin(), order.end(), numbers.begin()));
    if (count >= 16) CHECK(order != numbers);
  }
}

TEST_CASE("OnlineVQ follows the sequential algorithm") {
  const Matrix<double> points = make_points<double>(Layout::blobs, 300, 11);
  const Matrix<double> start = points.topRows(7);
  OnlineVQ<double> vq({.clusters = 7, .epochs = 3, .step = harmonic_step, .shuffle = false});

  const Clustering<double> fit = vq.fit_from(start, points);
  CHECK(fit.centroids.isApprox(plain_vq(start, points, 0, 900, harmonic_step), 1e-12));
  CHECK(fit.labels == fit.predict(points));

  vq.resume(start, 50);
  vq.partial_fit(points.topRows(100));
  for (Index row = 100; row < 300; ++row) vq.update({&points(row, 0), 11});
  CHECK(vq.steps() == 350);
  CHECK(vq.centroids().isApprox(plain_vq(start, points, 50, 300, harmonic_step), 1e-12));
}

TEST_CASE("A stream's first distinct points become its centroids") {
  OnlineVQ<double> vq({.clusters = 3});
  vq.partial_fit(on_a_line({5, 5, 9}));
  CHECK(vq.centroids() == on_a_line({5, 9, 5}));
  vq.partial_fit(on_a_line({9, 1, 13}));
  CHECK(vq.centroids() == on_a_line({5, 9 + 4 * fading_step({3, 2}), 1}));
}

TEST_CASE("Short steps still move a float centroid") {
  OnlineVQ<float> vq({.clusters = 1, .step = [](VQTime) { return 1e-3; }});
  vq.resume(on_a_line<float>({65536}));
  const float point = 65537;
  for (int step = 0; step < 10000; ++step) vq.update({&point, 1});
  CHECK(vq.centroids()(0, 0) == point);
}

TEST_CASE("OnlineVQ's defaults come close to a batch fit, with the same bits on each processor") {
  const Matrix<float> points = make_points<float>(Layout::uniform, 4000, 9);
  const Clustering<float> fit = OnlineVQ<float>({.clusters = 20}).fit(points);
  CHECK(fit.sse < 1.02 * KMeans<float>({.clusters = 20}).fit(points).sse);
  const OnlineVQ<float> baseline({.clusters = 20, .threads = 1}, Cpu(InstructionSet::baseline));
  CHECK(baseline.fit(points).centroids == fit.centroids);
}

TEST_CASE("OnlineVQ refuses bad input, and keeps its state") {
  CHECK_THROWS_WITH(OnlineVQ<double>({.clusters = 0}), ContainsSubstring("clusters is 0"));
  CHECK_THROWS_WITH(OnlineVQ<double>({.clusters = 1, .epochs = -1}),
                    ContainsSubstring("epochs is -1"));

  OnlineVQ<double> vq({.clusters = 2, .step = [](VQTime) { return 1.5; }});
  CHECK_THROWS_WITH(vq.centroids(), ContainsSubstring("no centroids"));
  CHECK_THROWS_WITH(vq.resume(on_a_line({1})), ContainsSubstring("start has 1 rows"));
  vq.resume(on_a_line({1, 2}));
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_THROWS_WITH(vq.partial_fit(on_a_line({3, nan})), ContainsSubstring("row 1, column 0"));
  CHECK_THROWS_WITH(vq.update({&nan, 1}), ContainsSubstring("must be finite"));
  CHECK_THROWS_WITH(vq.update(std::vector{1.0, 2.0}), ContainsSubstring("has 2 columns"));
  CHECK_THROWS_WITH(vq.partial_fit(on_a_line({3})), ContainsSubstring("step gave 1.5"));
  CHECK(vq.steps() == 0);
  CHECK(vq.centroids() == on_a_line({1, 2}));
}

}  // namespace
}  // namespace covey::test
