// With no iterations, a fit returns its seeds.

#include <algorithm>
#include <cmath>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

template <class T>
void require_plain_seeds(const Matrix<T>& points, Weighting weighting, Index clusters,
                         std::uint64_t seed, int threads) {
  const auto weights = make_weights<T>(weighting, points.rows(), seed);
  const auto expected = reference_seeding<T>(points, weights, clusters, seed);
  const KMeansOptions options = {
      .clusters = clusters, .max_iterations = 0, .seed = seed, .threads = threads};
  CAPTURE(name(weighting), points.rows(), points.cols(), clusters, seed, threads);
  for (const KernelSet& set : kernel_sets()) {
    // Under `lloyd` the tile screen keeps no copy of the rows.
    const Subject subject =
        cpu_subject(seed % 3 == 0 ? Algorithm::lloyd : Algorithm::automatic, set);
    INFO(subject.name());
    require_same_bits(subject.fit(options, points, weights).centroids, expected);
  }
}

// The screen is the tree for many centres in few columns, float products for up to 54 centres, and
// otherwise the tiles. The last two use the triangle inequality while a centre has many rows.
TEMPLATE_TEST_CASE("Pruned k-means++ picks the rows that plain k-means++ picks", "", float,
                   double) {
  struct Size {
    Index rows;
    Index cols;
    Index clusters;
  };
  constexpr Size sizes[] = {{5, 1, 5},      {300, 1, 100}, {3000, 2, 30}, {400, 5, 330},
                            {900, 8, 20},   {1500, 9, 25}, {1500, 9, 55}, {150, 21, 150},
                            {1200, 45, 14}, {9, 300, 4},   {2100, 3, 5},  {333, 131, 7},
                            {500, 70, 2}};
  std::uint64_t seed = sizeof(TestType);
  for (const Layout layout : all_layouts) {
    INFO(name(layout));
    for (const Size size : sizes) {
      ++seed;
      require_plain_seeds(make_points<TestType>(layout, size.rows, size.cols, seed),
                          all_weightings[seed % all_weightings.size()], size.clusters, seed, 1);
    }
  }
}

TEST_CASE("K-means++ picks the same rows on any threads") {
  for (const int threads : {2, 3, 7}) {
    require_plain_seeds(make_points<float>(Layout::near_ties, 24000, 3), Weighting::whole, 30,
                        threads, threads);
    require_plain_seeds(make_points<double>(Layout::blobs, 9000, 25), Weighting::none, 20, threads,
                        threads);
    require_plain_seeds(make_points<float>(Layout::blobs, 5000, 13), Weighting::none, 55, threads,
                        threads);
  }
}

TEST_CASE("K-means++ copes with weights too far apart for float") {
  for (const Index cols : {2, 20}) {
    const auto points = make_points<double>(Layout::blobs, 500, cols);
    auto weights = make_weights<double>(Weighting::fractional, points.rows());
    weights[17] = 1e60;
    const auto fit = cpu_subject().fit({.clusters = 30, .max_iterations = 0}, points, weights);
    require_same_bits(fit.centroids, reference_seeding<double>(points, weights, 30, 0));
  }
}

TEST_CASE("Each seeding draws in proportion to the weights") {
  const auto points = on_a_line({0, 1, 2});
  const std::vector<double> weights = {1, 0, 3};
  const Subject subject = cpu_subject();
  for (const Seeding seeding : {Seeding::kmeans_plus_plus, Seeding::random_rows}) {
    std::vector<int> counts(3);
    for (std::uint64_t seed = 0; seed < 2000; ++seed) {
      const KMeansOptions options = {
          .clusters = 1, .max_iterations = 0, .seed = seed, .seeding = seeding};
      ++counts.at(static_cast<int>(subject.fit(options, points, weights).centroids(0)));
    }
    CHECK(counts[1] == 0);
    CHECK(std::abs(counts[0] - 500) < 80);  // four standard deviations
  }
}

TEST_CASE("Random rows are different rows, until those with weight run out") {
  const auto points = on_a_line({0, 1, 2, 3, 4});
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const KMeansOptions options = {
        .clusters = 5, .max_iterations = 0, .seed = seed, .seeding = Seeding::random_rows};
    CHECK(sorted(centroids_of(cpu_subject().fit(options, points))) ==
          std::vector<double>{0, 1, 2, 3, 4});
    const auto fit = cpu_subject().fit(options, points, std::vector<double>{0, 1, 0, 1, 0});
    CHECK(clusters_in_use(fit) == 2);
    for (const double centroid : centroids_of(fit)) CHECK((centroid == 1 || centroid == 3));
  }
}

TEST_CASE("Seeding with the first rows equals starting from them") {
  const auto points = make_points<float>(Layout::blobs, 300, 5);
  require_same_fit(cpu_subject().fit({.clusters = 9, .seeding = Seeding::first_rows}, points),
                   cpu_subject().fit_from({}, points.topRows(9), points));
}

TEST_CASE("Restarts return the first run with the least SSE") {
  // On the lattice several runs end with one SSE, and their labels in different orders.
  for (const Layout layout : {Layout::blobs, Layout::lattice}) {
    const auto points = make_points<double>(layout, 200, 1);
    std::vector<Clustering<double>> runs;
    for (int restart = 0; restart < 12; ++restart) {
      runs.push_back(
          reference_lloyd(reference_seeding(points, {}, 3, 9, restart), points, {}, 300));
      const auto best = std::min_element(
          runs.begin(), runs.end(), [](const auto& a, const auto& b) { return a.sse < b.sse; });
      const KMeansOptions options = {
          .clusters = 3, .tolerance = 0, .seed = 9, .restarts = restart + 1};
      require_same_fit(cpu_subject().fit(options, points), *best);
    }
  }
}

}  // namespace
}  // namespace covey::test
