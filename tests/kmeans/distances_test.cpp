// Spherical k-means and k-medians.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

constexpr Metric cosine = Metric::cosine();
constexpr Metric manhattan = Metric::manhattan();

template <class T = double>
Matrix<T> in_the_plane(std::initializer_list<std::type_identity_t<T>> values) {
  return to_matrix(Points<T>(values.begin(), std::ssize(values) / 2, 2));
}

/// Points that the metric accepts.
template <class T>
Matrix<T> points_for(Metric metric, Layout layout, Index rows, Index cols, std::uint64_t seed = 0) {
  Matrix<T> points = make_points<T>(layout, rows, cols, seed);
  for (Index row = 0; metric == cosine && row < rows; ++row) {
    if (points.row(row).template cast<double>().norm() < 1e-149) points(row, 0) = 1;
  }
  return points;
}

template <class T>
Matrix<T> as_measured(Metric metric, const Matrix<T>& points) {
  return metric == cosine ? reference_directions(points) : points;
}

std::vector<Subject> subjects_for(Metric metric) {
  std::vector<Subject> subjects = cpu_subjects();
  if (metric == cosine) subjects.push_back(eigen_subject());
  return subjects;
}

struct FitShape {
  Index rows;
  Index cols;
  Index clusters;
};

TEMPLATE_TEST_CASE("Each metric gives the bits of its definition", "", float, double) {
  using T = TestType;
  constexpr FitShape shapes[] = {{1, 1, 1},     {400, 1, 19},  {1100, 2, 37},
                                 {600, 3, 3},   {300, 6, 280}, {300, 17, 49},
                                 {200, 67, 33}, {333, 33, 2},  {60, 531, 18}};
  const Metric metric = GENERATE(Metric::cosine(), Metric::manhattan());
  const std::vector<Subject> subjects = subjects_for(metric);
  std::size_t turn = 0;
  for (const Layout layout : all_layouts) {
    for (const auto [rows, cols, clusters] : shapes) {
      const Weighting weighting = all_weightings[++turn % all_weightings.size()];
      const Matrix<T> points = points_for<T>(metric, layout, rows, cols);
      const std::vector<T> weights = make_weights<T>(weighting, rows);
      // Rows of the data have exact ties, and other rows leave clusters empty.
      const Matrix<T> start = turn % 7 < 4 ? Matrix<T>(points.topRows(clusters))
                                           : points_for<T>(metric, layout, clusters, cols, 1);
      const auto expected = reference_lloyd<T>(as_measured(metric, start),
                                               as_measured(metric, points), weights, 6, metric);
      for (std::size_t i = turn % 3; i < subjects.size(); i += 3) {
        CAPTURE(name(metric), name(layout), name(weighting), rows, cols, subjects[i].name());
        const auto fit = subjects[i].fit_from(
            {.max_iterations = 6, .tolerance = 0, .metric = metric}, start, points, weights);
        require_same_fit(fit, expected);
        if (i < 3) require_same_bits(predict(fit, points), fit.labels);
      }
    }
  }
}

TEMPLATE_TEST_CASE("Seeding draws by the metric", "", float, double) {
  using T = TestType;
  const Metric metric = GENERATE(Metric::cosine(), Metric::manhattan());
  const std::vector<KernelSet> sets = kernel_sets();
  std::size_t turn = 0;
  for (const Layout layout : all_layouts) {
    for (const auto [rows, cols, clusters] : {FitShape{700, 2, 60}, {300, 21, 25}, {9, 3, 9}}) {
      const Weighting weighting = all_weightings[++turn % all_weightings.size()];
      CAPTURE(name(metric), name(layout), name(weighting), cols);
      const Matrix<T> points = points_for<T>(metric, layout, rows, cols);
      const std::vector<T> weights = make_weights<T>(weighting, rows);
      const KMeansOptions options = {
          .clusters = clusters, .max_iterations = 0, .seed = turn, .metric = metric};
      const Subject subject = cpu_subject(Algorithm::automatic, sets[turn / 4 % sets.size()]);
      require_same_bits(
          subject.fit(options, points, weights).centroids,
          reference_seeding<T>(as_measured(metric, points), weights, clusters, turn, 0, metric));
    }
  }
}

