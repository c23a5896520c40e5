// Fits into clusters of equal size, beside the same fits without limits.

#include "timed_fit.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

/// compare/size_limit_peers.py has the same limits.
KMeans<float> balancing(KMeansOptions options, Index rows) {
  options.min_size = rows / options.clusters;
  options.max_size = detail::divide_up(rows, options.clusters);
  return KMeans<float>(options);
}

void balanced(benchmark::State& state, const Workload& workload) {
  const Matrix<float> points = workload.read();
  const Matrix<float> start = workload.read("start");
  const KMeans<float> kmeans = balancing(to_iteration_limit(start).options(), points.rows());
  time_fit(state, [&] { return kmeans.fit_from(start, points); });
}

void balanced_default_fit(benchmark::State& state, const Workload& workload) {
  const Matrix<float> points = workload.read();
  const KMeans<float> kmeans =
      balancing({.clusters = workload.read("start").rows()}, points.rows());
  time_fit(state, [&] { return kmeans.fit(points); });
}

}  // namespace

Calls size_limit_calls() {
  return {{"balanced", balanced}, {"balanced_default_fit", balanced_default_fit}};
}

}  // namespace covey::bench
