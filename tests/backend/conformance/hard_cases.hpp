#pragma once

// Small inputs with known answers. Each is a kind of fault that clustering libraries have had.

#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace hard_cases {

using Values = std::vector<double>;

inline void far_from_zero(const Subject& subject) {
  const auto points = tabulate<float>(32, 1, [](Index row, Index) {
    return (row < 16 ? 65536 : 65540) + static_cast<double>(row % 16) / 8;
  });
  const auto fit = subject.fit_from({}, on_a_line<float>({points(0), points(31)}), points);
  CHECK(centroids_of(fit) == Values{65536.9375, 65540.9375});
  CHECK(fit.sse == 10.625);
  CHECK(predict(fit, points) == fit.labels);
}

inline void small_sse_beside_large_norms(const Subject& subject) {
  const auto points = tabulate<float>(32, 1, [](Index row, Index) {
    return (row % 2 == 0 ? 1024 : -1024) + (row % 4 < 2 ? 1.0 : -1.0) / 64;
  });
  CHECK(subject.fit_from({}, on_a_line<float>({1024, -1024}), points).sse == 0.0078125);
}

inline void sums_beyond_float(const Subject& subject) {
  const auto points =
      tabulate<float>(1 << 20, 1, [](Index row, Index) { return row % 2 == 0 ? 1 : 255; });
  const auto fit = subject.fit_from({}, on_a_line<float>({0, 200}), points);
  CHECK(centroids_of(fit) == Values{1, 255});
  CHECK(fit.sse == 0);
}

inline void squares_beyond_the_range(const Subject& subject) {
  for (const float scale : {0x1p70F, 0x1p-80F}) {
    const Matrix<float> points = on_a_line<float>({1, 2, 9, 10}) * scale;
    CHECK(sorted(centroids_of(subject.fit({.clusters = 2}, points))) ==
          Values{1.5 * scale, 9.5 * scale});
  }
  CHECK_REFUSED("at row 2, column 0; sums of squares could overflow",
                subject.fit({.clusters = 2}, on_a_line({1, 2, 9e200, 1e201})));
}

inline void fewer_values_than_clusters(const Subject& subject) {
  const auto fit = subject.fit({.clusters = 4}, on_a_line({3, 3, 3, 3, 3, 8, 8, 8, 8, 8}));
  CHECK(fit.stop == Stop::converged);
  CHECK(fit.iterations <= 1);
  CHECK(fit.sse == 0);
  CHECK(sorted(fit.sizes) == std::vector<Index>{0, 0, 5, 5});
  for (const double centroid : centroids_of(fit)) CHECK((centroid == 3 || centroid == 8));
}

inline void two_empty_clusters(const Subject& subject) {
  const auto fit =
      subject.fit_from({}, on_a_line({10, 1000, 2000}), on_a_line({0, 1, 10, 11, 20, 21}));
  CHECK(clusters_in_use(fit) == 3);
}

inline void outlier_of_no_weight(const Subject& subject) {
  const auto points = on_a_line({0, 1, 10, 11, 1000});
  const Values weights = {1, 1, 1, 1, 0};
  for (const auto& fit : {subject.fit_from({}, on_a_line({5, 900}), points, weights),
                          subject.fit({.clusters = 2}, points, weights)}) {
    CHECK(sorted(centroids_of(fit)) == Values{0.5, 10.5});
    CHECK(fit.sse == 1);
    CHECK(fit.labels[4] == fit.labels[3]);
  }
}

inline void weighted_means(const Subject& subject) {
  const auto fit =
      subject.fit_from({}, on_a_line({0, 24}), on_a_line({0, 4, 20, 24}), Values{3, 1, 1, 3});
  CHECK(centroids_of(fit) == Values{1, 23});
  CHECK(fit.sse == 24);
}

inline void one_cluster_for_each_row(const Subject& subject) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const auto fit = subject.fit({.clusters = 6, .seed = seed}, on_a_line({0, 1, 2, 3, 4, 5}));
    REQUIRE(fit.sizes == std::vector<Index>(6, 1));
  }
}

