#include "covey/choose_k.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "catch.hpp"
#include "covey/backend/eigen.hpp"
#include "covey/metrics.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test::choosing {
namespace {

/// Equal groups of deviation 1.5 with centres uniform in [-10, 10], as in Wolff's sets.
Matrix<float> make_groups(Index rows, Index cols, Index groups, std::uint64_t seed = 0) {
  detail::Random random(seed);
  const auto centres =
      tabulate(groups, cols, [&](Index, Index) { return 20 * random.unit() - 10; });
  return tabulate<float>(rows, cols, [&](Index row, Index col) {
    double noise = -4.5;
    for (int i = 0; i < 3; ++i) noise += 3 * random.unit();
    return centres(row % groups, col) + noise;
  });
}

template <class T>
std::vector<double> figures_of(const Candidate<T>& candidate) {
  return {candidate.sse, candidate.calinski_harabasz, candidate.davies_bouldin,
          candidate.silhouette};
}

template <class Metric>
double or_nan(const Metric& metric) {
  try {
    return metric();
  } catch (const std::invalid_argument&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

/// Each candidate is scored from nothing, by the plain labels of its centroids.
template <class T>
void require_plain_scores(const Choice<T>& choice, const Matrix<T>& points, Weights<T> weights,
                          std::uint64_t seed) {
  for (const Candidate<T>& candidate : choice.candidates) {
    CAPTURE(candidate.clusters);
    REQUIRE(candidate.centroids.rows() == candidate.clusters);
    const Clustering<T> plain = reference_lloyd<T>(candidate.centroids, points, weights, 0);
    const Summary<> summary = summarize(points, plain.labels, weights);
    const SilhouetteOptions sampling = {.sample = std::max<Index>(2, choice.silhouette_sample),
                                        .seed = seed};
    require_same_bits(figures_of(candidate),
                      {plain.sse, or_nan([&] { return calinski_harabasz(summary); }),
                       or_nan([&] { return davies_bouldin(summary); }), or_nan([&] {
                         return silhouette(points, plain.labels, weights, sampling);
                       })});
    if (candidate.clusters != choice.clusters) continue;
    require_same_bits(choice.best.centroids, candidate.centroids);
    require_same_bits(choice.best.labels, plain.labels);
    require_same_bits(choice.best.sizes, plain.sizes);
    REQUIRE(choice.best.sse == plain.sse);
  }
}

template <class T>
void require_same_choice(const Choice<T>& found, const Choice<T>& expected) {
  REQUIRE(found.candidates.size() == expected.candidates.size());
  for (std::size_t i = 0; i < found.candidates.size(); ++i) {
    require_same_bits(figures_of(found.candidates[i]), figures_of(expected.candidates[i]));
    require_same_bits(found.candidates[i].centroids, expected.candidates[i].centroids);
  }
  require_same_fit(found.best, expected.best);
}

/// Takes every other case, from the first or from the second on.
template <class T>
void check_hard_inputs(std::uint64_t parity) {
  struct Case {
    Index rows;
    Index cols;
    Index least;
    Index most;
  };
  constexpr Case cases[] = {
      {2, 1, 1, 2}, {9, 2, 2, 9}, {700, 2, 1, 20}, {300, 19, 3, 14}, {90, 67, 5, 5}};
  std::uint64_t seed = 0;
  for (const Layout layout : all_layouts) {
    for (const auto [rows, cols, least, most] : cases) {
      if (++seed % 2 != parity) continue;
      const Weighting weighting = all_weightings[seed / 2 % all_weightings.size()];
      CAPTURE(name(layout), name(weighting), rows, cols);
      const Matrix<T> points = make_points<T>(layout, rows, cols, seed);
      const std::vector<T> weights = make_weights<T>(weighting, rows, seed);
      const KMeansOptions fit = {.max_iterations = 20, .seed = seed, .refine = seed % 7 == 0};
      const Choice<T> choice = choose_k(
          points, {.least = least, .most = most, .silhouette_sample = 100, .kmeans = fit}, weights);
      REQUIRE(std::ssize(choice.candidates) == most - least + 1);
      REQUIRE(choice.candidates.at(choice.clusters - least).clusters == choice.clusters);
      require_plain_scores(choice, points, weights, seed);
    }
  }
}

TEST_CASE("Every candidate of a sweep has the bits of the metrics on its exact labels") {
  check_hard_inputs<float>(0);
  check_hard_inputs<double>(1);
}

TEST_CASE("A sweep has the same bits with every algorithm, thread count and back end") {
  for (const Index cols : {2, 31}) {
    const auto points = make_points<float>(Layout::blobs, 200000 / (cols + 8), cols);
    const auto weights = make_weights<float>(Weighting::whole, points.rows());
    ChooseKOptions options = {.most = 14, .kmeans = {.max_iterations = 5}};
    const Choice<float> expected = choose_k(points, options, weights, EigenBackend());
    for (const Algorithm algorithm : all_algorithms) {
      options.kmeans.algorithm = algorithm;
      ++options.kmeans.threads;
      CAPTURE(cols, name(algorithm), options.kmeans.threads);
      require_same_choice(choose_k(points, options, weights), expected);
    }
  }
}

TEST_CASE("Every criterion finds the true number of separate groups") {
  for (const auto& [cols, groups] : {std::pair<Index, Index>{8, 8}, {32, 16}, {64, 32}}) {
    const Matrix<float> points = make_groups(64 * groups, cols, groups);
    for (const Criterion criterion :
         {Criterion::silhouette, Criterion::calinski_harabasz, Criterion::davies_bouldin}) {
      CAPTURE(groups, name(criterion));
      const Choice<float> choice = choose_k(points, {.most = groups + 8, .criterion = criterion});
      CHECK(choice.clusters == groups);
      CHECK(choice.best.sizes == std::vector<Index>(groups, 64));
    }
  }
}

TEST_CASE("A sweep steps back to mend a poor first fit") {
  // The first rows put three centroids in one group, and leave one for the three others.
  const Matrix<double> points = on_a_line({0, 1, 2, 100, 101, 102, 200, 201, 202, 300, 301, 302});
  const KMeansOptions fit = {.seeding = Seeding::first_rows};
  CHECK(cpu_subject().fit({.clusters = 4, .seeding = fit.seeding}, points).sse > 10000);
  CHECK(choose_k(points, {.least = 4, .most = 4, .kmeans = fit}).best.sse == 8);
}

TEST_CASE("The first fit of a sweep is the best of its restarts") {
  const auto points = make_points<float>(Layout::uniform, 500, 2);
  KMeansOptions fit = {.tolerance = 0, .restarts = 6};
  fit.on_progress = [](const Progress&) { return false; };
  const Choice<float> choice = choose_k(points, {.least = 15, .most = 20, .kmeans = fit});
  CHECK(choice.best.stop == Stop::cancelled);
  REQUIRE(choice.candidates.size() == 1);
  CHECK(choice.best.sse ==
        cpu_subject().fit({.clusters = 15, .tolerance = 0, .restarts = 6}, points).sse);
}

TEST_CASE("A sweep past the distinct rows recommends their number") {
  const Choice<double> choice =
      choose_k(on_a_line({3, 3, 3, 8, 8, 8, 20, 20}), {.least = 1, .most = 6});
  CHECK(choice.clusters == 3);
  CHECK(choice.candidates.back().sse == 0);
  CHECK(std::isnan(choice.candidates.front().silhouette));
  CHECK(choose_k(on_a_line({3, 3, 3}), {.most = 3}).clusters == 2);
}

TEST_CASE("A sweep refuses bad options by name") {
  const auto choose = [](const ChooseKOptions& options) {
    return choose_k(on_a_line({1, 2, 3}), options);
  };
  CHECK_REFUSED("most is 0", choose({}));
  CHECK_REFUSED("least is 0", choose({.least = 0, .most = 2}));
  CHECK_REFUSED("not below least, 3", choose({.least = 3, .most = 2}));
  CHECK_REFUSED("most is 4", choose({.most = 4}));
  CHECK_REFUSED("silhouette_sample is 1", choose({.most = 2, .silhouette_sample = 1}));
  CHECK_REFUSED("kmeans.clusters is 2", choose({.most = 2, .kmeans = {.clusters = 2}}));
  CHECK_REFUSED("kmeans.sample_size is 2", choose({.most = 2, .kmeans = {.sample_size = 2}}));
  CHECK_REFUSED("metric is cosine", choose({.most = 2, .kmeans = {.metric = Metric::cosine()}}));
  CHECK_REFUSED("max_size", choose({.most = 2, .kmeans = {.max_size = 2}}));
  CHECK_REFUSED("tolerance is -1", choose({.most = 2, .kmeans = {.tolerance = -1}}));
  CHECK_REFUSED("row 1, column 0", choose_k(on_a_line({1, std::nan(""), 3}), {.most = 2}));
  CHECK_REFUSED(
      "kmeans.algorithm is bounds",
      choose_k(on_a_line<float>({1, 2}), {.most = 2, .kmeans = {.algorithm = Algorithm::bounds}},
               {}, EigenBackend()));
}

}  // namespace
}  // namespace covey::test::choosing
