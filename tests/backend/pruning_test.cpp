// Pruning is judged by the distances that a fit counts, never by a clock.

#include <functional>
#include <utility>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

/// The distances measured, as a share of those that plain Lloyd measures.
double share_measured(const Clustering<float>& fit) {
  const Index all = std::ssize(fit.labels) * fit.centroids.rows() * (fit.iterations + 1);
  return static_cast<double>(fit.distance_count) / static_cast<double>(all);
}

Clustering<float> fit_first_rows(Algorithm algorithm, const Matrix<float>& points, Index clusters) {
  return cpu_subject(algorithm).fit_from({.max_iterations = 20, .tolerance = 0},
                                         points.topRows(clusters), points);
}

TEST_CASE("Lloyd measures every distance, and few of them twice") {
  for (const Layout layout : {Layout::blobs, Layout::far_offset, Layout::huge, Layout::tiny}) {
    for (const Index cols : {3, 40}) {
      CAPTURE(name(layout), cols);
      const auto points = make_points<float>(layout, 3000, cols);
      const double share = share_measured(fit_first_rows(Algorithm::lloyd, points, 50));
      CHECK(share >= 1);
      CHECK(share < 1.02);
    }
  }
}

TEST_CASE("Bounds skip most distances in many dimensions, at any offset and scale") {
  for (const Layout layout : {Layout::blobs, Layout::far_offset, Layout::huge, Layout::tiny}) {
    const auto points = make_points<float>(layout, 10000, 40);
    for (const Algorithm algorithm : {Algorithm::bounds, Algorithm::automatic}) {
      CAPTURE(name(layout), name(algorithm));
      CHECK(share_measured(fit_first_rows(algorithm, points, 200)) < 0.4);
    }
  }
}

TEST_CASE("The kd-tree skips most distances in few dimensions, at any offset and scale") {
  for (const Layout layout : {Layout::uniform, Layout::far_offset, Layout::huge, Layout::tiny,
                              Layout::heavy_tails, Layout::duplicates}) {
    // A leaf that reaches into a tail has a large box, and keeps most candidates.
    const double most = layout == Layout::heavy_tails ? 0.5 : 0.2;
    const auto points = make_points<float>(layout, 40000, 3);
    for (const Algorithm algorithm : {Algorithm::kd_tree, Algorithm::automatic}) {
      CAPTURE(name(layout), name(algorithm));
      CHECK(share_measured(fit_first_rows(algorithm, points, 200)) < most);
    }
  }
}

TEMPLATE_TEST_CASE("Few centroids and long rows keep the bits of plain Lloyd", "", float, double) {
  constexpr std::pair<Index, Index> shapes[] = {{1, 2},  {2, 3},   {19, 4},  {21, 8},  {40, 2},
                                                {66, 6}, {130, 3}, {290, 7}, {515, 5}, {290, 9}};
  for (const Layout layout : all_layouts) {
    for (const auto& [cols, clusters] : shapes) {
      const auto points = make_points<TestType>(layout, cols > 60 ? 150 : 700, cols);
      const Matrix<TestType> start = points.topRows(clusters);
      const auto expected = reference_lloyd<TestType>(start, points, {}, 15);
      for (const Subject& subject : cpu_subjects()) {
        CAPTURE(name(layout), cols, clusters, subject.name());
        require_same_fit(subject.fit_from({.max_iterations = 15, .tolerance = 0}, start, points),
                         expected);
      }
    }
  }
}

TEST_CASE("The few rows that leads leave open in one column are not taken for a run") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const auto points = make_points<float>(Layout::uniform, 300, 1, seed);
    const Matrix<float> start = points.topRows(3);
    const auto expected = reference_lloyd<float>(start, points, {}, 30);
    for (const KernelSet& set : kernel_sets()) {
      CAPTURE(seed, set.name);
      const KMeans<float> kmeans(
          {.clusters = 3, .max_iterations = 30, .tolerance = 0, .algorithm = Algorithm::bounds},
          Cpu(*set.kernels));
      require_same_fit(kmeans.fit_from(start, points), expected);
    }
  }
}

