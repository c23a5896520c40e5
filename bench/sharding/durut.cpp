// Durut (2012): the curves of distributed VQ, and the speed-up model of batch k-means under MPI.

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <optional>
#include <thread>

#include "../peak_memory.hpp"
#include "covey/mpi.hpp"
#include "experiments.hpp"

namespace covey::bench {
namespace {

constexpr std::array marks = {100, 300, 1000, 3000, 10000};

/// Prints the distortion of the shared version after each shard has made so many steps.
void print_curve(const DataSet& set, Strategy strategy, int workers, const StepSequence& step) {
  constexpr int period = 10;
  std::cout << "| " << (step ? "common" : "default") << " | `" << name(strategy) << "` | "
            << workers << " |";
  const auto on_progress = [&](const Progress& progress) {
    const int steps = progress.iteration * period;
    if (std::find(marks.begin(), marks.end(), steps) != marks.end()) {
      std::cout << ' ' << progress.sse() / static_cast<double>(set.points.rows()) << " |";
    }
    return steps < marks.back();
  };
  run_shards(
      workers,
      [&](ThreadCommunicator shard) {
        const auto [first, count] = share_of_rows(set.points.rows(), shard.rank(), workers);
        KMeansOptions options = {.clusters = set.clusters, .threads = 1};
        if (shard.rank() == 0) options.on_progress = on_progress;
        fit(options, {.strategy = strategy, .communicator = shard, .vq = {100, period, step}},
            set.points.topRows(set.clusters), set.points.middleRows(first, count));
      },
      1);
  std::cout << std::endl;
}

void require_two_ranks() {
  detail::require(MpiCommunicator().size() == 2, "this needs a job of 2 ranks");
}

/// A barrier that leaves the processor to the rank that is being timed.
void sleep_until_all_arrive() {
  MpiCommunicator world;
  double nothing = 0;
  world.start_sum({&nothing, 1});
  while (!world.poll_sum()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  MPI_Barrier(MPI_COMM_WORLD);
}

/// Keeps a rank on a core of its own for a while, as mpirun does by default. The job as a whole is
/// not bound, since rank 0 also runs two threads.
class OwnCore {
 public:
  explicit OwnCore(int rank) {
    sched_getaffinity(0, sizeof(allowed_), &allowed_);
    cpu_set_t own = {};
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &allowed_) && rank-- == 0) CPU_SET(core, &own);
    }
    sched_setaffinity(0, sizeof(own), &own);
  }
  OwnCore(const OwnCore&) = delete;
  OwnCore& operator=(const OwnCore&) = delete;
  ~OwnCore() { sched_setaffinity(0, sizeof(allowed_), &allowed_); }

 private:
  cpu_set_t allowed_ = {};
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

double least(const std::vector<double>& values) {
  return *std::min_element(values.begin(), values.end());
}

/// Twenty iterations on a set, from its first rows, in each of the ways that two cores allow.
class Race {
 public:
  enum Way { one_rank, two_ranks, two_threads };

  explicit Race(BlobShape shape)
      : shape_(shape), start_(make_blobs(shape, {0, shape.groups}).points) {}

  /// The rows that this rank holds in a job of so many.
  [[nodiscard]] Matrix<float> rows(int ranks) const {
    if (rank_ >= ranks) return {};
    return make_blobs(shape_, share_of_rows(shape_.rows, rank_, ranks)).points;
  }

  /// The seconds of one fit, on rank 0.
  double time(Way way, const Matrix<float>& points) {
    const KMeansOptions options = {.clusters = shape_.groups,
                                   .max_iterations = 20,
                                   .tolerance = 0,
                                   .threads = way == two_threads ? 2 : 1};
    Sharding sharding = {.shards = 1};
    std::optional<OwnCore> core;
    if (way != two_threads) {
      core.emplace(rank_);
      sharding = {.communicator =
                      MpiCommunicator(way == two_ranks ? MPI_COMM_WORLD : MPI_COMM_SELF)};
    }
    sleep_until_all_arrive();
    if (way != two_ranks && rank_ > 0) return 0;
    return seconds_of([&] { last_ = fit(options, sharding, start_, points); });
  }

  /// The seconds of each run of the first `ways` ways, which take turns.
  std::vector<std::vector<double>> run(int ways, int turns) {
    const Matrix<float> all = rows(1);
    const Matrix<float> half = rows(2);
    std::vector<std::vector<double>> times(ways);
    for (int turn = 0; turn < ways * turns; ++turn) {
      const auto way = static_cast<Way>(turn % ways);
      times[way].push_back(time(way, way == two_ranks ? half : all));
    }
    return times;
  }

  [[nodiscard]] const Clustering<float>& last() const { return last_; }

 private:
  int rank_ = MpiCommunicator().rank();
  BlobShape shape_;
  Matrix<float> start_;
  Clustering<float> last_;
};

/// Durut's wall time: 3 I N k d T / M for computing, and ceil(log2 M) I k d S / B for the sums.
struct Model {
  double values;      // k d
  double flop_time;   // T
  double value_size;  // S
  double bandwidth;   // B

