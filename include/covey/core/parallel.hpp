#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "covey/core/arithmetic.hpp"
#include "covey/core/function_ref.hpp"
#include "covey/core/index.hpp"
#include "covey/core/require.hpp"

namespace covey::detail {

inline void check_threads(int requested) {
  require(requested >= 0, "threads is ", requested, "; it must be positive, or 0 for all");
}

/// How many threads to use for `work` values read in a pass, when the caller asks for `requested`
/// (0 for OpenMP's default). Work too small to repay a thread's wake-up gets none.
inline int thread_count(int requested, [[maybe_unused]] double work) {
  check_threads(requested);
#ifdef _OPENMP
  constexpr double work_per_thread = 1 << 16;
  if (work < 2 * work_per_thread) return 1;
  if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  const double available = requested > 0 ? requested : omp_get_max_threads();
  return static_cast<int>(std::min(available, work / work_per_thread));
#else
  return 1;
#endif
}

/// Tasks dealt round among the workers, each of which helps with the others' once its own are done.
/// So tasks start roughly in order, and from one pass to the next a worker meets the same ones, and
/// finds their data in its own cache.
class TaskShares {
 public:
  TaskShares(Index tasks, int workers) : tasks_(tasks), shares_(workers) {
    for (int worker = 0; worker < workers; ++worker) shares_[worker].next.store(worker, order);
  }

  void run(int worker, FunctionRef<void(Index, int)> body) {
    const Index workers = std::ssize(shares_);
    for (Index turn = 0; turn < workers; ++turn) {
      std::atomic<Index>& next = shares_[(worker + turn) % workers].next;
      while (next.load(order) < tasks_) {
        const Index task = next.fetch_add(workers, order);
        if (task < tasks_) body(task, worker);
      }
    }
  }

  /// Drops the tasks that have not begun.
  void cancel() {
    for (Share& share : shares_) share.next.store(tasks_, order);
  }

 private:
  // Or the thread sanitizer would take the tasks for ordered, and miss their races.
  static constexpr auto order = std::memory_order_relaxed;

  struct Share {
    std::atomic<Index> next;
    char padding[64];
  };
  Index tasks_;
  std::vector<Share> shares_;
};

/// Calls `body(task, worker)` for each task below `tasks`, in any order. `worker` is below
/// `threads`, and no two calls with the same worker overlap. The first exception is rethrown here.
[[gnu::noinline]] inline void parallel_for(Index tasks, [[maybe_unused]] int threads,
                                           FunctionRef<void(Index, int)> body) {
#ifdef _OPENMP
  if (threads > 1 && tasks > 1) {
    TaskShares shares(tasks, threads);
    std::atomic_flag failed;
    std::exception_ptr failure;
#pragma omp parallel num_threads(threads) default(shared)
    try {
      const DefaultArithmetic arithmetic;  // each thread has a mode of its own
      shares.run(omp_get_thread_num(), body);
    } catch (...) {
      shares.cancel();
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  for (Index task = 0; task < tasks; ++task) body(task, 0);
}

/// Calls `body` so that parallel regions in it, such as Eigen's, get one thread. The setting
/// belongs to a task that ends here, so the host program's is untouched.
inline void without_threads(FunctionRef<void()> body) {
#ifdef _OPENMP
  std::exception_ptr failure;
#pragma omp task if (false) default(none) shared(body, failure)
  try {
    omp_set_num_threads(1);
    body();
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
#else
  body();
#endif
}

/// The rows from `first` up to, and without, `last`.
struct Range {
  Index first = 0;
  Index last = 0;

  [[nodiscard]] Index size() const { return last - first; }
};

/// Cuts `count` items into blocks of `block_size`, and calls `body(block, worker)` for each.
[[gnu::noinline]] inline void parallel_blocks(Index count, Index block_size, int threads,
                                              FunctionRef<void(Range, int)> body) {
  // A task is a run of blocks, so that a thread streams through memory and seldom meets the others.
  const Index run = block_size * std::max<Index>(1, count / block_size / (Index{32} * threads));
  const Index runs = divide_up(count, run);
  parallel_for(runs, threads, [&](Index task, int worker) {
    // A worker's runs adjoin, so that it gets the same items whatever the size of a block.
    const Index share = task % threads;
    const Index start =
        (share * (runs / threads) + std::min(share, runs % threads) + task / threads) * run;
    const Index end = std::min(count, start + run);
    for (Index first = start; first < end; first += block_size) {
      body({first, std::min(end, first + block_size)}, worker);
    }
  });
}

/// One value for each worker, each on cache lines of its own.
template <class Value>
class PerWorker {
 public:
  explicit PerWorker(int threads) : slots_(threads) {}

  Value& operator[](int worker) { return slots_[worker].value; }

  template <class Visitor>
  void for_each(const Visitor& visit) {
    for (Slot& slot : slots_) visit(slot.value);
  }

 private:
  struct Slot {
    Value value{};
    char padding[64];  // cheaper to allocate than an over-aligned type
  };
  std::vector<Slot> slots_;
};

}  // namespace covey::detail
