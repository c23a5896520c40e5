// Experiments 1 to 4 of Wolff (2022), with that thesis's settings: eight shards, the first k rows
// as the start, and at most 100 iterations, until no coordinate of a centroid changes by over 1%.

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <numeric>

#include "covey/metrics.hpp"
#include "experiments.hpp"

namespace covey::bench {
namespace {

struct Trial {
  std::string name;
  Sharding sharding = {};
  int max_iterations = 100;
  double tolerance = 0.01;
};

constexpr Strategy repeat = Strategy::distribute_repeat;
constexpr Strategy mean = Strategy::distribute_mean;

std::vector<Trial> trials_of(int experiment) {
  switch (experiment) {
    case 1:  // Wolff's one, five and twenty batches on each of eight cores, at a fixed count
      return {{"whole", {.shards = 1}, 5, 0},
              {"8 shards", {.shards = 8}, 5, 0},
              {"40 shards", {.shards = 40}, 5, 0},
              {"160 shards", {.shards = 160}, 5, 0}};
    case 2:
      return {{"0.001", {}, 100, 0.001}, {"0.01", {}, 100, 0.01}};
    case 3:
      return {{"repeat", {repeat}},
              {"mean", {mean}},
              {"plain mean", {.strategy = mean, .regroup = false}}};
    default:
      return {
          {"2 repeat, mean", {.strategy = Strategy::repeat_then_mean, .first_iterations = 2}},
          {"10 repeat, mean", {.strategy = Strategy::repeat_then_mean, .first_iterations = 10}},
          {"2 mean, repeat", {.strategy = Strategy::mean_then_repeat, .first_iterations = 2}},
          {"10 mean, repeat", {.strategy = Strategy::mean_then_repeat, .first_iterations = 10}}};
  }
}

void run_trial(const DataSet& set, const Matrix<float>& start, const Trial& trial) {
  const KMeansOptions options = {.clusters = set.clusters,
                                 .max_iterations = trial.max_iterations,
                                 .tolerance = trial.tolerance,
                                 .stop_rule = StopRule::centroid_change};
  Clustering<float> found;
  const double seconds =
      seconds_of([&] { found = fit(options, trial.sharding, start, set.points); });
  const Summary<> summary = summarize(set.points, found.labels);
  std::cout << "| " << set.name << " | " << trial.name << " | " << found.iterations << " | "
            << std::setprecision(3) << seconds << " | " << std::setprecision(6) << found.sse
            << " | " << calinski_harabasz(summary) << " | " << std::setprecision(4)
            << davies_bouldin(summary) << " | " << normalized_mutual_info(set.truth, found.labels)
            << " | " << adjusted_rand_index(set.truth, found.labels) << " |" << std::endl;
}

DataSet sorted_by_truth(const DataSet& set) {
  std::vector<Index> order(set.truth.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return set.truth[a] < set.truth[b]; });
  DataSet sorted = {set.name + " sorted", set.points(order, Eigen::seqN(0, set.points.cols())),
                    set.truth, set.clusters};
  std::sort(sorted.truth.begin(), sorted.truth.end());
  return sorted;
}

}  // namespace

void wolff(int experiment, std::span<const std::string> sets) {
  const std::vector<std::string> all = {"1", "2", "3",  "4",  "5",  "6",    "7",
                                        "8", "9", "10", "11", "12", "bank", "mnist"};
  std::cout << "| Set | Trial | Iterations | Seconds | SSE | CH | DB | NMI | ARI |\n"
               "|---|---|--:|--:|--:|--:|--:|--:|--:|\n";
  for (const std::string& name : sets.empty() ? std::span(all) : sets) {
    DataSet set = load(name);
    const Matrix<float> start = set.points.topRows(set.clusters);
    const std::vector<Trial> trials = trials_of(experiment);
    for (const Trial& trial : trials) run_trial(set, start, trial);
    if (experiment != 3) continue;
    // Exact sums make distribute_repeat blind to the order of the rows, so it is not run again.
    set = sorted_by_truth(set);
    for (const Trial& trial : std::span(trials).subspan(1)) run_trial(set, start, trial);
  }
}

}  // namespace covey::bench
