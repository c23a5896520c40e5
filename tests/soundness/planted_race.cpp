// Tests the thread sanitizer itself. It must report nothing here, unless an argument is given: then
// the workers share one count.

#include <atomic>
#include <thread>

#include "covey/core/parallel.hpp"

int main(int count, char** /*arguments*/) {
  const bool is_shared = count > 1;
  covey::detail::PerWorker<int> counts(2);
  std::atomic<int> started = 0;
  covey::detail::parallel_for(2, 2, [&](covey::Index, int worker) {
    started.fetch_add(1, std::memory_order_relaxed);
    while (started.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
    ++counts[is_shared ? 0 : worker];
  });
  return counts[0] + counts[1] == 2 ? 0 : 1;
}
