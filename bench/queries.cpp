// Queries to a Codebook, whose preparation is not timed.

#include "covey/covey.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

void time_nearest(benchmark::State& state, const Workload& workload, const Matrix<float>& points) {
  const Codebook<float> codebook(workload.read("start"));
  for ([[maybe_unused]] auto repeat : state) benchmark::DoNotOptimize(codebook.nearest(points));
}

void nearest(benchmark::State& state, const Workload& workload) {
  time_nearest(state, workload, workload.read());
}

void nearest_one(benchmark::State& state, const Workload& workload) {
  time_nearest(state, workload, workload.read().topRows(1));
}

void nearest_five(benchmark::State& state, const Workload& workload) {
  const Codebook<float> codebook(workload.read("start"));
  const Matrix<float> points = workload.read();
  for ([[maybe_unused]] auto repeat : state) benchmark::DoNotOptimize(codebook.nearest(points, 5));
}

void distances(benchmark::State& state, const Workload& workload) {
  const Codebook<float> codebook(workload.read("start"));
  const Matrix<float> points = workload.read();
  for ([[maybe_unused]] auto repeat : state) benchmark::DoNotOptimize(codebook.distances(points));
}

}  // namespace

Calls query_calls() {
  return {{"nearest", nearest},
          {"nearest_one", nearest_one},
          {"nearest_five", nearest_five},
          {"distances", distances}};
}

}  // namespace covey::bench
