#include "covey/kmeans/refine/refine.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "catch.hpp"
#include "data.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test::refining {
namespace {

struct Shape {
  Index rows;
  Index cols;
  Index clusters;
};

template <class T>
void require_exact_labels(const Clustering<T>& fit, const Matrix<T>& points, Weights<T> weights) {
  const Clustering<T> expected = reference_lloyd<T>(fit.centroids, points, weights, 0);
  require_same_bits(fit.labels, expected.labels);
  require_same_bits(fit.sizes, expected.sizes);
  REQUIRE(fit.sse == expected.sse);
}

/// Takes every other case, from the first or from the second on.
template <class T>
void check_hard_inputs(std::uint64_t parity) {
  constexpr Shape shapes[] = {{1, 1, 1},    {9, 2, 9},    {12, 3, 10},  {60, 9, 1},
                              {500, 2, 33}, {300, 19, 4}, {200, 67, 20}};
  std::vector<Subject> others = {eigen_subject()};
  for (const KernelSet& set : kernel_sets()) {
    others.push_back(cpu_subject(all_algorithms[others.size() % all_algorithms.size()], set));
  }
  std::uint64_t seed = 0;
  for (const Layout layout : all_layouts) {
    for (const auto [rows, cols, clusters] : shapes) {
      if (++seed % 2 != parity) continue;
      const Weighting weighting = all_weightings[seed / 2 % all_weightings.size()];
      const Subject& other = others[seed % others.size()];
      CAPTURE(name(layout), name(weighting), rows, cols, clusters, other.name());
      const Matrix<T> points = make_points<T>(layout, rows, cols, seed);
      const std::vector<T> weights = make_weights<T>(weighting, rows, seed);
      KMeansOptions options = {.clusters = clusters, .max_iterations = 20, .seed = seed};
      const double plain = cpu_subject().fit(options, points, weights).sse;
      options.refine = true;
      const Clustering<T> fit = cpu_subject().fit(options, points, weights);
      REQUIRE(fit.sse <= plain);
      require_exact_labels(fit, points, weights);
      require_same_fit(other.fit(options, points, weights), fit);
    }
  }
}

TEST_CASE("A refined fit is no worse, has exact labels, and has the same bits on every back end") {
  check_hard_inputs<float>(0);
  check_hard_inputs<double>(1);
}

TEST_CASE("A refined fit has the same bits with every algorithm and thread count") {
  for (const auto [rows, cols, clusters] : {Shape{16000, 2, 12}, {3000, 31, 20}, {1400, 3, 600}}) {
    const auto points = make_points<float>(Layout::blobs, rows, cols);
    const auto weights = make_weights<float>(Weighting::whole, rows);
    KMeansOptions options = {.clusters = clusters, .max_iterations = 3, .refine = true};
    const auto expected = cpu_subject().fit(options, points, weights);
    require_exact_labels(expected, points, weights);
    for (const Algorithm algorithm : all_algorithms) {
      ++options.threads;
      CAPTURE(cols, name(algorithm), options.threads);
      require_same_fit(cpu_subject(algorithm).fit(options, points, weights), expected);
    }
  }
}

/// The most that moving one row to another cluster would lower the SSE about the means.
double best_single_move(const Clustering<double>& fit, const Matrix<double>& points,
                        const std::vector<double>& weights) {
  std::vector<double> totals(fit.centroids.rows());
  for (Index row = 0; row < points.rows(); ++row) totals[fit.labels[row]] += weights[row];
  double best = 0;
  for (Index row = 0; row < points.rows(); ++row) {
    const auto change = [&](Index cluster, double weight) {
      return weight * totals[cluster] / (totals[cluster] + weight) *
             reference_distance(&points(row, 0), &fit.centroids(cluster, 0), points.cols());
    };
    const Label own = fit.labels[row];
    if (totals[own] - weights[row] < 1e-9) continue;  // it is alone
    for (Index other = 0; other < fit.centroids.rows(); ++other) {
      if (other == own) continue;
      best = std::max(best, -change(own, -weights[row]) - change(other, weights[row]));
    }
  }
  return best;
}

TEST_CASE("With no tolerance, no single row can move to lower a refined SSE") {
  for (const auto [rows, cols, clusters] : {Shape{900, 2, 40}, {400, 40, 25}, {1300, 2, 520}}) {
    CAPTURE(cols, clusters);
    const auto points = make_points<double>(Layout::uniform, rows, cols);
    const auto weights = make_weights<double>(Weighting::fractional, rows);
    KMeansOptions options = {.clusters = clusters, .tolerance = 0};
    const auto plain = cpu_subject().fit(options, points, weights);
    CHECK(best_single_move(plain, points, weights) > 1e-6 * plain.sse);
    options.refine = true;
    const auto refined = cpu_subject().fit(options, points, weights);
    CHECK(refined.stop == Stop::converged);
    CHECK(best_single_move(refined, points, weights) < 1e-9 * refined.sse);
  }
}

TEST_CASE("The rival of a cluster is the cheapest of all to merge with") {
  for (const auto [rows, cols, clusters] : {Shape{37, 21, 37}, {600, 2, 600}}) {
    for (const Layout layout : all_layouts) {
      CAPTURE(name(layout), cols);
      const auto means = make_points<float>(layout, rows, cols);
      const auto weights = make_weights<double>(
          layout < Layout::far_offset ? Weighting::whole : Weighting::wide, rows);
      const Dataset<float> data("points", means, {}, simd::kernels_for(), 1);
      Problem<float> problem(data, clusters, Algorithm::automatic);
      std::vector<detail::Neighbor> rivals(rows);
      detail::RivalSearch<float>(problem, means, weights.data()).for_clusters(rivals.data());

      Labels found;
      Labels expected;
      for (Label own = 0; own < rows; own += 7) {
        std::vector<double> costs(rows);
        for (Label other = 0; other < rows; ++other) {
          const double share =
              weights[other] > 0 ? weights[other] / (weights[other] + weights[own]) : 0;
          costs[other] = share * reference_distance(&means(own, 0), &means(other, 0), cols);
        }
        costs[own] = std::numeric_limits<double>::infinity();
        expected.push_back(static_cast<Label>(std::ranges::min_element(costs) - costs.begin()));
        found.push_back(rivals[own].label);
      }
      require_same_bits(found, expected);
    }
  }
}

TEST_CASE("Refining escapes a start that Lloyd's algorithm cannot leave") {
  const Matrix<double> points = on_a_line({0, 2, 100, 102, 200, 202});
  const Matrix<double> start = on_a_line({0, 2, 151});
  CHECK(cpu_subject().fit_from({}, start, points).sse == 10004);
  const auto fit = cpu_subject().fit_from({.refine = true}, start, points);
  CHECK(sorted(centroids_of(fit)) == std::vector<double>{1, 101, 201});
  CHECK(fit.sse == 6);
}

TEST_CASE("A breath may add more centroids than there are distinct rows") {
  // Of 0, 1, 10, 11, 20, 30, 40 and so on, each three times, only the two close pairs must share.
  const auto points = tabulate(3 * 602, 1, [](Index row, Index) {
    return row % 602 < 600 ? 10 * (row % 602) : 10 * (row % 602 - 600) + 1;
  });
  const KMeansOptions options = {.clusters = 600, .seeding = Seeding::random_rows, .refine = true};
  CHECK(cpu_subject().fit(options, points).sse == 3);
}

TEST_CASE("Refining keeps bounds from one round to the next") {
  const auto points = make_points<float>(Layout::blobs, 4000, 96);
  const KMeansOptions options = {.clusters = 96, .max_iterations = 2, .refine = true};
  // A step that began afresh would measure everything in two of the three passes of each run.
  const Index dense = cpu_subject(Algorithm::lloyd).fit(options, points).distance_count;
  CHECK(3 * cpu_subject(Algorithm::bounds).fit(options, points).distance_count < 2 * dense);
}

TEST_CASE("Refining reports each round, and can be cancelled after any") {
  const auto points = make_points<float>(Layout::uniform, 2000, 2);
  const auto plain = cpu_subject().fit({.clusters = 40}, points);
  std::vector<double> reported;
  int last = std::numeric_limits<int>::max();
  const auto record = [&](const Progress& progress) {
    reported.push_back(progress.sse());
    CHECK(progress.iteration == std::ssize(reported));
    return progress.iteration < last;
  };
  const KMeansOptions options = {.clusters = 40, .on_progress = record, .refine = true};
  const auto whole = cpu_subject().fit(options, points);
  CHECK(whole.iterations == std::ssize(reported));
  CHECK(std::is_sorted(reported.rbegin(), reported.rend()));

  for (const int iteration : {plain.iterations, plain.iterations + 2, whole.iterations}) {
    last = iteration;
    reported.clear();
    const auto fit = cpu_subject().fit(options, points);
    CHECK(fit.stop == Stop::cancelled);
    CHECK(fit.iterations == last);
    CHECK(std::abs(fit.sse / reported.back() - 1) < 1e-12);
    require_exact_labels(fit, points, {});
  }
}

TEST_CASE("What refining does not go with is refused by name") {
  const auto fit = [](KMeansOptions options) {
    options.clusters = 2;
    options.refine = true;
    return cpu_subject().fit(options, on_a_line({1, 2, 3}));
  };
  CHECK_REFUSED("metric is cosine", fit({.metric = Metric::cosine()}));
  CHECK_REFUSED("min_size", fit({.min_size = 1}));
  CHECK_REFUSED("max_iterations", fit({.max_iterations = 0}));
}

/// The numbers of a file in `optimal/`, but for the first `skipped`.
Matrix<double> read_optimal(const std::string& name, Index cols, Index skipped = 0) {
  std::ifstream file(data_file("optimal/" + name));
  std::string text(std::istreambuf_iterator<char>(file), {});
  std::ranges::replace(text, ',', ' ');
  std::istringstream numbers(text);
  const std::vector<double> values(std::istream_iterator<double>(numbers), {});
  return to_matrix(
      Points<double>(&values.at(skipped), (std::ssize(values) - skipped) / cols, cols));
}

TEST_CASE("Refining reaches the best known SSE of iris and ruspini") {
  SKIP_WITHOUT_DATA();
  const auto check = [](const Matrix<double>& points, const std::vector<double>& best) {
    for (Index clusters = 2; clusters <= 10; ++clusters) {
      CAPTURE(points.rows(), clusters);
      const double sse = cpu_subject().fit({.clusters = clusters, .refine = true}, points).sse;
      CHECK(std::abs(sse / best[clusters - 2] - 1) < 1e-8);
    }
  };
  check(read_optimal("iris.txt", 4, 2),
        {152.3479518, 78.85144143, 57.22847321, 46.44618205, 39.03998725, 34.29822967, 29.98894395,
         27.78609242, 25.83405482});
  check(read_optimal("ruspini.txt", 2, 2),
        {89337.83214, 51063.47505, 12881.05124, 10126.71979, 8575.406876, 7126.198543, 6149.639019,
         5181.651840, 4446.282143});
}

TEST_CASE("Refining reaches the SSE that Fritzke published for breathing k-means") {
  SKIP_WITHOUT_DATA();
  const auto check = [](const std::string& name, Index clusters, double published) {
    CAPTURE(name);
    const KMeansOptions options = {.clusters = clusters, .threads = 1, .refine = true};
    CHECK(cpu_subject().fit(options, read_optimal(name, 2)).sse < 1.003 * published);
  };
  check("gmd5x5.csv", 50, 6.149);
  check("gmd8x8.csv", 128, 5.231);
  check("sq6x6-2x2.csv", 144, 2.041);
  check("uniform.csv", 100, 1.206);
  check("vardensity.csv", 100, 25.90);
}

}  // namespace
}  // namespace covey::test::refining
