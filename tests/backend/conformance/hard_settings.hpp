#pragma once

// Fits called from the program's own threads. Catch2's macros are for one thread, so the results
// are compared afterwards.

#include <pthread.h>

#include <cmath>
#include <functional>
#include <latch>
#include <span>
#include <thread>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subject.hpp"

namespace covey::test {
namespace hard_settings {

/// CTest gives each test case a process, so with the first subject these are its first calls.
inline void four_calls_at_once(const Subject& subject) {
  const auto points = make_points<float>(Layout::blobs, 3000, 11);
  std::vector<Clustering<float>> fits(4);
  std::latch gate(std::ssize(fits));
  std::vector<std::thread> threads;
  threads.reserve(fits.size());
  for (Clustering<float>& fit : fits) {
    threads.emplace_back([&] {
      gate.arrive_and_wait();
      fit = subject.fit({.clusters = 50, .max_iterations = 3, .tolerance = 0}, points);
    });
  }
  for (std::thread& thread : threads) thread.join();
  const auto expected = reference_lloyd(reference_seeding(points, {}, 50, 0), points, {}, 3);
  for (const Clustering<float>& fit : fits) require_same_fit(fit, expected);
}

inline void inside_an_openmp_loop(const Subject& subject) {
  const auto points = make_points<double>(Layout::blobs, 64, 3);
  constexpr int seeds = 10;
  const auto fit_with = [&](int seed) {
    return subject.fit({.clusters = 4, .seed = static_cast<std::uint64_t>(seed)}, points);
  };
  std::vector<Clustering<double>> fits(1000);
#ifdef _OPENMP
#pragma omp parallel for num_threads(3)
#endif
  for (int i = 0; i < 1000; ++i) fits[i] = fit_with(i % seeds);
  for (int seed = 0; seed < seeds; ++seed) {
    const auto expected = fit_with(seed);
    for (int i = seed; i < 1000; i += seeds) require_same_fit(fits[i], expected);
  }
}

inline void run_on_a_small_stack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, std::size_t{256} << 10U) == 0);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &body) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

inline void inputs_that_deepen_trees(const Subject& subject) {
  const auto stacks = tabulate(100000, 3, [](Index row, Index) { return row % 2; });
  const auto powers =
      tabulate(1000, 1, [](Index row, Index) { return std::ldexp(1.0, -static_cast<int>(row)); });
  Clustering<double> of_stacks;
  Clustering<double> of_powers;
  run_on_a_small_stack([&] {
    of_stacks = subject.fit({.clusters = 2, .threads = 1}, stacks);
    of_powers = subject.fit({.clusters = 100, .tolerance = 0, .threads = 1}, powers);
  });
  CHECK(of_stacks.sse == 0);
  CHECK(of_stacks.sizes == std::vector<Index>{50000, 50000});
  require_same_fit(of_powers,
                   reference_lloyd(reference_seeding(powers, {}, 100, 0), powers, {}, 300));
}

}  // namespace hard_settings

inline void check_hard_settings(std::span<const Subject> subjects) {
  for (const Subject& subject : subjects) {
    INFO(subject.name());
    hard_settings::four_calls_at_once(subject);
    hard_settings::inside_an_openmp_loop(subject);
    hard_settings::inputs_that_deepen_trees(subject);
  }
}

}  // namespace covey::test
