// Usage: covey_bench FOLDER [Google Benchmark's flags]
// FOLDER is the cache that `make bench` fills. Its benchmarks.txt lists CALL/WORKLOAD, one a line.

#include <exception>
#include <fstream>
#include <iostream>

#include "workload.hpp"

namespace covey::bench {
namespace {

void configure(benchmark::internal::Benchmark* entry) {
  entry->MinTime(0.2)->UseRealTime()->Unit(benchmark::kMillisecond);
}

void register_benchmarks(const std::filesystem::path& folder) {
  std::ifstream list(folder / "benchmarks.txt");
  detail::require(list.is_open(), folder.string(), " has no benchmarks.txt: run `make bench`");

  Calls calls = fit_calls();
  calls.merge(density_calls());
  calls.merge(distance_calls());
  calls.merge(large_data_calls());
  calls.merge(metric_calls());
  calls.merge(query_calls());
  calls.merge(refining_calls());
  calls.merge(size_limit_calls());
  calls.emplace("nanoflann", nanoflann_lloyd);
  for (std::string line; std::getline(list, line);) {
    const std::size_t slash = line.rfind('/');
    const auto call = calls.find(line.substr(0, slash));
    detail::require(call != calls.end(), "no call for the benchmark ", line);
    configure(benchmark::RegisterBenchmark(line.c_str(), call->second,
                                           Workload{folder, line.substr(slash + 1)}));
  }
  configure(benchmark::RegisterBenchmark("fma_peak", fma_peak));
}

}  // namespace
}  // namespace covey::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    std::cerr << "Usage: covey_bench FOLDER [--benchmark_filter=REGEX] [--help]\n";
    return 2;
  }
  covey::bench::register_benchmarks(argv[1]);
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