TEST_CASE("Threads, storage and algorithm change no bit of a whole fit by any metric") {
  const Metric metric = GENERATE(Metric::cosine(), Metric::manhattan());
  for (const auto [rows, cols, clusters] :
       {FitShape{20000, 2, 70}, {4000, 37, 40}, {9000, 40, 2}}) {
    const Matrix<float> points = points_for<float>(metric, Layout::blobs, rows, cols);
    const Eigen::MatrixXf column_major = points;
    const auto weights = make_weights<float>(cols == 2 ? Weighting::none : Weighting::wide, rows);
    KMeansOptions options = {
        .clusters = clusters, .tolerance = 1e-2, .restarts = 2, .threads = 1, .metric = metric};
    const auto expected = cpu_subject().fit(options, points, weights);
    for (const Algorithm algorithm : {Algorithm::lloyd, Algorithm::bounds, Algorithm::kd_tree}) {
      options.threads += 2;
      CAPTURE(name(metric), cols, name(algorithm));
      require_same_fit(cpu_subject(algorithm).fit(options, points, weights), expected);
    }
    require_same_fit(cpu_subject().fit(options, column_major, weights), expected);
  }
}

TEST_CASE("By any metric, a whole weight acts as copies, and the cost never rises") {
  const Metric metric = GENERATE(Metric::cosine(), Metric::manhattan());
  const Matrix<double> points = points_for<double>(metric, Layout::heavy_tails, 400, 5);
  const std::vector<double> weights = make_weights<double>(Weighting::whole, 400);
  std::vector<Index> copies;
  for (Index row = 0; row < 400; ++row) {
    copies.insert(copies.end(), static_cast<std::size_t>(weights[row]), row);
  }
  const Matrix<double> repeated = tabulate(
      std::ssize(copies), 5, [&](Index row, Index col) { return points(copies[row], col); });

  std::vector<double> costs;
  const auto record = [&](const Progress& progress) {
    costs.push_back(progress.sse());
    return true;
  };
  const auto fit = cpu_subject().fit_from({.tolerance = 0, .on_progress = record, .metric = metric},
                                          points.topRows(9), points, weights);
  const auto other =
      cpu_subject().fit_from({.tolerance = 0, .metric = metric}, points.topRows(9), repeated);
  require_same_bits(fit.centroids, other.centroids);
  CHECK(costs.size() > 3);
  CHECK(std::is_sorted(costs.rbegin(), costs.rend()));
  CHECK(costs.back() == fit.sse);
}

TEST_CASE("By any metric, each stop rule ends a run early, and a sample labels all rows") {
  const Metric metric = GENERATE(Metric::cosine(), Metric::manhattan());
  const Matrix<float> points = points_for<float>(metric, Layout::uniform, 3000, 4);
  const auto full = cpu_subject().fit({.clusters = 10, .tolerance = 0, .metric = metric}, points);
  for (const StopRule rule : {StopRule::gain, StopRule::centroid_change, StopRule::loss_quality}) {
    const double tolerance = rule == StopRule::centroid_change ? 0.05 : 1e-3;
    const auto fit = cpu_subject().fit(
        {.clusters = 10, .tolerance = tolerance, .stop_rule = rule, .metric = metric}, points);
    CHECK(fit.stop == Stop::tolerance);
    CHECK(fit.iterations < full.iterations);
    CHECK(fit.sse < 1.05 * full.sse);
  }
  const auto fit =
      cpu_subject().fit({.clusters = 10, .sample_size = 500, .metric = metric}, points);
  const auto labelled = reference_lloyd(fit.centroids, as_measured(metric, points), {}, 0, metric);
  CHECK(fit.metric == metric);
  CHECK(fit.labels == labelled.labels);
  CHECK(fit.sse == labelled.sse);
}

TEST_CASE("Cosine groups rows by direction, and sums one minus the cosines") {
  const Matrix<double> points = in_the_plane({4, 3, 400, -300, 0, -1e-9, 0, -7});
  const auto fit =
      cpu_subject().fit_from({.metric = cosine}, in_the_plane({5, -2, -2, -2}), points);
  CHECK(fit.labels == Labels{0, 0, 1, 1});
  CHECK(fit.centroids.isApprox(in_the_plane({1, 0, 0, -1}), 1e-15));
  CHECK(std::abs(fit.sse - 2 * (1 - 0.8)) < 1e-15);
}

TEST_CASE("Where the rows of a cluster cancel, its centroid keeps its direction") {
  const auto fit =
      cpu_subject().fit_from({.metric = cosine}, in_the_plane({0, 8}), in_the_plane({2, 0, -4, 0}));
  CHECK(fit.centroids == in_the_plane({0, 1}));
  CHECK(fit.sse == 2);
}

