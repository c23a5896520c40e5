#include <cmath>
#include <limits>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

TEST_CASE("A bad option is refused by name and value") {
  const auto fit = [](const KMeansOptions& options) {
    return cpu_subject().fit(options, on_a_line({0, 1, 2}));
  };
  CHECK_REFUSED("clusters is -2", fit({.clusters = -2}));
  CHECK_REFUSED("clusters is 4294967297", fit({.clusters = 4294967297}));
  CHECK_REFUSED("clusters is 4; it must be from 1 to the number of rows, 3", fit({.clusters = 4}));
  CHECK_REFUSED("max_iterations is -1", fit({.clusters = 1, .max_iterations = -1}));
  CHECK_REFUSED("tolerance is -0.5", fit({.clusters = 1, .tolerance = -0.5}));
  CHECK_REFUSED("tolerance is nan", fit({.clusters = 1, .tolerance = std::nan("")}));
  CHECK_REFUSED("tolerance is inf", fit({.clusters = 1, .tolerance = HUGE_VAL}));
  CHECK_REFUSED("restarts is 0", fit({.clusters = 1, .restarts = 0}));
  CHECK_REFUSED("threads is -3", fit({.clusters = 1, .threads = -3}));
}

TEST_CASE("Arguments that do not match are refused with both sizes") {
  const Subject subject = cpu_subject();
  const auto points = make_points<double>(Layout::blobs, 5, 3);
  CHECK_REFUSED("weights has 4 values for 5 rows",
                subject.fit({.clusters = 2}, points, std::vector<double>(4, 1)));
  CHECK_REFUSED("start has 3 rows, but clusters is 2",
                subject.fit_from({.clusters = 2}, points.topRows(3), points));
  CHECK_REFUSED("start has 1 columns, but points has 3",
                subject.fit_from({}, on_a_line({0, 1}), points));
  CHECK_REFUSED("points is a null pointer",
                subject.fit({.clusters = 1}, Points<float>(nullptr, 2, 2)));
}

TEST_CASE("Values whose sums could overflow are refused") {
  const Subject subject = cpu_subject();
  const auto points = on_a_line({0, 1e100});
  CHECK(subject.fit({.clusters = 1}, points).sse == Approx(5e199));
  CHECK_REFUSED("start has 1e+200 at row 0", subject.fit_from({}, on_a_line({1e200}), points));
  CHECK_REFUSED("points has 1e+100 at row 1",
                subject.fit({.clusters = 1}, points, std::vector<double>{1e200, 1e200}));
  CHECK_REFUSED("weights has 1e+308 at row 1",
                subject.fit({.clusters = 1}, on_a_line({0, 0}), std::vector<double>{1, 1e308}));
}

TEST_CASE("Every finite float is accepted") {
  using Limits = std::numeric_limits<float>;
  constexpr float most = Limits::max();
  const auto points = on_a_line<float>({-most, Limits::denorm_min(), most, most});
  const std::vector<float> weights = {most, Limits::denorm_min(), most, most};
  for (const Subject& subject : cpu_subjects()) {
    INFO(subject.name());
    CHECK(sorted(centroids_of(subject.fit({.clusters = 3}, points, weights))) ==
          std::vector<double>{-most, Limits::denorm_min(), most});
  }
}

TEST_CASE("The first bad value is the one reported, on any threads and in any storage") {
  Eigen::MatrixXf points = make_points<float>(Layout::uniform, 30000, 9);
  points(29999, 0) = points(17001, 8) = -HUGE_VALF;
  const Matrix<float> by_rows = points;
  for (const int threads : {1, 7}) {
    const KMeansOptions options = {.clusters = 2, .threads = threads};
    CHECK_REFUSED("points has -inf at row 17001, column 8", cpu_subject().fit(options, points));
    CHECK_REFUSED("points has -inf at row 17001, column 8", cpu_subject().fit(options, by_rows));
  }
}

#ifdef _OPENMP
TEST_CASE("A fit leaves the program's OpenMP settings as they were") {
  const auto settings = [] {
    return std::vector<int>{omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(),
                            Eigen::nbThreads()};
  };
  const int original = omp_get_max_threads();
  omp_set_num_threads(5);
  const std::vector<int> before = settings();
  const auto points = make_points<float>(Layout::blobs, 20000, 12);
  for (const Subject& subject : {cpu_subject(), eigen_subject()}) {
    for (const int threads : {0, 1, 3}) {
      const auto fit =
          subject.fit({.clusters = 9, .max_iterations = 2, .threads = threads}, points);
      CHECK(predict(fit, points, threads) == fit.labels);
      CHECK(settings() == before);
    }
  }
  omp_set_num_threads(original);
}
#endif

}  // namespace
}  // namespace covey::test