  [[nodiscard]] double seconds(double iterations, double rows, double ranks) const {
    return iterations * values *
           (3 * rows * flop_time / ranks + std::ceil(std::log2(ranks)) * value_size / bandwidth);
  }

  [[nodiscard]] double best_ranks(double rows) const {
    return 3 * rows * flop_time * bandwidth / value_size;
  }
};

Model measure_model(BlobShape shape) {
  Model model = {static_cast<double>(shape.groups * shape.cols), 0, 0, 0};
  Race race(shape);
  const double seconds = least(race.run(1, 5)[0]);
  model.flop_time =
      seconds / (3.0 * race.last().iterations * static_cast<double>(shape.rows) * model.values);

  const Matrix<float> points = make_blobs(shape, {0, shape.rows}).points;
  const detail::SumGrid grid(Dataset<float>("points", points, {}, simd::kernels_for(), 1));
  std::vector<double> message(shape.groups * grid.size());
  const auto bytes = static_cast<double>(sizeof(double) * message.size());
  MpiCommunicator world;
  const OwnCore core(world.rank());
  std::vector<double> times(101);
  sleep_until_all_arrive();
  for (double& time : times) {
    time = seconds_of([&] {
      world.start_sum(message);
      world.finish_sum();
    });
  }
  model.value_size = bytes / model.values;
  model.bandwidth = bytes / median(times);
  return model;
}

}  // namespace

void durut_curves() {
  DataSet set = make_blobs({100'000, 16, 32, 3}, {0, 100'000});
  std::cout << std::fixed << std::setprecision(2) << "| Step | Strategy | M |";
  for (const int steps : marks) std::cout << " t = " << steps << " |";
  std::cout << "\n|---|---|--:|--:|--:|--:|--:|--:|\n";
  const auto decaying = [](VQTime time) {
    return 0.05 / (1 + static_cast<double>(time.steps) / 1000);
  };
  for (const StepSequence& step : {StepSequence(decaying), StepSequence()}) {
    print_curve(set, Strategy::vq_sum, 1, step);
    for (const Strategy strategy : {Strategy::vq_average, Strategy::vq_sum, Strategy::vq_delayed}) {
      for (const int workers : {2, 10}) print_curve(set, strategy, workers, step);
    }
  }
  print_curve(set, Strategy::vq_delayed, 64, {});
}

void durut_model() {
  require_two_ranks();
  if (MpiCommunicator().rank() > 0) std::cout.setstate(std::ios::failbit);
  BlobShape shape = wolff_shape(7);
  shape.rows = 128'000;
  Model model = measure_model(shape);
  std::cout << std::setprecision(3) << "T = " << model.flop_time << " s, S = " << model.value_size
            << " bytes, B = " << model.bandwidth << " bytes/s\n\n"
            << "| Rows | 1 rank, model | measured | 2 ranks, model | measured | Speed-up, model | "
               "measured |\n"
               "|--:|--:|--:|--:|--:|--:|--:|\n";
  for (const Index rows : {2'000, 8'000, 32'000, 512'000}) {
    shape.rows = rows;
    Race race(shape);
    const auto times = race.run(2, 5);
    const std::array measured = {least(times[0]), least(times[1])};
    const double one = model.seconds(race.last().iterations, static_cast<double>(rows), 1);
    const double two = model.seconds(race.last().iterations, static_cast<double>(rows), 2);
    std::cout << "| " << rows << " | " << one << " | " << measured[0] << " | " << two << " | "
              << measured[1] << " | " << one / two << " | " << measured[0] / measured[1] << " |\n";
  }

  constexpr double billion = 1e9;
  std::cout << "\n| B, bytes/s | Predicted best ranks | Predicted speed-up | Predicted seconds "
               "|\n|--:|--:|--:|--:|\n";
  for (const double bandwidth : {model.bandwidth, 1.25e9, 1.25e8}) {
    model.bandwidth = bandwidth;
    const double ranks = model.best_ranks(billion);
    const double seconds = model.seconds(20, billion, ranks);
    std::cout << "| " << bandwidth << " | " << ranks << " | "
              << model.seconds(20, billion, 1) / seconds << " | " << seconds << " |\n";
  }
}

void compare_ranks() {
  require_two_ranks();
  if (MpiCommunicator().rank() > 0) std::cout.setstate(std::ios::failbit);
  constexpr std::array names = {"One rank", "Two ranks", "Two threads"};
  Race race(wolff_shape(7));
  const auto seconds = race.run(names.size(), 7);
  std::cout << "| Way | Least seconds | Median | Speed-up | Peak MB of rank 0 | SSE "
               "|\n|---|--:|--:|--:|--:|--:|\n";
  for (const Race::Way way : {Race::one_rank, Race::two_ranks, Race::two_threads}) {
    const PeakMemory memory;
    race.time(way, race.rows(way == Race::two_ranks ? 2 : 1));
    std::cout << std::setprecision(3) << "| " << names[way] << " | " << least(seconds[way]) << " | "
              << median(seconds[way]) << " | " << least(seconds[0]) / least(seconds[way]) << " | "
              << memory.bytes() / 1e6 << " | " << std::setprecision(17) << race.last().sse
              << " |\n";
  }
  sleep_until_all_arrive();
}

}  // namespace covey::bench
