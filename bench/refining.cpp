// Refined fits, and the sweep over k beside the separate fits that it replaces.

#include "covey/choose_k.hpp"
#include "timed_fit.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

void refine(benchmark::State& state, const Workload& workload) {
  const Matrix<float> points = workload.read();
  const KMeans<float> kmeans({.clusters = workload.read("start").rows(), .refine = true});
  time_fit(state, [&] { return kmeans.fit(points); });
}

/// compare/refining_peers.py has the same range.
ChooseKOptions range_for(const Workload& workload) {
  return {.least = 2, .most = workload.read("start").rows() * 3 / 2};
}

void sweep(benchmark::State& state, const Workload& workload) {
  const Matrix<float> points = workload.read();
  const ChooseKOptions range = range_for(workload);
  Index clusters = 0;
  for ([[maybe_unused]] auto repeat : state) clusters = choose_k(points, range).clusters;
  state.counters["value"] = static_cast<double>(clusters);
}

/// The fits alone, without any score.
void separate_fits(benchmark::State& state, const Workload& workload) {
  const Matrix<float> points = workload.read();
  const ChooseKOptions range = range_for(workload);
  for ([[maybe_unused]] auto repeat : state) {
    for (Index clusters = range.least; clusters <= range.most; ++clusters) {
      benchmark::DoNotOptimize(KMeans<float>({.clusters = clusters}).fit(points));
    }
  }
}

}  // namespace

Calls refining_calls() {
  return {{"refine", refine},
          {"refine_or_restart", refine},
          {"choose_k", sweep},
          {"separate_fits", separate_fits}};
}

}  // namespace covey::bench
