#include "tuning.hpp"

#include <cstdlib>
#include <filesystem>
#include <vector>

#ifdef __linux__
#include <malloc.h>
#include <sched.h>
#endif

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"

namespace covey::cli {

void prepare_heap() {
#if defined(__linux__) && defined(__GLIBC__)
  constexpr int bytes = 16 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far
  mallopt(M_MMAP_THRESHOLD, 2 * bytes);
  mallopt(M_TRIM_THRESHOLD, 4 * bytes);
  // NOLINTEND(concurrency-mt-unsafe)
  const detail::Allocation advised(bytes);  // The advice outlasts it, and touches no page.
#endif
}

void spread_threads([[maybe_unused]] int requested, [[maybe_unused]] const std::string& path) {
#if defined(__linux__) && defined(_OPENMP)
  std::error_code error;
  const auto bytes = static_cast<double>(std::filesystem::file_size(path, error));
  const int threads = error ? 1 : detail::thread_count(requested, bytes);
  cpu_set_t allowed = {};
  if (threads == 1 || omp_get_proc_bind() != omp_proc_bind_false || omp_get_dynamic() != 0 ||
      sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) != threads) {
    return;
  }

  std::vector<int> cores = {sched_getcpu()};  // The calling thread need not move.
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && core != cores[0]) cores.push_back(core);
  }
  // With more threads than cores, OpenMP waits by sleeping, which lets the new ones run and move.
#pragma omp parallel num_threads(threads + 1) default(shared)
  if (const int worker = omp_get_thread_num(); worker < threads) {
    cpu_set_t own = {};
    CPU_SET(cores[worker], &own);
    sched_setaffinity(0, sizeof own, &own);
  }
#pragma omp parallel num_threads(threads) default(shared)
  sched_setaffinity(0, sizeof allowed, &allowed);
#endif
}

}  // namespace covey::cli
