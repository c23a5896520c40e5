#include "backend/conformance.hpp"

#include <numeric>
#include <string_view>

#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

/// The least that a user has to write.
template <class T>
struct PlainStep {
  const Dataset<T>& data;

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    Labels all(centroids.rows());
    std::iota(all.begin(), all.end(), 0);
    partition.write(0, [&](auto& writer) {
      for (Index row = 0; row < data.rows(); ++row) {
        writer.set(row, data.nearest_of(data.row(row), centroids, all));
      }
    });
    return {Algorithm::lloyd, data.rows() * centroids.rows()};
  }
};

struct PlainBackend {
  static constexpr std::string_view name = "plain";

  /// If set, it is told how many threads each fit may use.
  int* threads = nullptr;

  template <class T>
  PlainStep<T> bind(Problem<T>& problem) const {
    if (threads != nullptr) *threads = problem.data().threads();
    return {problem.data()};
  }
};

static_assert(BackendFor<PlainBackend, float> && BackendFor<PlainBackend, double>);
static_assert(!BackendFor<int, float>);

COVEY_CONFORMANCE_TESTS("Cpu", cpu_subjects())
COVEY_CONFORMANCE_TESTS("EigenBackend", {eigen_subject()})
COVEY_CONFORMANCE_TESTS("A user's back end", {Subject(PlainBackend())})

TEST_CASE("Rows times clusters may pass 32 bits") {
  check_product_beyond_32_bits(cpu_subject(Algorithm::automatic));
  check_product_beyond_32_bits(cpu_subject(Algorithm::kd_tree));
#ifndef __SANITIZE_ADDRESS__  // under it, four billion distances take minutes
  check_product_beyond_32_bits(cpu_subject(Algorithm::lloyd));
  check_product_beyond_32_bits(cpu_subject(Algorithm::bounds));
#endif
}

TEST_CASE("A back end refuses an algorithm that it lacks") {
  const auto points = on_a_line({0, 1});
  CHECK_REFUSED("algorithm is bounds, which the eigen back end does not have",
                eigen_subject(Algorithm::bounds).fit({.clusters = 1}, points));
  CHECK_REFUSED("algorithm is kd_tree, which the plain back end does not have",
                Subject(PlainBackend(), Algorithm::kd_tree).fit({.clusters = 1}, points));
}

TEST_CASE("The result names the algorithm that was forced") {
  for (const Algorithm algorithm : {Algorithm::lloyd, Algorithm::bounds, Algorithm::kd_tree}) {
    for (const Index cols : {2, 20}) {
      const auto points = make_points<float>(Layout::blobs, 500, cols);
      CHECK(cpu_subject(algorithm).fit({.clusters = 40}, points).algorithm == algorithm);
    }
  }
}

#ifdef _OPENMP
int threads_for(properties::Shape shape, int requested) {
  int threads = 0;
  const Matrix<float> points = Matrix<float>::Zero(shape.rows, shape.cols);
  Subject(PlainBackend{&threads})
      .fit_from({.max_iterations = 0, .threads = requested}, points.topRows(shape.clusters),
                points);
  return threads;
}

TEST_CASE("Threads start for the conformance suite's large inputs, and not for tiny work") {
  CHECK(threads_for({64, 3, 4}, 7) == 1);
  for (const properties::Shape shape : properties::threaded_shapes) {
    for (const int threads : {1, 2, 3, 7}) CHECK(threads_for(shape, threads) == threads);
  }
}
#endif

}  // namespace
}  // namespace covey::test
