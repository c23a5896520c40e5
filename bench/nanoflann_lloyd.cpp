// The baseline for k close to n: Lloyd's iteration with a fresh nanoflann tree over the centroids,
// queried under OpenMP. Like the other peers, it is not charged for a last assignment.

#include <nanoflann.hpp>

#include "workload.hpp"

namespace covey::bench {
namespace {

constexpr int dimensions = 6;  // Fixed at compile time, where nanoflann is fastest.
using Rows = Eigen::Matrix<float, Eigen::Dynamic, dimensions, Eigen::RowMajor>;
using Tree = nanoflann::KDTreeEigenMatrixAdaptor<Rows, dimensions, nanoflann::metric_L2_Simple>;

/// Returns the SSE.
double assign(const Rows& points, const Rows& centroids, std::vector<Index>& labels) {
  const Tree tree(dimensions, std::cref(centroids));
  double sse = 0;
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : sse)
  // NOLINTNEXTLINE(openmp-exception-escape): a query throws only if the tree was never built
  for (Index row = 0; row < points.rows(); ++row) {
    Eigen::Index label = 0;
    float distance = 0;
    tree.query(points.row(row).data(), 1, &label, &distance);
    labels[row] = label;
    sse += distance;
  }
  return sse;
}

void update(const Rows& points, const std::vector<Index>& labels, Rows& centroids) {
  Rows sums = Rows::Zero(centroids.rows(), dimensions);
  Eigen::VectorXf sizes = Eigen::VectorXf::Zero(centroids.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    sums.row(labels[row]) += points.row(row);
    sizes(labels[row]) += 1;
  }
  for (Index label = 0; label < centroids.rows(); ++label) {
    if (sizes(label) > 0) centroids.row(label) = sums.row(label) / sizes(label);
  }
}

Rows fit_from(Rows centroids, const Rows& points) {
  std::vector<Index> labels(points.rows());
  std::vector<Index> previous;
  for (int iteration = 0; iteration < iteration_limit; ++iteration) {
    assign(points, centroids, labels);
    if (labels == previous) break;
    update(points, labels, centroids);
    previous = labels;
  }
  return centroids;
}

}  // namespace

void nanoflann_lloyd(benchmark::State& state, const Workload& workload) {
  const Rows points = workload.read();
  const Rows start = workload.read("start");
  Rows centroids;
  for ([[maybe_unused]] auto repeat : state) centroids = fit_from(start, points);
  std::vector<Index> labels(points.rows());
  state.counters["value"] = assign(points, centroids, labels);
}

}  // namespace covey::bench
