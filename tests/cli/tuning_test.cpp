#include "tuning.hpp"

#if defined(__linux__) && defined(_OPENMP)

#include <omp.h>
#include <sched.h>

#include <vector>

#include "cli/scratch.hpp"

namespace covey::cli {
namespace {

std::vector<int> cores_of_each_thread() {
  std::vector<int> counts(omp_get_max_threads());
#pragma omp parallel default(none) shared(counts)
  {
    cpu_set_t allowed = {};
    sched_getaffinity(0, sizeof allowed, &allowed);
    counts[omp_get_thread_num()] = CPU_COUNT(&allowed);
  }
  return counts;
}

TEST_CASE("threads that were spread over the cores are free to leave them") {
  const test::Scratch scratch;
  scratch.write("large", "");
  std::filesystem::resize_file(scratch.path("large"), 1U << 26U);
  const std::vector<int> before = cores_of_each_thread();
  spread_threads(0, scratch.path("large"));
  CHECK(cores_of_each_thread() == before);
}

}  // namespace
}  // namespace covey::cli

#endif
