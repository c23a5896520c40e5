// Whole public calls of KMeans.

#include <span>

#include "covey/covey.hpp"
#include "timed_fit.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

template <class Storage = Matrix<float>, Algorithm Choice = Algorithm::automatic>
void fit_from(benchmark::State& state, const Workload& workload) {
  using T = typename Storage::Scalar;
  const Storage points = workload.read<T>();
  const Matrix<T> start = workload.read<T>("start");
  time_fit(state, [&] { return to_iteration_limit(start, Choice).fit_from(start, points); });
}

void weighted(benchmark::State& state, const Workload& workload) {
  const Matrix<float> points = workload.read();
  const Matrix<float> start = workload.read("start");
  const Matrix<float> column = workload.read("weights");
  const std::span<const float> weights(column.data(), column.size());
  time_fit(state, [&] { return to_iteration_limit(start).fit_from(start, points, weights); });
}

void seed_and_fit(benchmark::State& state, const Workload& workload, KMeansOptions options) {
  const Matrix<float> points = workload.read();
  options.clusters = workload.read("start").rows();
  time_fit(state, [&] { return KMeans<float>(options).fit(points); });
}

void default_fit(benchmark::State& state, const Workload& workload) {
  seed_and_fit(state, workload, {});
}

void seeding(benchmark::State& state, const Workload& workload) {
  seed_and_fit(state, workload, {.max_iterations = 0});
}

}  // namespace

Calls fit_calls() {
  return {{"fit_from", fit_from<>},
          {"fit_from/lloyd", fit_from<Matrix<float>, Algorithm::lloyd>},
          {"fit_from/bounds", fit_from<Matrix<float>, Algorithm::bounds>},
          {"fit_from/kd_tree", fit_from<Matrix<float>, Algorithm::kd_tree>},
          {"double", fit_from<Matrix<double>>},
          {"column_major", fit_from<Eigen::MatrixXf>},
          {"weighted", weighted},
          {"default_fit", default_fit},
          {"seeding", seeding}};
}

}  // namespace covey::bench
