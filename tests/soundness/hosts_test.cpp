// What the host program may do to a call: starve it, throw through it, fork, or change the mode of
// the arithmetic.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <limits>
#include <new>
#include <optional>

#include "catch.hpp"
#include "covey/mini_batch.hpp"
#include "covey/online_vq.hpp"
#include "soundness/allocations.hpp"
#include "soundness/features.hpp"
#include "soundness/inputs.hpp"

namespace covey::test {
namespace {

constexpr Index endless = std::numeric_limits<Index>::max();

/// Calls `test(feature, input, digest)` for each feature and input, on two threads.
template <class T, class Test>
void for_each_feature(std::vector<NamedInput<T>> inputs, const Test& test) {
  for (auto& named : inputs) {
    named.input.threads = 2;
    for (const Feature<T>& feature : all_features<T>()) {
      CAPTURE(named.name, feature.name);
      test(feature, named.input, feature.run(named.input));
    }
  }
}

/// What `call` returns, or nothing if it throws `std::bad_alloc`.
template <class Call>
std::optional<Digest> run_with(Shortage shortage, const Call& call) {
  try {
    const AllocationWatch watch(shortage);
    return call();
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

/// Fails up to `trials` of each feature's allocations, evenly spread: by turns that one alone, and
/// all from it on. Returns how many calls threw.
Index fail_allocations(const std::vector<NamedInput<float>>& inputs, Index trials,
                       bool is_parallel_only) {
  Index thrown = 0;
  for_each_feature(inputs, [&](const auto& feature, auto& input, Digest digest) {
    const auto run = [&] { return feature.run(input); };
    REQUIRE(run_with({0, 0, is_parallel_only}, run) == digest);
    const Index allocations = AllocationWatch::count();
    const Index count = std::min(trials, allocations);
    for (Index trial = 0; trial < count; ++trial) {
      const Index first = (2 * trial + 1) * allocations / (2 * count);
      CAPTURE(first, allocations);
      const auto found = run_with({first, trial % 2 == 0 ? 1 : endless, is_parallel_only}, run);
      REQUIRE(found.value_or(digest) == digest);
      thrown += found ? 0 : 1;
    }
  });
  return thrown;
}

/// One of few columns, and one of many.
std::vector<NamedInput<float>> small_inputs() {
  const auto inputs = hard_inputs<float>();
  return {inputs[1], inputs[2]};
}

TEST_CASE("A failed allocation ends in the right answer or in bad_alloc") {
  CHECK(fail_allocations(small_inputs(), 6, false) > 100);
}

#ifdef _OPENMP
TEST_CASE("An allocation may fail inside a parallel region") {
  CHECK(fail_allocations(threaded_inputs<float>(), 2, true) > 20);
}
#endif

TEST_CASE("Any one allocation may fail", "[.slow]") {
  CHECK(fail_allocations(small_inputs(), endless, false) > 1000);
  fail_allocations(threaded_inputs<float>(), 40, true);
}

TEST_CASE("A stream goes on after a failed allocation") {
  const Matrix<float> points = hard_inputs<float>()[1].input.points;
  const auto starve = [&](const auto& fresh) {
    const auto feed = [&](auto& stream) {
      for (const Index rows : {30, 200, 100}) stream.partial_fit(points.topRows(rows));
      return digest_of(stream.centroids());
    };
    for (Index first = 0;; ++first) {
      CAPTURE(first);
      auto stream = fresh;
      if (run_with({first, 1}, [&] { return feed(stream); })) return first;
      feed(stream);
      REQUIRE(stream.centroids().rows() == 8);
      REQUIRE(stream.centroids().allFinite());
    }
  };
  CHECK(starve(MiniBatchKMeans<float>({.clusters = 8})) > 20);
  CHECK(starve(OnlineVQ<float>({.clusters = 8})) > 0);
}

TEST_CASE("OnlineVQ allocates nothing for a point") {
  const Matrix<float> points = threaded_inputs<float>()[1].input.points;
  OnlineVQ<float> vq({.clusters = 20});
  const auto allocations_of = [](const auto& call) {
    const AllocationWatch watch;
    call();
    return AllocationWatch::count();
  };
  const auto update = [&](Index first, Index last) {
    for (Index row = first; row < last; ++row) vq.update({&points(row, 0), 24});
  };
  CHECK(allocations_of([&] { update(0, 1); }) > 0);
  CHECK(allocations_of([&] { update(1, points.rows()); }) == 0);
  CHECK(allocations_of([&] { vq.partial_fit(points); }) ==
        allocations_of([&] { vq.partial_fit(points.topRows(1)); }));

  const auto fit = [&](int epochs) {
    const OnlineVQ<float> fitter({.clusters = 20, .epochs = epochs, .threads = 1});
    return allocations_of([&] { static_cast<void>(fitter.fit(points)); });
  };
  CHECK(fit(3) - fit(1) < points.rows() / 100);
}

TEST_CASE("Whatever a callback throws reaches the caller") {
  struct Thrown {};  // not even a std::exception
  Index features_with_callbacks = 0;
  for_each_feature(threaded_inputs<float>(), [&](const auto& feature, auto input, Digest digest) {
    std::atomic<Index> calls = 0;
    Index fatal = -1;
    input.on_callback = [&] {
      if (calls++ == fatal) throw Thrown();
    };
    REQUIRE(feature.run(input) == digest);
    const Index count = calls;
    if (count == 0) return;
    ++features_with_callbacks;
    const bool has_fixed_count = feature.name != "shards, vq_asynchronous";
    for (const Index call : {Index{0}, count / 100, has_fixed_count ? count - 1 : 100}) {
      CAPTURE(call, count);
      calls = 0;
      fatal = call;
      CHECK_THROWS_AS(feature.run(input), Thrown);
    }
  });
  CHECK(features_with_callbacks > 20);
}

// A child has none of its parent's threads, so a parallel region there would wait for ever.
TEST_CASE("One thread works in a forked child, after the parent used several") {
  for_each_feature(threaded_inputs<float>(), [](const auto& feature, auto input, Digest digest) {
    input.threads = 1;
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      alarm(60);
      const auto run = [&]() noexcept { return feature.run(input); };
      _exit(run() == digest ? 0 : 1);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    REQUIRE(status == 0);
  });
}

/// Sets this thread to round upwards, and to flush subnormals as `-ffast-math` does.
void set_foreign_arithmetic() {
  std::fenv_t environment;
  std::fegetenv(&environment);
#if defined(__x86_64__)
  environment.__mxcsr |= 0x8040U;
#elif defined(__aarch64__)
  environment.__fpcr |= 1U << 24U;
#endif
  std::fesetenv(&environment);
  std::fesetround(FE_UPWARD);
}

bool is_foreign_arithmetic() {
  const volatile float least = std::numeric_limits<float>::min();
  const volatile float one = 1;
  return least / 2 == 0 && one + least > 1;
}

TEMPLATE_TEST_CASE("The host's mode of arithmetic changes no bit, and stays", "", float, double) {
  auto inputs = subnormal_inputs<TestType>();
  inputs.push_back(threaded_inputs<TestType>()[1]);
  const auto on_both_threads = [](void (*set_mode)()) {
#pragma omp parallel num_threads(2) default(none) shared(set_mode)
    set_mode();
    set_mode();  // LLVM's OpenMP gives this thread back the mode that it had before the region
  };
  for_each_feature(inputs, [&](const auto& feature, auto& input, Digest digest) {
    on_both_threads(set_foreign_arithmetic);
    const Digest found = feature.run(input);
    const bool has_stayed = is_foreign_arithmetic();
    on_both_threads([] { std::fesetenv(FE_DFL_ENV); });
    CHECK(found == digest);
    CHECK(has_stayed);
  });
}

}  // namespace
}  // namespace covey::test
