#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "catch.hpp"
#include "covey/metrics.hpp"
#include "covey/npy.hpp"
#include "data.hpp"
#include "metrics/reference_metrics.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
const Labels two_pairs = {0, 0, 1, 1};

Approx close_to(double value, double relative = 1e-14) { return Approx(value).epsilon(relative); }

template <class P, class R>
std::array<double, 4> scores(const P& points, const R& labels,
                             const std::vector<typename P::Scalar>& weights = {},
                             MetricOptions options = {}) {
  return {sse(points, labels, weights, options),
          calinski_harabasz(points, labels, weights, options),
          davies_bouldin(points, labels, weights, options),
          silhouette(points, labels, weights,
                     {.threads = options.threads, .instruction_set = options.instruction_set})};
}

TEST_CASE("Two pairs have their known scores, at any offset and scale") {
  const auto [offset, scale] =
      GENERATE(table<double, double>({{0, 1}, {0x1p52, 1}, {0, 0x1p400}, {0, 0x1p-1000}}));
  const Matrix<double> points = (on_a_line({0, 2, 10, 12}).array() + offset) * scale;
  CHECK(davies_bouldin(points, two_pairs) == close_to(0.2));
  CHECK(calinski_harabasz(points, two_pairs) == close_to(50));
  CHECK(silhouette(points, two_pairs) == close_to(79.0 / 99));
}

TEST_CASE("Degenerate clusters get the limits of the scores") {
  CHECK(davies_bouldin(on_a_line({-1, 1, -2, 2}), two_pairs) == infinite);
  CHECK(calinski_harabasz(on_a_line({-1, 1, -2, 2}), two_pairs) == 0);
  CHECK(scores(on_a_line({0, 0, 5, 5}), two_pairs) == std::array{0.0, infinite, 0.0, 1.0});
  CHECK(scores(on_a_line({3, 3, 3, 3}), two_pairs) == std::array{0.0, 0.0, infinite, 0.0});
}

TEST_CASE("The silhouette of a row that is alone is 0") {
  CHECK(silhouette_values(on_a_line({0, 2, 10}), Labels{7, 7, 42}) == std::vector{0.8, 0.75, 0.0});
}

TEST_CASE("Noise is no cluster") {
  const Matrix<double> points = on_a_line({0, 2, 10, 12, -100, 100});
  const Labels labels = {0, 0, 1, 1, noise, noise};
  CHECK(silhouette(points, labels) == close_to(79.0 / 99));
  CHECK(std::isnan(silhouette_values(points, labels)[4]));
  CHECK(scores(points, labels) == scores(on_a_line({0, 2, 10, 12}), two_pairs));
  CHECK(summarize(points, Labels(6, noise)).clusters() == 0);
  CHECK(sse(points, Labels(6, noise)) == 0);
}

TEST_CASE("A summary lists the clusters that have weight, by label") {
  constexpr std::int64_t large = std::numeric_limits<std::int64_t>::max();
  const std::vector<std::int64_t> labels = {large, large, -7, -7, noise, 5};
  const std::vector<double> weights = {3, 1, 1, 1, 1, 0};
  const auto summary = summarize(on_a_line({0, 4, 20, 24, 50, 60}), labels, weights);
  CHECK(summary.labels == std::vector<std::int64_t>{-7, large});
  CHECK(summary.means == on_a_line({22, 1}));
  CHECK(summary.weights == std::vector{2.0, 4.0});
  CHECK(summary.sse == std::vector{8.0, 12.0});
  CHECK(summary.spreads == std::vector{2.0, 1.5});
  CHECK(summary.residuals.size() == 0);
}

TEST_CASE("Unsigned labels have no noise") {
  const std::array<unsigned, 4> labels = {0, 0, ~0U, ~0U};
  CHECK(sse(on_a_line({0, 2, 10, 12}), labels) == 4);
}

