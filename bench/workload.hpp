#pragma once

#include <benchmark/benchmark.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "covey/npy.hpp"

namespace covey::bench {

/// The limit of a fit from given centroids. compare/sample.py has the same for the peers.
inline constexpr int iteration_limit = 20;

/// The files of one data set, as compare/workloads.py caches them.
struct Workload {
  std::filesystem::path folder;
  std::string name;

  template <class T = float>
  [[nodiscard]] Matrix<T> read(const std::string& part = "") const {
    return read_npy<T>(file(part));
  }

  [[nodiscard]] std::filesystem::path file(const std::string& part) const {
    return folder / (name + (part.empty() ? "" : "-") + part + ".npy");
  }
};

/// Benchmarks by the names that compare/rows.py gives them.
using Calls = std::map<std::string, std::function<void(benchmark::State&, const Workload&)>>;

Calls density_calls();
Calls distance_calls();
Calls fit_calls();
Calls large_data_calls();
Calls metric_calls();
Calls query_calls();
Calls refining_calls();
Calls size_limit_calls();
void nanoflann_lloyd(benchmark::State& state, const Workload& workload);
void fma_peak(benchmark::State& state);

}  // namespace covey::bench
