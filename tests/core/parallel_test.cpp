#include "covey/core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

#include "catch.hpp"

namespace covey::test {
namespace {

TEST_CASE("parallel_for runs each task once, and a worker's tasks one at a time") {
  for (const int threads : {1, 2, 7}) {
    for (const Index tasks : {0, 1, 3, 500}) {
      std::vector<int> runs(tasks);
      std::vector<std::atomic<int>> running(threads);
      std::atomic<int> overlaps = 0;
      detail::parallel_for(tasks, threads, [&](Index task, int worker) {
        overlaps += running.at(worker)++;
        ++runs.at(task);
        if (task < 20) std::this_thread::yield();
        --running[worker];
      });
      CHECK(runs == std::vector<int>(tasks, 1));
      CHECK(overlaps == 0);
    }
  }
}

TEST_CASE("parallel_for passes an exception on to its caller") {
  const auto fail_often = [](Index task, int) {
    if (task % 10 == 3) throw std::runtime_error("from a task");
  };
  for (const int threads : {1, 3}) {
    CHECK_THROWS_WITH(detail::parallel_for(100, threads, fail_often), "from a task");
  }
}

TEST_CASE("parallel_blocks covers the items with blocks that start on multiples of their size") {
  for (const Index count : {0, 1, 16, 17, 10001}) {
    std::vector<Index> firsts(count, -1);
    detail::parallel_blocks(count, 16, 3, [&](detail::Range block, int) {
      for (Index i = block.first; i < block.last; ++i) firsts.at(i) += block.first + 1;
    });
    for (Index i = 0; i < count; ++i) REQUIRE(firsts[i] == i / 16 * 16);
  }
}

TEST_CASE("A worker starts on its own share of the tasks, and then helps with the others") {
  std::vector<Index> order;
  detail::TaskShares(7, 3).run(1, [&](Index task, int) { order.push_back(task); });
  CHECK(order == std::vector<Index>{1, 4, 2, 5, 0, 3, 6});
}

#ifdef _OPENMP

TEST_CASE("parallel_for runs tasks at the same time") {
  std::atomic<int> started = 0;
  detail::parallel_for(3, 3, [&](Index, int) {
    ++started;
    while (started < omp_get_num_threads()) std::this_thread::yield();
    if (omp_get_num_threads() != 3) throw std::runtime_error("the team is too small");
  });
  CHECK(started == 3);
}

TEST_CASE("thread_count gives threads only to large work, and none inside a parallel region") {
  CHECK(detail::thread_count(7, 1e3) == 1);
  CHECK(detail::thread_count(7, 1e12) == 7);
  CHECK(detail::thread_count(0, 1e12) == omp_get_max_threads());
  std::vector<int> nested(2);
  detail::parallel_for(2, 2,
                       [&](Index task, int) { nested[task] = detail::thread_count(7, 1e12); });
  CHECK(nested == std::vector<int>{1, 1});
}

TEST_CASE("without_threads leaves the caller's setting as it was") {
  const int before = omp_get_max_threads();
  omp_set_num_threads(5);
  int inside = 0;
  detail::without_threads([&] { inside = omp_get_max_threads(); });
  CHECK(inside == 1);
  CHECK_THROWS_WITH(detail::without_threads([] { throw std::runtime_error("inside"); }), "inside");
  CHECK(omp_get_max_threads() == 5);
  omp_set_num_threads(before);
}

#endif

}  // namespace
}  // namespace covey::test