TEMPLATE_TEST_CASE("Metrics equal their definitions on hard inputs", "", float, double) {
  using T = TestType;
  constexpr Index rows = 75;
  std::uint64_t seed = 0;
  for (const Layout layout : all_layouts) {
    for (const Index cols : {1, 8, 19}) {
      const Weighting weighting = all_weightings[++seed % all_weightings.size()];
      CAPTURE(name(layout), name(weighting), cols);
      const Matrix<T> points = make_points<T>(layout, rows, cols, seed);
      const std::vector<T> weights = make_weights<T>(weighting, rows, seed);
      // Rows that are close share a label, so that gaps and spreads differ widely.
      Labels labels = random_labels(rows, noise, 2, seed);
      for (Index row = 0; row < rows; ++row) {
        if (labels[row] != noise && points(row, 0) > points(0, 0)) labels[row] += 3;
      }

      const ReferenceMetrics expected(points, labels, weights);
      CHECK(sse(points, labels, weights) == close_to(expected.sse(), 1e-12));
      CHECK(calinski_harabasz(points, labels, weights) ==
            close_to(expected.calinski_harabasz(), 1e-10));
      CHECK(davies_bouldin(points, labels, weights) == close_to(expected.davies_bouldin(), 1e-10));
      const std::vector<double> values = silhouette_values(points, labels, weights);
      const std::vector<double> expected_values = expected.silhouette_values();
      CHECK(
          std::equal(values.begin(), values.end(), expected_values.begin(), [](double a, double b) {
            return std::isnan(b) ? std::isnan(a) : std::abs(a - b) < 1e-11;
          }));
    }
  }
}

TEST_CASE("The kd-tree of Davies-Bouldin misses no cluster") {
  const Layout layout =
      GENERATE(Layout::uniform, Layout::far_offset, Layout::far_groups, Layout::heavy_tails);
  CAPTURE(name(layout));
  // Most clusters are one row, some are a row and a near copy, and two are wide.
  Matrix<double> points = make_points<double>(layout, 500, 4);
  Labels labels(500);
  for (Label row = 0; row < 500; ++row) {
    labels[row] = row % 5 == 1 || row % 250 == 3 ? row - 1 : row;
    if (row % 5 == 1)
      points.row(row) = points.row(row - 1) + (points.row(row) - points.row(row - 1)) / 16;
  }
  const double expected = ReferenceMetrics(points, labels, {}).davies_bouldin();
  REQUIRE(std::isfinite(expected));
  CHECK(davies_bouldin(points, labels) == close_to(expected, 1e-10));
}

TEST_CASE("Summaries and their scores take 50,000 clusters") {
  constexpr Index rows = 100000;
  const Matrix<double> points = tabulate(rows, 1, [](Index row, Index) { return row; });
  Labels labels(rows);
  for (Label row = 0; row < rows; ++row) labels[row] = row / 2;
  const auto summary = summarize(points, labels);
  CHECK(sse(summary) == 25000);
  CHECK(davies_bouldin(summary) == 0.5);
  CHECK(calinski_harabasz(summary) == close_to(4 * 50000.0 * 50001 / 3));
}

TEST_CASE("Weights act as repeated rows") {
  const Matrix<double> points = make_points<double>(Layout::blobs, 200, 5);
  const Labels labels = random_labels(200, noise, 60, 5);
  const std::vector<double> weights = make_weights<double>(Weighting::whole, 200);
  std::vector<Index> rows;
  Labels repeated_labels;
  for (Index row = 0; row < 200; ++row) {
    rows.insert(rows.end(), static_cast<std::size_t>(weights[row]), row);
    repeated_labels.resize(rows.size(), labels[row]);
  }
  const Matrix<double> repeated =
      tabulate(std::ssize(rows), 5, [&](Index i, Index col) { return points(rows[i], col); });
  const auto weighted = scores(points, labels, weights);
  const auto expected = scores(repeated, repeated_labels);
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(weighted[i] == close_to(expected[i], 1e-13));
}

