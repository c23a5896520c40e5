#pragma once

#include <string>

#include "covey/kmeans.hpp"
#include "peak_memory.hpp"
#include "workload.hpp"

namespace covey::bench {

template <class Fit>
void time_fit(benchmark::State& state, Fit fit) {
  const PeakMemory memory;
  decltype(fit()) result;
  for ([[maybe_unused]] auto repeat : state) {
    result = {};  // Or the memory of two results would count.
    result = fit();
  }
  const auto flops = static_cast<double>(2 * result.distance_count * result.centroids.cols());
  state.counters["flops"] = {flops, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["extra_bytes"] = memory.bytes();
  state.counters["value"] = result.sse;
  state.counters["steps"] = static_cast<double>(result.iterations);
  state.SetLabel(std::string(name(result.algorithm)));
}

template <class T>
KMeans<T> to_iteration_limit(const Matrix<T>& start, Algorithm algorithm = Algorithm::automatic) {
  return KMeans<T>({.clusters = start.rows(),
                    .max_iterations = iteration_limit,
                    .tolerance = 0,
                    .algorithm = algorithm});
}

}  // namespace covey::bench
