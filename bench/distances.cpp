// Fits by the cosine and Manhattan metrics, from given centroids.

#include "covey/kmeans.hpp"
#include "timed_fit.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

void time_by(benchmark::State& state, Metric metric, const Matrix<float>& start,
             const Matrix<float>& points) {
  KMeansOptions options = to_iteration_limit(start).options();
  options.metric = metric;
  time_fit(state, [&] { return KMeans<float>(options).fit_from(start, points); });
}

void cosine(benchmark::State& state, const Workload& workload) {
  time_by(state, Metric::cosine(), workload.read("start"), workload.read());
}

/// The Euclidean fit that is most like a cosine one. The rows are scaled before the clock starts.
void on_unit_rows(benchmark::State& state, const Workload& workload) {
  time_by(state, Metric::euclidean(), workload.read("start").rowwise().normalized(),
          workload.read().rowwise().normalized());
}

void k_medians(benchmark::State& state, const Workload& workload) {
  time_by(state, Metric::manhattan(), workload.read("start"), workload.read());
}

}  // namespace

Calls distance_calls() {
  return {{"cosine", cosine}, {"on_unit_rows", on_unit_rows}, {"k_medians", k_medians}};
}

}  // namespace covey::bench