TEMPLATE_TEST_CASE("Threads, instruction sets and storage order change no bit", "", float, double) {
  using T = TestType;
  const Layout layout = GENERATE(Layout::blobs, Layout::far_groups);
  const Matrix<T> points = make_points<T>(layout, 1601, 117);
  const std::vector<T> weights = make_weights<T>(Weighting::fractional, points.rows());
  const Labels labels = random_labels(points.rows(), noise, 40, 6);
  const auto expected = scores(points, labels, weights, {.threads = 1});

  const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> by_columns = points;
  CHECK(scores(by_columns, labels, weights, {.threads = 7}) == expected);
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2}) {
    if (set > best_instruction_set()) continue;
    CAPTURE(name(set));
    CHECK(scores(points, labels, weights, {.threads = 2, .instruction_set = set}) == expected);
  }
}

TEST_CASE("A sampled silhouette is that of the rows drawn") {
  const Matrix<double> points = make_points<double>(Layout::blobs, 300, 3);
  Labels labels = random_labels(300, noise, 4, 7);
  const double sampled = silhouette(points, labels, {}, {.sample = 50, .seed = 1});
  CHECK(silhouette(points, labels, {}, {.sample = 50, .seed = 2}) != sampled);
  CHECK(silhouette(points, labels, {}, {.sample = 1000}) == silhouette(points, labels));

  const std::vector<double> values =
      silhouette_values(points, labels, {}, {.sample = 50, .seed = 1});
  for (Index row = 0; row < 300; ++row) {
    if (std::isnan(values[row])) labels[row] = noise;
  }
  CHECK(std::count(labels.begin(), labels.end(), noise) == 250);
  CHECK(silhouette(points, labels) == sampled);
}

TEST_CASE("Metrics of points refuse bad arguments") {
  const Matrix<double> points = on_a_line({0, 2, 10, 12});
  CHECK_THROWS_WITH(sse(points, Labels(3)), ContainsSubstring("labels has 3 values for 4 rows"));
  CHECK_THROWS_WITH(sse(on_a_line({0, 2, infinite, 12}), two_pairs),
                    ContainsSubstring("inf at row 2, column 0"));
  CHECK_THROWS_WITH(sse(points, two_pairs, std::vector{1.0, -1.0, 1.0, 1.0}),
                    ContainsSubstring("weights has -1 at row 1"));
  CHECK_THROWS_WITH(davies_bouldin(points, Labels{3, 3, noise, noise}),
                    ContainsSubstring("labels has 1 cluster"));
  CHECK_THROWS_WITH(silhouette(points, Labels(4, noise)),
                    ContainsSubstring("labels has 0 clusters"));
  CHECK_THROWS_WITH(calinski_harabasz(points, Labels{0, 1, 2, 3}),
                    ContainsSubstring("more weight than clusters"));
  CHECK_THROWS_WITH(silhouette(points, two_pairs, {}, {.sample = -1}),
                    ContainsSubstring("sample is -1"));

  Labels lopsided(1000, 0);
  lopsided[0] = 1;
  CHECK_THROWS_WITH(
      silhouette(make_points<double>(Layout::uniform, 1000, 1), lopsided, {}, {.sample = 2}),
      ContainsSubstring("all its rows are in one cluster"));

  auto summary = summarize(points, two_pairs);
  summary.spreads.pop_back();
  CHECK_THROWS_WITH(davies_bouldin(summary), ContainsSubstring("summary.spreads has 1 values"));
}

TEST_CASE("MNIST's digits have their reference scores") {
  SKIP_WITHOUT_DATA();
  const Matrix<float> points = read_npy<float>(data_file("mnist.npy"));
  const auto summary = summarize(points, read_npy_labels(data_file("mnist-labels.npy")));
  CHECK(calinski_harabasz(summary) == close_to(2048.4747460825647, 1e-13));
  CHECK(davies_bouldin(summary) == close_to(3.947762477139114, 1e-13));
}

}  // namespace
}  // namespace covey::test
