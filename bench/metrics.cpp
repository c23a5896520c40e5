// The metrics. Each reports its value, to be shown beside the peer's.

#include "covey/covey.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

template <class Score>
void time_score(benchmark::State& state, Score score) {
  double value = 0;
  for ([[maybe_unused]] auto repeat : state) benchmark::DoNotOptimize(value = score());
  state.counters["value"] = value;
}

/// The benchmark of a metric of points and labels.
template <class Metric>
auto internal(Metric metric) {
  return [metric](benchmark::State& state, const Workload& workload) {
    const Matrix<float> points = workload.read();
    const Labels labels = read_npy_labels(workload.file("labels"));
    time_score(state, [&] { return metric(points, labels); });
  };
}

Labels column_as_labels(const Matrix<float>& matrix, Index col) {
  const Eigen::VectorX<Label> column = matrix.col(col).cast<Label>();
  return {column.begin(), column.end()};
}

/// The benchmark of a metric of two labelings, which are the workload's two columns.
template <class Metric>
auto external(Metric metric) {
  return [metric](benchmark::State& state, const Workload& workload) {
    const Matrix<float> columns = workload.read();
    const Labels first = column_as_labels(columns, 0);
    const Labels second = column_as_labels(columns, 1);
    time_score(state, [&] { return metric(first, second); });
  };
}

}  // namespace

Calls metric_calls() {
  return {
      {"calinski_harabasz", internal([](auto&... data) { return calinski_harabasz(data...); })},
      {"davies_bouldin", internal([](auto&... data) { return davies_bouldin(data...); })},
      {"silhouette", internal([](auto&... data) { return silhouette(data...); })},
      {"adjusted_rand_index", external([](auto&... data) { return adjusted_rand_index(data...); })},
      {"normalized_mutual_info",
       external([](auto&... data) { return normalized_mutual_info(data...); })}};
}

}  // namespace covey::bench