inline void impossible_requests(const Subject& subject) {
  const auto points = on_a_line({0, 1, 2, 3, 4, 5});
  CHECK_REFUSED("clusters is 7", subject.fit({.clusters = 7}, points));
  CHECK_REFUSED("clusters is 0", subject.fit({.clusters = 0}, points));
  CHECK_REFUSED("points has no rows", subject.fit({.clusters = 1}, Matrix<double>(0, 3)));
  CHECK_REFUSED("points has no columns", subject.fit({.clusters = 1}, Matrix<double>(3, 0)));
  CHECK_REFUSED("weights has -1 at row 4",
                subject.fit({.clusters = 2}, points, Values{1, 1, 1, 1, -1, 1}));
  CHECK_REFUSED("weights are all 0", subject.fit({.clusters = 2}, points, Values(6, 0.0)));
}

template <class T>
void values_that_are_not_finite(const Subject& subject) {
  using Limits = std::numeric_limits<T>;
  const Matrix<T> good = make_points<T>(Layout::blobs, 40, 19);
  const auto fit = subject.fit({.clusters = 2}, good);
  for (const T value : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()}) {
    Matrix<T> bad = good;
    bad(7, 18) = value;
    std::vector<T> weights(40, 1);
    weights[39] = value;
    CHECK_REFUSED("at row 7, column 18", subject.fit({.clusters = 2}, bad));
    CHECK_REFUSED("at row 39", subject.fit({.clusters = 2}, good, weights));
    CHECK_REFUSED("at row 1, column 18", subject.fit_from({}, bad.middleRows(6, 2), good));
    CHECK_REFUSED("at row 7, column 18", predict(fit, bad));
  }
}

inline void labels_after_the_last_update(const Subject& subject) {
  const auto fit =
      subject.fit_from({.max_iterations = 1}, on_a_line({0, 2}), on_a_line({0, 2, 4, 6, 8, 30}));
  CHECK(centroids_of(fit) == Values{0, 10});
  CHECK(fit.labels == Labels{0, 0, 0, 1, 1, 1});
  CHECK(fit.sse == 440);
  CHECK(fit.stop == Stop::iteration_limit);
}

inline void outlier_and_the_tolerance(const Subject& subject) {
  const auto points = tabulate(101, 1, [](Index row, Index) { return row < 100 ? row : 1000000; });
  const auto fit = subject.fit_from({}, on_a_line({0, 1, 1e6}), points);
  CHECK(centroids_of(fit) == Values{24.5, 74.5, 1e6});
  CHECK(fit.sse == 20825);
}

inline void labels_of_the_best_restart(const Subject& subject) {
  const Values corners = {0, 0, 0, 1, 4, 0, 4, 1};
  const Points<double> points(corners.data(), 4, 2);
  const auto fit =
      subject.fit({.clusters = 2, .restarts = 50, .seeding = Seeding::random_rows}, points);
  CHECK(fit.sse == 1);
  for (Index row = 0; row < 4; ++row) CHECK(fit.centroids(fit.labels[row], 0) == points(row, 0));
}

}  // namespace hard_cases

inline void check_hard_cases(std::span<const Subject> subjects) {
  using namespace hard_cases;
  for (const Subject& subject : subjects) {
    INFO(subject.name());
    far_from_zero(subject);
    small_sse_beside_large_norms(subject);
    sums_beyond_float(subject);
    squares_beyond_the_range(subject);
    fewer_values_than_clusters(subject);
    two_empty_clusters(subject);
    outlier_of_no_weight(subject);
    weighted_means(subject);
    one_cluster_for_each_row(subject);
    impossible_requests(subject);
    values_that_are_not_finite<float>(subject);
    values_that_are_not_finite<double>(subject);
    labels_after_the_last_update(subject);
    outlier_and_the_tolerance(subject);
    labels_of_the_best_restart(subject);
  }
}

/// Labels 65,537 rows with as many centroids: the product passes 32 bits, and a buffer of that size
/// would take 17 GB. It is apart from the rest, since without a tree it takes seconds.
inline void check_product_beyond_32_bits(const Subject& subject) {
  INFO(subject.name());
  const auto points = tabulate(65537, 1, [](Index row, Index) { return row; });
  const auto fit = subject.fit_from({.max_iterations = 0}, points, points);
  Labels expected(points.rows());
  std::iota(expected.begin(), expected.end(), 0);
  require_same_bits(fit.labels, expected);
  CHECK(fit.sse == 0);
  if (fit.algorithm == Algorithm::lloyd) CHECK(fit.distance_count >= Index{65537} * 65537);
}

}  // namespace covey::test