TEST_CASE("Cosine refuses the first row that has no direction") {
  for (const Index cols : {2, 40}) {
    Matrix<double> points = make_points<double>(Layout::blobs, 9000, cols);
    const KMeansOptions options = {.clusters = 2, .threads = 4, .metric = cosine};
    const auto fit = cpu_subject().fit(options, points.topRows(10));
    points.row(8000).setZero();
    points.row(77).setConstant(1e-160);
    CHECK_REFUSED("points has no direction in row 77", cpu_subject().fit(options, points));
    CHECK_REFUSED("points has no direction in row 77", predict(fit, points));
    CHECK_REFUSED("start has no direction in row 1",
                  cpu_subject().fit_from(options, points.middleRows(7999, 2), points.topRows(9)));
    points(5, 1) = std::numeric_limits<double>::quiet_NaN();
    CHECK_REFUSED("nan at row 5, column 1", cpu_subject().fit(options, points));
    points(5, 1) = 1e200;
    CHECK_REFUSED("1e+200 at row 5, column 1", cpu_subject().fit(options, points));
    CHECK_REFUSED("points is a null pointer",
                  cpu_subject().fit(options, Points<double>(nullptr, 3, cols)));
  }
}

TEST_CASE("A median is the middle of the points with at most half the weight on either side") {
  const auto median = [](std::initializer_list<double> values,
                         const std::vector<double>& weights = {}) {
    return cpu_subject()
        .fit_from({.metric = manhattan}, on_a_line({-7}), on_a_line(values), weights)
        .centroids(0, 0);
  };
  CHECK(median({1e9, 1, 2}) == 2);
  CHECK(median({1e9, 1, 4, 2}) == 3);
  CHECK(median({1, 2, 4}, {1, 1, 2}) == 3);
  CHECK(median({1, 2, 4}, {1, 1, 2.5}) == 4);
  CHECK(median({1, 2, 9}, {1, 0, 1}) == 5);
  CHECK(median({1, 2, 9}, {1e30, 1e-30, 1e30}) == 2);
  CHECK(median({1, 2, 3, 5, 7, 8}, std::vector(6, 0.1)) == 4);
  CHECK_FALSE(std::signbit(median({-0.0, -0.0, -0.0})));
}

TEST_CASE("k-medians sums L1 distances, and an outlier does not pull a centroid") {
  const auto fit =
      cpu_subject().fit_from({.metric = manhattan}, in_the_plane({0, 0, 9, 9}),
                             in_the_plane({0, 0, 1, 2, 2, 1, 10, 10, 11, 12, 1000, 11}));
  CHECK(fit.centroids == in_the_plane({1, 1, 11, 11}));
  CHECK(fit.sse == (2 + 1 + 1) + (2 + 1 + 989));
  // In a straight line, this point is nearer to the second.
  CHECK(predict(fit, in_the_plane({-100, 200})) == Labels{0});
}

TEST_CASE("k-medians is exact where differences of floats overflow or are subnormal") {
  for (const float unit : {std::numeric_limits<float>::max() / 2, 0x1p-140F}) {
    const Matrix<float> points =
        unit * (4 * make_points<float>(Layout::uniform, 300, 9).array() - 2).matrix();
    const Matrix<float> start = reference_seeding(points, {}, 17, 0, 0, manhattan);
    const auto expected = reference_lloyd(start, points, {}, 300, manhattan);
    for (const Subject& subject : cpu_subjects()) {
      CAPTURE(unit, subject.name());
      require_same_fit(subject.fit({.clusters = 17, .tolerance = 0, .metric = manhattan}, points),
                       expected);
    }
  }
}

TEST_CASE("k-medians skips most distances") {
  const auto share = [](Algorithm algorithm, Index cols, Index clusters) {
    const auto points = make_points<float>(Layout::blobs, 6000, cols);
    const auto fit = cpu_subject(algorithm).fit(
        {.clusters = clusters, .tolerance = 0, .metric = manhattan}, points);
    CHECK(fit.algorithm == algorithm);
    return static_cast<double>(fit.distance_count) /
           static_cast<double>(6000 * clusters * (fit.iterations + 1));
  };
  CHECK(share(Algorithm::lloyd, 32, 96) == 1);
  CHECK(share(Algorithm::bounds, 32, 96) < 0.4);
  CHECK(share(Algorithm::kd_tree, 2, 1000) < 0.01);
}

TEST_CASE("k-means refuses the metrics that it does not have") {
  CHECK_REFUSED("metric is manhattan, which the eigen back end does not have",
                eigen_subject().fit({.clusters = 1, .metric = manhattan}, on_a_line({1})));
  const Metric metric = Metric::great_circle(Angle::degrees, 1);
  CHECK_REFUSED("metric is great_circle",
                cpu_subject().fit({.clusters = 1, .metric = metric}, in_the_plane({1, 2})));
}

}  // namespace
}  // namespace covey::test