TEMPLATE_TEST_CASE("Many centroids of long rows keep the bits of plain Lloyd", "", float, double) {
  for (const Layout layout : all_layouts) {
    CAPTURE(name(layout));
    const auto points = make_points<TestType>(layout, 330, sizeof(TestType) == 4 ? 291 : 130);
    const Matrix<TestType> start = points.topRows(261);
    const auto expected = reference_lloyd<TestType>(start, points, {}, 2);
    for (const KernelSet& set : kernel_sets()) {
      CAPTURE(set.name);
      const KMeans<TestType> kmeans({.clusters = 261, .max_iterations = 2, .tolerance = 0},
                                    Cpu(*set.kernels));
      require_same_fit(kmeans.fit_from(start, points), expected);
    }
  }
}

TEST_CASE("The coarse screen leaves few distances to be measured again") {
  const auto points =
      make_points<float>(Layout::heavy_tails, 2000, 200).array().tanh().matrix().eval();
  const KMeans<float> kmeans(
      {.clusters = 1024, .max_iterations = 0, .algorithm = Algorithm::lloyd});
  CHECK(share_measured(kmeans.fit_from(points.topRows(1024), points)) < 1.15);
}

TEST_CASE("Two centroids that slide along their line open only the rows that they pass") {
  // The rows lie much further from that line than the centroids ever move along it.
  Matrix<float> points = make_points<float>(Layout::uniform, 4000, 2);
  points = points.replicate(2, 1).eval();
  points.topRows(4000).col(1).setConstant(30);
  points.bottomRows(4000).col(1).setConstant(-30);
  const Matrix<float> start{{0, 0}, {0.01F, 0}};
  const auto fit = cpu_subject(Algorithm::bounds).fit_from({.tolerance = 0}, start, points);
  CHECK(fit.iterations > 6);
  CHECK(fit.distance_count < 2 * points.rows() * 3);
}

using MakeStart = std::function<Matrix<float>(Matrix<float>)>;

/// With 7 clusters for every 10 rows, n times k grows 64-fold when n grows 8-fold. The distances in
/// a pass must grow about as n log n does.
void check_growth(Layout layout, const MakeStart& from_first_rows) {
  const auto per_pass = [&](Index rows) {
    const auto points = make_points<float>(layout, rows, 3);
    const auto fit = cpu_subject().fit_from({.max_iterations = 4, .tolerance = 0, .threads = 1},
                                            from_first_rows(points.topRows(rows * 7 / 10)), points);
    return fit.distance_count / (fit.iterations + 1);
  };
  const Index small = per_pass(5000);
  const Index large = per_pass(40000);
  CAPTURE(name(layout), small, large);
  CHECK(large < 20 * small);
  CHECK(large < 40000 * 28000 / 16);
}

TEST_CASE("With k near n, the work grows far slower than n times k") {
  for (const Layout layout : {Layout::uniform, Layout::blobs, Layout::lattice, Layout::far_offset,
                              Layout::heavy_tails, Layout::duplicates}) {
    check_growth(layout, [](Matrix<float> start) { return start; });
  }
}

TEST_CASE("With k near n, a poor start does not make the work quadratic") {
  SECTION("far off") {
    check_growth(Layout::uniform,
                 [](const Matrix<float>& start) -> Matrix<float> { return start.array() + 100; });
  }
  SECTION("in one corner") {
    check_growth(Layout::uniform,
                 [](const Matrix<float>& start) -> Matrix<float> { return start / 100; });
  }
  SECTION("all at one point") {
    check_growth(Layout::uniform,
                 [](const Matrix<float>& start) -> Matrix<float> { return start * 0; });
  }
}

}  // namespace
}  // namespace covey::test
