#include "covey/kmeans/codebook.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test {
namespace {

template <class T>
Neighbors reference_neighbors(Matrix<T> centroids, Matrix<T> queries, Index count,
                              Metric metric = {}) {
  if (metric == Metric::cosine()) {
    centroids = reference_directions(centroids);
    queries = reference_directions(queries);
  }
  Neighbors found = {Matrix<Label>(queries.rows(), count), Matrix<double>(queries.rows(), count)};
  std::vector<std::pair<double, Label>> all(centroids.rows());
  for (Index row = 0; row < queries.rows(); ++row) {
    for (Label label = 0; label < centroids.rows(); ++label) {
      all[label] = {
          reference_distance(&queries(row, 0), &centroids(label, 0), queries.cols(), metric),
          label};
    }
    std::partial_sort(all.begin(), all.begin() + count, all.end());
    for (Index i = 0; i < count; ++i) {
      found.labels(row, i) = all[i].second;
      found.distances(row, i) = metric == Metric::euclidean() ? std::sqrt(all[i].first)
                                : metric == Metric::cosine()  ? all[i].first / 2
                                                              : all[i].first;
    }
  }
  return found;
}

template <class T>
void require_plain_answers(const Matrix<T>& centroids, const Matrix<T>& queries, Index count,
                           int threads = 1, Metric metric = {}) {
  const Neighbors expected = reference_neighbors(centroids, queries, count, metric);
  Labels nearest(queries.rows());
  for (Index row = 0; row < queries.rows(); ++row) nearest[row] = expected.labels(row, 0);
  for (const KernelSet& set : kernel_sets()) {
    CAPTURE(set.name, centroids.rows(), centroids.cols(), count, threads);
    const Codebook<T> codebook(centroids, metric, threads, Cpu(*set.kernels));
    const Neighbors found = codebook.nearest(queries, count);
    require_same_bits(found.labels, expected.labels);
    require_same_bits(found.distances, expected.distances);
    require_same_bits(codebook.nearest(queries), nearest);
    // A few queries take other paths than many.
    Labels one_by_one;
    for (Index row = 0; row < 20; ++row)
      one_by_one.push_back(codebook.nearest(queries.row(row))[0]);
    require_same_bits(one_by_one, Labels(nearest.begin(), nearest.begin() + 20));
  }
}

/// Counts of centroids and of columns. Many in few dimensions are searched by a tree, very few by
/// their exact distances, and the others by columns or tiles.
constexpr std::pair<Index, Index> codebook_shapes[] = {
    {1, 3}, {11, 21}, {37, 2}, {700, 1}, {2600, 3}, {600, 8}, {50, 9}, {300, 33}, {17, 130}};

Cpu any_cpu() { return Cpu(*kernel_sets().front().kernels); }

TEST_CASE("Many queries of few centroids get the same labels, and errors by their own rows") {
  for (const auto& [count, cols] : {std::pair<Index, Index>{3, 260}, {40, 260}, {5, 2}}) {
    CAPTURE(count, cols);
    Matrix<float> queries = make_points<float>(Layout::near_ties, cols > 2 ? 2100 : 66000, cols);
    const Matrix<float> centroids = queries.topRows(count);
    queries.row(1500) *= 1e20F;  // beyond the prepared screens
    const Matrix<Label> found = reference_neighbors(centroids, queries, 1).labels;
    const Labels expected(found.data(), found.data() + found.size());
    const Codebook<float> codebook(centroids, 3);
    require_same_bits(codebook.nearest(queries), expected);
    require_same_bits(codebook.nearest(Eigen::MatrixXf(queries)), expected);
    queries(queries.rows() - 1, 1) = std::nanf("");
    CHECK_REFUSED("at row " + std::to_string(queries.rows() - 1) + ", column 1",
                  codebook.nearest(queries));
  }
}

TEMPLATE_TEST_CASE("A codebook finds the nearest centroids, and the lowest among equals", "", float,
                   double) {
  for (const Layout layout : all_layouts) {
    INFO(name(layout));
    for (const auto& [centroids, cols] : codebook_shapes) {
      const auto points = make_points<TestType>(layout, centroids + 90, cols);
      require_plain_answers<TestType>(points.topRows(centroids), points.bottomRows(91),
                                      std::min<Index>(centroids, centroids == 17 ? 17 : 5));
    }
  }
}

TEST_CASE("A codebook ranks any number of its centroids") {
  const Metric metric = GENERATE(Metric::euclidean(), Metric::manhattan());
  for (const Layout layout : {Layout::blobs, Layout::lattice, Layout::near_ties}) {
    for (const Index count : {1, 6, 21, 22, 100, 161, 202, 203, 405}) {
      const auto points = make_points<float>(layout, 440, count % 2 == 0 ? 6 : 10);
      CAPTURE(name(metric), name(layout));
      require_plain_answers<float>(points.topRows(405), points.bottomRows(37), count, 1, metric);
    }
  }
}

TEST_CASE("A codebook ranks centroids whose near ones lie 16 labels apart") {
  for (const Index cols : {2, 12}) {
    Matrix<float> points = make_points<float>(Layout::blobs, 1500, cols);
    for (Index row = 0; row < points.rows(); ++row)
      points(row, 0) += static_cast<float>(row % 16 * 300);
    require_plain_answers<float>(points.topRows(1460), points.bottomRows(40), 5);
  }
}

TEMPLATE_TEST_CASE("Few centroids label rows where they lie, in any layout", "", float, double) {
  using T = TestType;
  using ColumnMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  constexpr std::pair<Index, Index> shapes[] = {{1, 1},  {16, 3},  {6, 5},   {64, 13},
                                                {7, 67}, {2, 130}, {13, 531}};
  for (const Layout layout : all_layouts) {
    for (const auto& [count, cols] : shapes) {
      const auto points = make_points<T>(layout, count + 76, cols);
      const Matrix<T> queries = points.bottomRows(77);
      const Matrix<Label> found = reference_neighbors<T>(points.topRows(count), queries, 1).labels;
      const Labels expected(found.data(), found.data() + found.size());
      const Matrix<T> spread = tabulate<T>(queries.rows(), 2 * cols, [&](Index row, Index col) {
        return col % 2 == 0 ? queries(row, col / 2) : std::numeric_limits<T>::quiet_NaN();
      });
      for (const KernelSet& set : kernel_sets()) {
        CAPTURE(name(layout), count, cols, set.name);
        const Codebook<T> codebook(points.topRows(count), 1, Cpu(*set.kernels));
        require_same_bits(codebook.nearest(queries), expected);
        require_same_bits(codebook.nearest(ColumnMajor(queries)), expected);
        require_same_bits(codebook.nearest({spread.data(), queries.rows(), cols, 2 * cols, 2}),
                          expected);
      }
    }
  }
}

TEMPLATE_TEST_CASE("Few centroids label directions in place, whatever the rows' lengths", "", float,
                   double) {
  using T = TestType;
  for (const auto& [count, cols] : {std::pair<Index, Index>{1, 3}, {2, 2}, {7, 12}, {5, 200}}) {
    for (const double offset : {0.0, 3e3, 1e6}) {
      CAPTURE(count, cols, offset);
      const auto blobs = make_points<T>(Layout::blobs, 400, cols);
      const Matrix<T> centroids =
          reference_directions<T>(blobs.topRows(count).array() + static_cast<T>(offset));
      // Every other row lies half way between two centroids, so that rounding decides its label.
      Matrix<T> queries = tabulate<T>(400, cols, [&](Index row, Index col) {
        const double between = double{centroids(row / 2 % centroids.rows(), col)} +
                               centroids(row / 6 % centroids.rows(), col);
        const double length = std::ldexp(1 + static_cast<double>(row) / 97,
                                         row % 3 == 0 ? static_cast<int>(row % 190) - 100 : 0);
        return (row % 2 == 0 ? between : blobs(row, col) + offset) * length;
      });
      require_plain_answers(centroids, queries, 1, 1, Metric::cosine());
      queries.row(123).setZero();
      CHECK_REFUSED("no direction in row 123",
                    Codebook<T>(centroids, Metric::cosine()).nearest(queries));
    }
  }
}

TEMPLATE_TEST_CASE("Few centroids refuse the first bad value, wherever it is", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  const Index count = GENERATE(1, 5);
  const Index cols = GENERATE(3, 10, 150);
  const auto points = make_points<TestType>(Layout::blobs, 100, cols);
  const Metric metric = GENERATE(Metric::euclidean(), Metric::cosine());
  const Codebook<TestType> codebook(points.topRows(count), metric);
  std::vector<TestType> values = {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()};
  if (sizeof(TestType) == 8) values.push_back(Limits::max());
  for (const TestType bad : values) {
    Matrix<TestType> queries = points;
    queries(97, 0) = queries(42, cols - 1) = bad;
    CHECK_REFUSED("at row 42, column " + std::to_string(cols - 1), codebook.nearest(queries));
  }
}

TEST_CASE(
    "Rows that are parallel to centroids fill the coarse screen's sums, and keep their labels") {
  for (const Index cols : {128, 256, 300, 1030}) {
    // Values of one size and sign reach the largest sums, and single spikes the largest bytes.
    const auto points = tabulate<float>(300, cols, [](Index row, Index col) {
      const double size = (row % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(row) / 97);
      const bool is_set[] = {true, col % 2 == 0, col == row % 128};
      return is_set[row % 3] ? size : 0;
    });
    require_plain_answers<float>(points.topRows(257), points.bottomRows(90), 2);
  }
}

TEMPLATE_TEST_CASE("A codebook measures by its metric", "", float, double) {
  using T = TestType;
  const Metric metric = GENERATE(Metric::cosine(), Metric::manhattan());
  for (const Layout layout : {Layout::near_ties, Layout::heavy_tails, Layout::huge}) {
    for (const auto& [count, cols] : codebook_shapes) {
      CAPTURE(name(metric), name(layout));
      Matrix<T> points = make_points<T>(layout, count + 90, cols);
      for (T& value : points.col(0)) value = value == 0 ? 1 : value;
      const Matrix<T> centroids = points.topRows(count);
      const Matrix<T> queries = points.bottomRows(91);
      require_plain_answers(centroids, queries, std::min<Index>(count, 4), 2, metric);

      const Codebook<T> codebook(centroids, metric);
      const Matrix<double> all = codebook.distances(queries);
      CHECK(all.rowwise().minCoeff() == codebook.nearest(queries, 1).distances);
    }
  }
}

TEMPLATE_TEST_CASE("Queries may be far larger or smaller than the centroids", "", float, double) {
  for (const auto& [count, cols] : codebook_shapes) {
    const auto centroids = make_points<TestType>(Layout::blobs, count, cols);
    for (const int exponent : {-100, 8, 14, 17, 40, 120}) {
      CAPTURE(exponent);
      // One query of ordinary size shares the call with the others.
      Matrix<TestType> queries =
          make_points<TestType>(Layout::blobs, 70, cols, 1) * std::ldexp(TestType{1}, exponent);
      queries.row(3) = centroids.row(count / 2);
      require_plain_answers(centroids, queries, std::min<Index>(count, 3));
    }
  }
}

TEST_CASE("Many queries are labelled in pieces, and a bad one is named by its own row") {
  const Metric metric = GENERATE(Metric::euclidean(), Metric::cosine());
  Matrix<float> queries = make_points<float>(Layout::heavy_tails, 4200, 130);
  for (const Index count : {3, 9}) {
    const Matrix<float> centroids = queries.topRows(count);
    const Labels found = Codebook<float>(centroids, metric, 3).nearest(queries);
    const Matrix<Label> expected = reference_neighbors(centroids, queries, 1, metric).labels;
    require_same_bits(found, Labels(expected.data(), expected.data() + expected.size()));
  }
  queries(4000, 7) = std::nanf("");
  CHECK_REFUSED("at row 4000, column 7",
                Codebook<float>(queries.topRows(3), metric).nearest(queries));
}

TEST_CASE("A codebook gives the same answers on any threads") {
  for (const Index cols : {3, 20}) {
    const auto points = make_points<float>(Layout::near_ties, 3000, cols);
    for (const int threads : {2, 7}) {
      require_plain_answers<float>(points.topRows(530), points, 2, threads);
    }
  }
}

TEMPLATE_TEST_CASE("A codebook's distances are the exact ones", "", float, double) {
  const Metric metric = GENERATE(Metric::euclidean(), Metric::manhattan());
  for (const Index cols : {1, 7, 8, 9, 16, 43}) {
    const auto centroids = make_points<TestType>(Layout::mixed_scales, 19, cols);
    const auto wider = make_points<TestType>(Layout::blobs, 301, cols + 1);
    const Matrix<TestType> queries = wider.leftCols(cols);
    const auto expected = tabulate(301, 19, [&](Index row, Index label) {
      const double exact = reference_distance(&queries(row, 0), &centroids(label, 0), cols, metric);
      return metric == Metric::euclidean() ? std::sqrt(exact) : exact;
    });
    for (const KernelSet& set : kernel_sets()) {
      CAPTURE(name(metric), cols, set.name);
      const Codebook<TestType> codebook(centroids, metric, 0, Cpu(*set.kernels));
      require_same_bits(codebook.distances(queries), expected);
      require_same_bits(codebook.distances(wider.leftCols(cols)), expected);
    }
  }
}

TEST_CASE("Many threads may make a codebook's first queries at once") {
  for (const Index cols : {2, 20}) {
    const auto points = make_points<float>(Layout::blobs, 600, cols);
    const Codebook<float> codebook(points, 1, any_cpu());
    std::vector<Neighbors> answers(4);
    std::vector<std::thread> threads;
    threads.reserve(answers.size());
    for (Neighbors& answer : answers) {
      threads.emplace_back([&] { answer = codebook.nearest(points, 2); });
    }
    for (std::thread& thread : threads) thread.join();
    const Neighbors expected = reference_neighbors(points, points, 2);
    for (const Neighbors& answer : answers) require_same_bits(answer.labels, expected.labels);
  }
}

TEST_CASE("A codebook owns its centroids, and its copies outlive it") {
  auto centroids = on_a_line({0, 10});
  std::optional<Codebook<double>> original(std::in_place, centroids, 0, any_cpu());
  const Codebook<double> copy = *original;
  original.reset();
  centroids(1) = -10;
  CHECK(copy.nearest(on_a_line({4, 5, 6})) == Labels{0, 0, 1});
}

TEST_CASE("No queries have no answers") {
  const Codebook<double> codebook(on_a_line({0, 10}), 0, any_cpu());
  const Matrix<double> none(0, 1);
  CHECK(codebook.nearest(none).empty());
  CHECK(codebook.nearest(none, 2).labels.rows() == 0);
  CHECK(codebook.distances(none).rows() == 0);
}

TEST_CASE("A codebook refuses bad arguments") {
  const auto make = [](const Matrix<double>& centroids, int threads = 0) {
    return Codebook<double>(centroids, threads, any_cpu());
  };
  CHECK_REFUSED("centroids has no rows", make(Matrix<double>(0, 2)));
  CHECK_REFUSED("centroids has inf at row 1, column 0", make(on_a_line({0, HUGE_VAL})));
  CHECK_REFUSED("centroids has no direction in row 1",
                Codebook<double>(on_a_line({1, 0}), Metric::cosine()));
  CHECK_REFUSED("metric is great_circle",
                Codebook<double>(on_a_line({1}), Metric::great_circle(Angle::degrees, 1)));
  CHECK_REFUSED("threads is -1", make(on_a_line({0}), -1));

  const Codebook<double> codebook = make(on_a_line({0, 10}));
  const Matrix<double> too_wide = Matrix<double>::Zero(1, 2);
  CHECK_REFUSED("points has 2 columns, but the centroids have 1", codebook.nearest(too_wide));
  CHECK_REFUSED("count is 0", codebook.nearest(on_a_line({1}), 0));
  CHECK_REFUSED("count is 3", codebook.nearest(on_a_line({1}), 3));
  CHECK_REFUSED("at row 1, column 0", codebook.nearest(on_a_line({1, std::nan("")}), 2));
  CHECK_REFUSED("at row 0, column 0", codebook.distances(on_a_line({1e200})));
}

TEST_CASE("predict repeats the labels of a fit") {
  for (const Layout layout : all_layouts) {
    for (const Index cols : {2, 15}) {
      CAPTURE(name(layout), cols);
      const auto points = make_points<float>(layout, 1000, cols);
      const auto fit = cpu_subject().fit({.clusters = 45, .max_iterations = 3}, points);
      require_same_bits(predict(fit, points), fit.labels);
    }
  }
}

TEST_CASE("Bytes that are all 0 find the nearest of tiny centroids") {
  Matrix<float> centroids = Matrix<float>::Zero(40, 64);
  for (Index row = 0; row < 40; ++row) centroids(row, row) = 1e-20F * static_cast<float>(50 - row);
  const Matrix<std::uint8_t> zeros = Matrix<std::uint8_t>::Zero(5, 64);
  REQUIRE(Codebook<float>(centroids).nearest(zeros) == Labels(5, 39));
}

}  // namespace
}  // namespace covey::test
