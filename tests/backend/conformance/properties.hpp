#pragma once

// Seeded property tests: the bits of plain Lloyd, however a fit is computed or its input stored.

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subject.hpp"

namespace covey::test {
namespace properties {

struct Shape {
  Index rows;
  Index cols;
  Index clusters;
};

/// Few and many columns, most of them odd; whole and broken tiles; one cluster, and nearly one for
/// each row.
inline constexpr Shape shapes[] = {{1, 1, 1},      {700, 1, 19},  {3000, 2, 37}, {1500, 3, 5},
                                   {500, 6, 440},  {600, 8, 64},  {333, 9, 1},   {500, 17, 49},
                                   {200, 13, 190}, {260, 67, 33}, {70, 531, 18}};

/// Each is large enough for seven threads to start.
inline constexpr Shape threaded_shapes[] = {{32000, 2, 16}, {5000, 31, 50}, {1500, 5, 1100}};

/// A start from rows of the data has exact ties and twins. One from other rows, some of them far
/// away, has empty clusters.
template <class T>
Matrix<T> make_start(const Matrix<T>& points, Layout layout, Index clusters, std::uint64_t seed) {
  if (seed % 3 != 0) return points.topRows(clusters);
  Matrix<T> start = make_points<T>(layout, clusters, points.cols(), seed + 1);
  for (Index row = 1; row < clusters; row += 4) start.row(row) *= -2;
  return start;
}

template <class T>
void same_bits_on_any_threads(std::span<const Subject> subjects, const Matrix<T>& points,
                              Index clusters, Weighting weighting) {
  const std::vector<T> weights = make_weights<T>(weighting, points.rows());
  const Matrix<T> start = points.topRows(clusters);
  const auto expected = reference_lloyd<T>(start, points, weights, 4);
  for (const Subject& subject : subjects) {
    for (const int threads : {1, 2, 3, 7}) {
      CAPTURE(subject.name(), points.cols(), clusters, threads);
      const KMeansOptions options = {.max_iterations = 4, .tolerance = 0, .threads = threads};
      require_same_fit(subject.fit_from(options, start, points, weights), expected);
    }
  }
}

/// A step serves every restart, and must forget the one before.
inline void restarts_start_afresh(std::span<const Subject> subjects, Shape shape) {
  const auto points = make_points<float>(Layout::blobs, shape.rows, shape.cols);
  std::vector<double> expected;
  for (int restart = 0; restart < 3; ++restart) {
    const auto start = reference_seeding(points, {}, shape.clusters, 0, restart);
    expected.push_back(reference_lloyd(start, points, {}, 4).sse);
  }
  std::vector<double> found;
  const auto record = [&](const Progress& progress) {
    found[progress.restart] = progress.sse();
    return true;
  };
  for (const Subject& subject : subjects) {
    CAPTURE(subject.name(), shape.cols, shape.clusters);
    found.assign(3, 0);
    subject.fit({.clusters = shape.clusters,
                 .max_iterations = 4,
                 .tolerance = 0,
                 .restarts = 3,
                 .on_progress = record},
                points);
    CHECK(found == expected);
  }
}

template <class T>
void any_storage(const Subject& subject, Index cols) {
  constexpr Index rows = 300;
  constexpr T gap = std::numeric_limits<T>::quiet_NaN();  // refused, if it is ever read
  const auto points = make_points<T>(Layout::blobs, rows, cols);
  const KMeansOptions options = {.clusters = 35, .max_iterations = 4};
  const auto expected = subject.fit(options, points);
  const auto expected_from = subject.fit_from(options, points.topRows(35), points);
  const auto check = [&](Points<T> view) {
    require_same_fit(subject.fit(options, view), expected);
    require_same_fit(subject.fit_from(options, view.middle_rows(0, 35), view), expected_from);
  };

  using ColumnMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  check(ColumnMajor(points));
  Matrix<T> padded = Matrix<T>::Constant(rows + 2, cols + 3, gap);
  padded.block(1, 1, rows, cols) = points;
  check(padded.block(1, 1, rows, cols));
  check(ColumnMajor(padded).block(1, 1, rows, cols));

  const auto spread = tabulate<T>(rows, 2 * cols, [&](Index row, Index col) {
    return col % 2 == 0 ? points(row, col / 2) : gap;
  });
  check({spread.data(), rows, cols, 2 * cols, 2});
  const auto upside_down =
      tabulate<T>(rows, cols, [&](Index row, Index col) { return points(rows - 1 - row, col); });
  check({&upside_down(rows - 1, 0), rows, cols, -cols});
}

template <class T>
void weights_act_as_repeated_rows(const Subject& subject, Index cols) {
  const auto points = make_points<T>(Layout::blobs, 400, cols);
  const auto weights = make_weights<T>(Weighting::whole, points.rows());
  std::vector<Index> sources;
  for (Index row = 0; row < points.rows(); ++row) {
    sources.insert(sources.end(), static_cast<std::size_t>(weights[row]), row);
  }
  const auto repeated = tabulate<T>(
      std::ssize(sources), cols, [&](Index row, Index col) { return points(sources[row], col); });

  const auto weighted = subject.fit_from({.tolerance = 0}, points.topRows(40), points, weights);
  const auto plain = subject.fit_from({.tolerance = 0}, points.topRows(40), repeated);
  require_same_bits(weighted.centroids, plain.centroids);
  Labels labels;
  for (const Index row : sources) labels.push_back(weighted.labels[row]);
  require_same_bits(labels, plain.labels);
  // Three times a distance is rounded once more than three distances are.
  CHECK(weighted.sse == Approx(plain.sse).epsilon(1e-15));
}

template <class T>
void input_is_unchanged(const Subject& subject, Index cols) {
  const auto make = [&](Index rows) {
    return make_points<T>(Layout::far_offset, rows, cols, rows);
  };
  const Matrix<T> points = make(300);
  const Matrix<T> start = make(35);
  const auto weights = make_weights<T>(Weighting::wide, 300);
  subject.fit({.clusters = 35, .max_iterations = 3}, points, weights);
  subject.fit_from({.max_iterations = 3}, start, points, weights);
  require_same_bits(points, make(300));
  require_same_bits(start, make(35));
  require_same_bits(weights, make_weights<T>(Weighting::wide, 300));
}

}  // namespace properties

template <Scalar T>
void check_lloyd(std::span<const Subject> subjects) {
  constexpr int iterations = 6;
  std::uint64_t seed = sizeof(T);
  for (const Layout layout : all_layouts) {
    for (const properties::Shape shape : properties::shapes) {
      const Weighting weighting = all_weightings[++seed % all_weightings.size()];
      const auto points = make_points<T>(layout, shape.rows, shape.cols, seed);
      const auto weights = make_weights<T>(weighting, shape.rows, seed);
      const auto start = properties::make_start(points, layout, shape.clusters, seed);
      const auto expected = reference_lloyd<T>(start, points, weights, iterations);
      CAPTURE(name(layout), name(weighting), shape.rows, shape.cols, shape.clusters, seed);
      for (const Subject& subject : subjects) {
        INFO(subject.name());
        const auto fit = subject.fit_from({.max_iterations = iterations, .tolerance = 0}, start,
                                          points, weights);
        require_same_fit(fit, expected);
        REQUIRE(fit.algorithm != Algorithm::automatic);
        REQUIRE(fit.distance_count > 0);
      }
    }
  }
}

inline void check_restarts(std::span<const Subject> subjects) {
  properties::restarts_start_afresh(subjects, {3000, 2, 40});
  properties::restarts_start_afresh(subjects, {400, 4, 200});
  properties::restarts_start_afresh(subjects, {600, 19, 40});
}

inline void check_threads(std::span<const Subject> subjects) {
  using properties::same_bits_on_any_threads;
  const auto [flat, wide, crowded] = properties::threaded_shapes;
  const auto sequence = tabulate(flat.rows, flat.cols, [](Index row, Index col) {
    return std::fmod((col == 0 ? 0.6180339887 : 0.7548776662) * static_cast<double>(row), 1.0);
  });
  same_bits_on_any_threads(subjects, sequence, flat.clusters, Weighting::none);
  same_bits_on_any_threads(subjects, make_points<float>(Layout::near_ties, wide.rows, wide.cols),
                           wide.clusters, Weighting::wide);
  same_bits_on_any_threads(subjects,
                           make_points<double>(Layout::duplicates, crowded.rows, crowded.cols),
                           crowded.clusters, Weighting::fractional);
}

inline void check_inputs(std::span<const Subject> subjects) {
  for (const Subject& subject : subjects) {
    for (const Index cols : {1, 3, 21}) {
      CAPTURE(subject.name(), cols);
      properties::any_storage<float>(subject, cols);
      properties::any_storage<double>(subject, cols);
      properties::weights_act_as_repeated_rows<float>(subject, cols);
      properties::weights_act_as_repeated_rows<double>(subject, cols);
      properties::input_is_unchanged<float>(subject, cols);
    }
  }
}

}  // namespace covey::test
