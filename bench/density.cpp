// Whole public calls of the density methods.

#include "covey/density.hpp"

#include <cmath>

#include "peak_memory.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

struct Input {
  Matrix<float> points;
  double eps;
  Index min_points;
};

Input read_input(const Workload& workload) {
  const Matrix<double> settings = workload.read<double>("neighborhood");
  return {workload.read(), settings(0, 0), static_cast<Index>(settings(1, 0))};
}

/// `score` sums up the result, outside the timer, for comparison with the peers'.
template <class Call, class Score>
void time_call(benchmark::State& state, const Call& call, const Score& score) {
  const PeakMemory memory;
  state.counters["value"] = static_cast<double>(score(call()));
  state.counters["extra_bytes"] = memory.bytes();
  for ([[maybe_unused]] auto repeat : state) benchmark::DoNotOptimize(call());
}

constexpr auto cluster_count = [](const auto& result) { return result.clusters; };

double total_core_distance(const ClusterOrdering& ordering) {
  double total = 0;
  for (const double core : ordering.core_distance) total += std::isinf(core) ? 0 : core;
  return total;
}

double tree_weight(const DensityHierarchy& hierarchy) {
  double total = 0;
  for (const SpanningEdge& edge : hierarchy.spanning_tree) total += edge.weight;
  return total;
}

void time_dbscan(benchmark::State& state, const Workload& workload) {
  const Input input = read_input(workload);
  const auto call = [&] { return dbscan(input.points, {input.eps, input.min_points}); };
  time_call(state, call, cluster_count);
}

template <bool Limited>
void time_optics(benchmark::State& state, const Workload& workload) {
  const Input input = read_input(workload);
  const OpticsOptions options = {input.min_points, Limited ? input.eps : HUGE_VAL};
  const auto call = [&] { return optics(input.points, options); };
  time_call(state, call, total_core_distance);
}

/// The tree has no call of its own, so its row pays for the clusters too.
template <bool TreeAlone>
void time_hdbscan(benchmark::State& state, const Workload& workload) {
  const Input input = read_input(workload);
  const auto call = [&] { return hdbscan(input.points, {.min_cluster_size = input.min_points}); };
  if constexpr (TreeAlone) {
    time_call(state, call, tree_weight);
  } else {
    time_call(state, call, cluster_count);
  }
}

void time_graph(benchmark::State& state, const Workload& workload) {
  const Input input = read_input(workload);
  const auto call = [&] { return neighbor_graph(input.points, {input.eps}); };
  time_call(state, call, [](const NeighborGraph& graph) { return graph.entries(); });
}

void time_graph_ordering(benchmark::State& state, const Workload& workload) {
  const Input input = read_input(workload);
  const NeighborGraph graph = neighbor_graph(input.points, {input.eps});
  const auto call = [&] { return optics(graph, input.min_points); };
  time_call(state, call, total_core_distance);
}

}  // namespace

Calls density_calls() {
  return {{"dbscan", time_dbscan},
          {"optics", time_optics<true>},
          {"optics_unlimited", time_optics<false>},
          {"hdbscan", time_hdbscan<false>},
          {"spanning_tree", time_hdbscan<true>},
          {"graph", time_graph},
          {"graph_ordering", time_graph_ordering}};
}

}  // namespace covey::bench
