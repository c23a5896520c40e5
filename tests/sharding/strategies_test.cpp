#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "catch.hpp"
#include "sharding/support.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"

namespace covey::test {
namespace {

Task<float> blob_task(Index rows, Index cols, Index clusters, bool is_sorted,
                      std::uint64_t seed = 0) {
  Task<float> task = {{.clusters = clusters},
                      make_blobs(rows, cols, clusters, is_sorted, seed).points};
  detail::Random random(seed, 1);
  task.start.emplace(clusters, cols);
  for (auto row : task.start->rowwise()) row = task.points.row(random.below(rows));
  return task;
}

TEST_CASE("Every strategy labels against its own centroids, alike on every back end") {
  Task<float> task = blob_task(1501, 12, 7, false);
  task.start.reset();
  for (const Strategy strategy : all_strategies) {
    CAPTURE(name(strategy));
    const Sharding sharding = {.strategy = strategy, .shards = 4};
    const auto fit = sharded_fit(task, sharding);
    auto labelled =
        whole_fit<float>({{.clusters = 7, .max_iterations = 0}, task.points, fit.centroids});
    labelled.iterations = fit.iterations;
    labelled.stop = fit.stop;
    require_same_fit(fit, labelled);
    // Seeded alone, one of the shards here merges two groups.
    CHECK(fit.sse < (strategy == Strategy::divide_and_conquer ? 1.1 : 1.02) * whole_fit(task).sse);
    if (strategy != Strategy::vq_asynchronous)
      require_same_fit(sharded_fit_on_eigen(task, sharding), fit);
  }
}

TEST_CASE("Shards keep the accelerated steps") {
  Task<float> task = {{.clusters = 128, .max_iterations = 10, .tolerance = 0},
                      make_points<float>(Layout::uniform, 20000, 2)};
  for (const Strategy strategy : {Strategy::distribute_repeat, Strategy::distribute_mean}) {
    const auto fit = sharded_fit(task, {.strategy = strategy, .shards = 2});
    CHECK(fit.algorithm == Algorithm::kd_tree);
    CHECK(fit.distance_count > 20000);
    CHECK(fit.distance_count < 11 * 20000 * 128 / 3);
  }
}

TEST_CASE("distribute_mean weighs each shard's centroid by its cluster") {
  // The shards find 1 (three rows) and 100 (one), and then 5 (one) and 104 (two, the remainder).
  Task<double> task = {
      {.clusters = 2}, on_a_line({0, 1, 2, 100, 5, 102, 104}), on_a_line({0, 100})};
  for (const bool regroup : {false, true}) {
    const Sharding sharding = {
        .strategy = Strategy::distribute_mean, .shards = 2, .regroup = regroup};
    task.weights = {};
    CHECK(centroids_of(sharded_fit(task, sharding)) == std::vector<double>{2, 102});
    task.weights = {1, 1, 1, 4, 9, 1, 1};
    CHECK(centroids_of(sharded_fit(task, sharding)) == std::vector<double>{4, 101});
  }
}

TEST_CASE("distribute_mean stays within 2% of distribute_repeat, on sorted rows too") {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    for (const bool is_sorted : {false, true}) {
      CAPTURE(seed, is_sorted);
      Task<float> task = blob_task(4096, 8 << seed, seed == 0 ? 8 : 16, is_sorted, seed);
      for (int start = 0; start < 2;
           ++start, task.start = task.points.topRows(task.options.clusters)) {
        CHECK(sharded_fit(task, {.strategy = Strategy::distribute_mean}).sse <=
              1.02 * whole_fit(task).sse);
      }
    }
  }
  const Task<float> task = blob_task(4096, 32, 16, true);
  CHECK(sharded_fit(task, {.strategy = Strategy::distribute_mean, .regroup = false}).sse >
        1.02 * whole_fit(task).sse);
}

TEST_CASE("A combination is its two phases, one after the other") {
  Task<float> task = {{.clusters = 12, .max_iterations = 4, .tolerance = 0.5},
                      make_points<float>(Layout::uniform, 2000, 5),
                      make_points<float>(Layout::uniform, 12, 5, 1)};
  const auto check = [&](Strategy both, Strategy first, Strategy second) {
    Task<float> phase = task;
    phase.options = {.clusters = 12, .max_iterations = 3, .tolerance = 0};
    phase.start = sharded_fit(phase, {.strategy = first, .regroup = false}).centroids;
    phase.options = task.options;
    auto expected = sharded_fit(phase, {.strategy = second, .regroup = false});
    expected.iterations += 3;
    require_same_fit(sharded_fit(task, {.strategy = both, .first_iterations = 3, .regroup = false}),
                     expected);
  };
  check(Strategy::repeat_then_mean, Strategy::distribute_repeat, Strategy::distribute_mean);
  check(Strategy::mean_then_repeat, Strategy::distribute_mean, Strategy::distribute_repeat);
}

TEST_CASE("divide_and_conquer clusters the shards' centroids by their weights") {
  const Task<double> task = {{.clusters = 2}, on_a_line({0, 0, 0, 8, 100, 100, 100, 104})};
  CHECK(sorted(centroids_of(sharded_fit(task, {.strategy = Strategy::divide_and_conquer,
                                               .shards = 2}))) == std::vector<double>{2, 101});
}

TEST_CASE("Each displacement counts exactly once") {
  // Every shard has a column of its own, and each of its steps moves the centroid a tiny share of
  // the way along it. So that column ends by counting the shard's steps.
  constexpr int shards = 5;
  constexpr double share = 1e-9;
  const Task<double> task = {
      {.clusters = 1},
      tabulate(4 * shards, shards, [](Index row, Index col) { return row / 4 == col ? 1 : 0; }),
      Matrix<double>::Zero(1, shards)};
  for (const Strategy strategy :
       {Strategy::vq_average, Strategy::vq_sum, Strategy::vq_delayed, Strategy::vq_asynchronous}) {
    for (const Index period : {1, 5, 100}) {
      CAPTURE(name(strategy), period);
      std::vector<double> steps(shards);
      std::vector<double> ends;
      run_shards(shards, [&](ThreadCommunicator shard) {
        const auto step = [&](VQTime time) {
          if (time.steps > 1000) return 0.0;  // a waiting shard must not get so far that it shows
          ++steps[shard.rank()];
          return share;
        };
        const auto fit =
            sharded_fit(task.part(4 * shard.rank(), 4 * shard.rank() + 4),
                        {.strategy = strategy, .communicator = shard, .vq = {3, period, step}});
        if (shard.rank() == 0) ends = centroids_of(fit);
      });
      const double unit = strategy == Strategy::vq_average ? share / shards : share;
      for (int rank = 0; rank < shards; ++rank) {
        CHECK(ends[rank] / unit == Approx(steps[rank]).epsilon(0).margin(0.1));
        if (strategy != Strategy::vq_asynchronous) CHECK(steps[rank] == 12);
      }
    }
  }
}

TEST_CASE("The default VQ step is stable with 64 workers") {
  for (const bool is_sorted : {false, true}) {
    Task<float> task = blob_task(6400, 8, 8, is_sorted);
    task.start.reset();
    task.options.max_iterations = 0;
    task.start = whole_fit(task).centroids;
    task.options.max_iterations = 100;
    const double converged = whole_fit(task).sse;
    for (const Strategy strategy :
         {Strategy::vq_sum, Strategy::vq_delayed, Strategy::vq_asynchronous}) {
      CAPTURE(is_sorted, name(strategy));
      const Sharding sharding = {
          .strategy = strategy, .shards = 64, .vq = {.epochs = 2, .period = 10}};
      CHECK(sharded_fit(task, sharding).sse < 1.02 * converged);
    }
    const ShardedVQOptions naive = {.epochs = 2, .period = 10, .step = fading_step};
    CHECK(sharded_fit(task, {.strategy = Strategy::vq_sum, .shards = 64, .vq = naive}).sse >
          2 * converged);
  }
}

TEST_CASE("Under vq_asynchronous, a stalled shard does not hold up another's computing") {
  const Task<float> task = blob_task(2000, 4, 3, false);
  std::atomic<Index> steps_of_first = 0;
  Index steps_during_stall = 0;
  run_shards(2, [&](ThreadCommunicator shard) {
    const auto step = [&](VQTime time) {
      if (shard.rank() == 0) steps_of_first = time.steps;
      if (shard.rank() == 1 && time.steps == 1) {
        for (int i = 0; i < 20000 && steps_of_first < 5000; ++i) {
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        steps_during_stall = steps_of_first;
      }
      return 0.01;
    };
    sharded_fit(
        task.part(1000 * shard.rank(), 1000 * (shard.rank() + 1)),
        {.strategy = Strategy::vq_asynchronous, .communicator = shard, .vq = {.step = step}});
  });
  CHECK(steps_during_stall >= 5000);
}

}  // namespace
}  // namespace covey::test
