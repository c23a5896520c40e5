// Every rank of an mpirun job runs these tests. Each makes all the rows, to know what to expect,
// and gives covey only its own.

#include <cmath>
#include <csignal>
#include <stdexcept>
#include <vector>

#define CATCH_CONFIG_RUNNER
#include "catch.hpp"
#include "covey/metrics.hpp"
#include "covey/mpi.hpp"
#include "sharding/support.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"

namespace covey::test {
namespace {

constexpr Index all_rows = 3001;

Task<double> whole_task() {
  return {{.clusters = 24, .tolerance = 1e-4},
          make_points<double>(Layout::uniform, all_rows, 11),
          make_points<double>(Layout::blobs, 24, 11)};
}

detail::Range even_rows() {
  const MpiCommunicator world;
  const auto [first, count] = share_of_rows(all_rows, world.rank(), world.size());
  return {first, first + count};
}

/// Of several ranks the first has no rows, and the later ones ever more.
detail::Range uneven_rows() {
  const MpiCommunicator world;
  const auto end = [&](Index rank) {
    return all_rows * rank * rank / (world.size() - 1) / (world.size() - 1);
  };
  if (world.size() == 1) return {0, all_rows};
  return {end(std::max(0, world.rank() - 1)), end(world.rank())};
}

bool is_last() { return MpiCommunicator().rank() == MpiCommunicator().size() - 1; }

Clustering<double> fit_on_ranks(const Task<double>& task, detail::Range rows,
                                Sharding sharding = {}) {
  sharding.communicator = MpiCommunicator();
  return sharded_fit(task.part(rows.first, rows.last), sharding);
}

TEST_CASE("distribute_repeat has the bits of one process") {
  Task<double> task = whole_task();
  task.weights = make_weights<double>(Weighting::wide, all_rows);
  const detail::Range rows = uneven_rows();
  require_same_fit(fit_on_ranks(task, rows), part_of(whole_fit(task), rows.first, rows.last));
  task.start.reset();
  require_same_fit(fit_on_ranks(task, rows),
                   part_of(sharded_fit(task, {.shards = 1}), rows.first, rows.last));
}

TEST_CASE("Every strategy gives on ranks what it gives on threads") {
  Task<double> task = whole_task();
  task.start.reset();
  const detail::Range rows = even_rows();
  for (const Strategy strategy : all_strategies) {
    CAPTURE(name(strategy));
    const Sharding sharding = {.strategy = strategy, .shards = MpiCommunicator().size()};
    const auto fit = fit_on_ranks(task, rows, sharding);
    const auto expected = part_of(sharded_fit(task, sharding), rows.first, rows.last);
    if (strategy == Strategy::vq_asynchronous) {
      CHECK(fit.sse == Approx(expected.sse).epsilon(0.1));
    } else {
      require_same_fit(fit, expected);
    }
  }
}

TEST_CASE("A stalled rank does not hold up the others' computing") {
  // The last rank takes no step until each of the others has sent word of five epochs of its own.
  const MpiCommunicator world;
  const detail::Range rows = even_rows();
  int finished = 0;
  const auto step = [&](VQTime time) {
    if (!is_last() && time.steps == 5 * rows.size()) {
      MPI_Send(nullptr, 0, MPI_BYTE, world.size() - 1, 0, MPI_COMM_WORLD);
    }
    for (; is_last() && finished < world.size() - 1; ++finished) {
      MPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return 0.01;
  };
  const auto fit = fit_on_ranks(whole_task(), rows,
                                {.strategy = Strategy::vq_asynchronous, .vq = {.step = step}});
  CHECK(fit.distance_count >= 5 * all_rows * 24);
}

TEST_CASE("The metrics of sharded rows are those of one process") {
  const Task<double> task = whole_task();
  const auto fit = whole_fit(task);
  const auto [first, last] = uneven_rows();
  const auto summary = summarize_shards(MpiCommunicator(), task.part(first, last).points,
                                        part_of(fit, first, last).labels);
  const auto expected = summarize(task.points, fit.labels);
  require_same_bits(summary.means, expected.means);
  require_same_bits(summary.sse, expected.sse);
  require_same_bits(summary.spreads, expected.spreads);
}

TEST_CASE("A fault on one rank is the same error on all, and the ranks can go on") {
  Task<double> task = whole_task();
  task.start.reset();
  task.points(all_rows - 1, 2) = NAN;
  CHECK_REFUSED("points has nan at row", fit_on_ranks(task, even_rows()));

  task.points(all_rows - 1, 2) = 0;
  if (is_last()) task.options.clusters = 0;
  CHECK_REFUSED("clusters is 0", fit_on_ranks(task, even_rows()));
  if (is_last()) task.options.clusters = 5;
  if (MpiCommunicator().size() > 1)
    CHECK_REFUSED("but clusters is 5", fit_on_ranks(task, even_rows()));

  task.options.clusters = 24;
  const ShardedVQOptions vq = {
      .step = [](VQTime time) { return is_last() && time.steps == 555 ? 2 : 0.1; }};
  CHECK_REFUSED("step gave 2",
                fit_on_ranks(task, even_rows(), {.strategy = Strategy::vq_asynchronous, .vq = vq}));
  if (is_last())
    task.options.on_progress = [](const Progress&) -> bool { throw std::runtime_error("full"); };
  CHECK_THROWS_WITH(fit_on_ranks(task, even_rows()), "full");
}

// kill_and_resume.sh runs these two, in a folder of its own.

TEST_CASE("killed", "[.]") {
  Task<double> task = whole_task();
  task.options.on_progress = [](const Progress& progress) {
    return !is_last() || progress.iteration < 7 || std::raise(SIGKILL) != 0;
  };
  fit_on_ranks(task, even_rows(), {.checkpoints = checkpoint_file("checkpoint")});
}

TEST_CASE("resumed", "[.]") {
  Task<double> task = whole_task();
  const detail::Range rows = uneven_rows();
  const auto unbroken = part_of(whole_fit(task), rows.first, rows.last);
  std::vector<int> iterations;
  task.options.on_progress = [&](const Progress& progress) {
    iterations.push_back(progress.iteration);
    return true;
  };
  require_same_fit(fit_on_ranks(task, rows, {.checkpoints = checkpoint_file("checkpoint")}),
                   unbroken);
  CHECK(iterations.at(0) == 7);
}

}  // namespace
}  // namespace covey::test

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int failures = Catch::Session().run(argc, argv);
  MPI_Finalize();
  return failures;
}
