// Mini-batch at a ladder of budgets, and fits of narrow and of mapped points.

#include <cstdint>
#include <string>

#include "covey/covey.hpp"
#include "covey/mapped.hpp"
#include "timed_fit.hpp"
#include "workload.hpp"

namespace covey::bench {
namespace {

/// The most batches that a benchmark can ask for. With 0 it gets the default.
constexpr Index most_batches = 256;

void mini_batch(benchmark::State& state, const Workload& workload, Index batches) {
  const Matrix<float> points = workload.read();
  const Index clusters = workload.read("start").rows();
  const MiniBatchKMeans<float> trainer({.clusters = clusters, .batches = batches});
  Matrix<float> centroids;
  for ([[maybe_unused]] auto repeat : state) centroids = trainer.fit_centroids(points);
  const KMeans<float> labeller({.clusters = clusters, .max_iterations = 0});
  state.counters["value"] = labeller.fit_from(centroids, points).sse;
}

void online_vq(benchmark::State& state, const Workload& workload) {
  const Matrix<float> points = workload.read();
  const Matrix<float> start = workload.read("start");
  const OnlineVQ<float> quantizer({.clusters = start.rows(), .epochs = 1});
  time_fit(state, [&] { return quantizer.fit_from(start, points); });
}

template <class Stored>
void narrow(benchmark::State& state, const Workload& workload) {
  const Matrix<Stored> points = workload.read().cast<Stored>();
  const Matrix<float> start = workload.read("start");
  time_fit(state, [&] { return to_iteration_limit(start).fit_from(start, points); });
}

/// Each call maps the file anew, so its page faults are in the time.
void mapped(benchmark::State& state, const Workload& workload) {
  const Matrix<float> start = workload.read("start");
  time_fit(state, [&] {
    return to_iteration_limit(start).fit_from(start, MappedPoints(workload.file("")));
  });
}

/// The file's pages count as resident once they are read, so that is done before the measurement.
template <bool Seeds>
void mapped_memory(benchmark::State& state, const Workload& workload) {
  const Matrix<float> start = workload.read("start");
  const MappedPoints file(workload.file(""));
  const Dataset<float> every_page("points", file, {}, simd::kernels_for(), 1);
  const KMeans<float> kmeans = to_iteration_limit(start);
  time_fit(state, [&] { return Seeds ? kmeans.fit(file) : kmeans.fit_from(start, file); });
}

}  // namespace

Calls large_data_calls() {
  Calls calls = {{"online_vq", online_vq},
                 {"uint8", narrow<std::uint8_t>},
                 {"half", narrow<Eigen::half>},
                 {"mapped", mapped},
                 {"mapped_memory", mapped_memory<false>},
                 {"mapped_seeded", mapped_memory<true>}};
  for (Index batches = 0; batches <= most_batches; ++batches) {
    calls["mini_batch/" + std::to_string(batches)] = [batches](auto& state, const auto& workload) {
      mini_batch(state, workload, batches);
    };
  }
  return calls;
}

}  // namespace covey::bench
