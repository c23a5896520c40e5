#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "covey/kmeans.hpp"
#include "covey/sharding/agreement.hpp"
#include "covey/sharding/checkpoint.hpp"
#include "covey/sharding/options.hpp"
#include "covey/sharding/seeding.hpp"
#include "covey/sharding/sharded_rows.hpp"
#include "covey/sharding/sketch.hpp"
#include "covey/sharding/vq.hpp"

namespace covey::detail {

/// One shard's part in a fit, by any strategy. All shards run the same code.
template <Scalar T, class Backend>
class Job {
 public:
  /// `problem` is null if the shard has no rows, and `start` is empty for a seeded fit.
  Job(const Shard<T>& shard, Problem<T>* problem, StepRef<T> step, const Matrix<T>& start,
      const KMeansOptions& options, const Sharding& sharding, const Backend& backend)
      : shard_(shard),
        team_(shard.team()),
        problem_(problem),
        step_(step),
        start_(start),
        options_(options),
        sharding_(sharding),
        backend_(backend),
        is_watched_(team_.any(options.on_progress != nullptr)) {}

  /// The best of the restarts.
  Clustering<T> fit() {
    std::optional<Checkpoint<T>> saved = load_checkpoint();
    const int first = saved ? saved->state.restart : 0;
    if (first > 0) best_ = label({saved->best_centroids, saved->best_iterations, saved->best_stop});

    keep_best_run<T>(first, run_count(options_, start_.size() > 0), best_, [&](int restart) {
      if (!saved || restart != first) return run(restart);
      return repeat(std::move(saved->centroids), options_, saved->state);
    });
    return std::move(best_);
  }

 private:
  /// Centroids that the rows have yet to be labelled against, and how they were reached.
  struct Outcome {
    Matrix<T> centroids;
    int iterations = 0;
    Stop stop = Stop::converged;
    Index distance_count = 0;
  };

  [[nodiscard]] bool is_random() const {
    return start_.size() == 0 && options_.seeding != Seeding::first_rows;
  }

  Clustering<T> run(int restart) {
    random_ = Random(options_.seed, restart);
    const RunState state = {.restart = restart};
    switch (sharding_.strategy) {
      case Strategy::distribute_repeat:
        return repeat(common_start(), options_, state);
      case Strategy::distribute_mean:
        return label(mean(common_start(), options_, state));
      case Strategy::repeat_then_mean:
        return repeat_then_mean(state);
      case Strategy::mean_then_repeat:
        return mean_then_repeat(state);
      case Strategy::divide_and_conquer:
        return label(divide_and_conquer(state));
      default:
        return label(quantize(restart));
    }
  }

  Matrix<T> common_start() {
    if (start_.size() > 0) return start_;
    if (options_.seeding == Seeding::first_rows) return first_rows(shard_, options_.clusters);
    if (options_.seeding == Seeding::random_rows) {
      return random_rows(shard_, options_.clusters, random_.bits());
    }
    const Sketch<T> sketch = ParallelSeeding<T>(shard_, options_.clusters).sketch(random_);
    const std::uint64_t key = random_.bits();
    return from_first([&] { return cluster(sketch, key).centroids; });
  }

  Clustering<T> repeat(Matrix<T> start, KMeansOptions options, const RunState& state) {
    if (is_watched_) options.on_progress = [&](const Progress& at) { return report(at); };
    const auto on_pass = [&](const Matrix<T>& centroids, const RunState& now) {
      save_checkpoint(centroids, now);
    };
    ShardedRows<T> rows(shard_, step_, options.clusters, on_pass);
    return drive(rows, std::move(start), options, state);
  }

  Clustering<T> label(Outcome outcome) {
    Clustering<T> fit =
        repeat(std::move(outcome.centroids),
               {.clusters = options_.clusters, .max_iterations = 0, .metric = options_.metric}, {});
    fit.iterations = outcome.iterations;
    fit.stop = outcome.stop;
    fit.distance_count += outcome.distance_count;
    return fit;
  }

  Outcome mean(const Matrix<T>& start, const KMeansOptions& options, const RunState& state) {
    if (state.iterations >= options.max_iterations) {
      return {start, state.iterations, Stop::iteration_limit};
    }
    const std::uint64_t key = random_.bits();
    return alone(start, options, state, [&](const Sketch<T>& sketch, double own_sse) {
      return average_sketch<T>(
          sketch, start, sharding_.regroup, own_sse, [&] { return cluster(sketch, key); },
          shard_.threads(), backend_);
    });
  }

  Clustering<T> repeat_then_mean(RunState state) {
    Clustering<T> first = repeat(common_start(), first_phase(), state);
    if (first.stop == Stop::cancelled) return first;
    state.iterations = first.iterations;
    Outcome second = mean(first.centroids, second_phase(state), state);
    second.distance_count += first.distance_count;
    return label(std::move(second));
  }

  Clustering<T> mean_then_repeat(RunState state) {
    Outcome first = mean(common_start(), first_phase(), state);
    if (first.stop == Stop::cancelled) return label(std::move(first));
    state.iterations = first.iterations;
    Clustering<T> second = repeat(std::move(first.centroids), second_phase(state), state);
    second.distance_count += first.distance_count;
    return second;
  }

  [[nodiscard]] KMeansOptions first_phase() const {
    KMeansOptions options = options_;
    options.max_iterations = sharding_.first_iterations;
    options.tolerance = 0;
    return options;
  }

  [[nodiscard]] KMeansOptions second_phase(const RunState& state) const {
    KMeansOptions options = options_;
    const int most = std::numeric_limits<int>::max() - state.iterations;
    options.max_iterations = state.iterations + std::min(options.max_iterations, most);
    return options;
  }

  Outcome divide_and_conquer(const RunState& state) {
    const Random own(random_.bits(), team_.rank());
    Matrix<T> start;
    if (!is_random()) {
      start = common_start();
    } else if (shard_.has_weight()) {
      start = seed(*problem_, options_.seeding, own);
    }
    const std::uint64_t key = random_.bits();
    return alone(start, options_, state,
                 [&](const Sketch<T>& sketch, double) { return cluster(sketch, key).centroids; });
  }

  /// Each shard iterates alone, and then the first calls `merge(all centroids, sum of the SSEs)`.
  /// The iterations and the stop are those of the shard that was furthest from converging.
  Outcome alone(const Matrix<T>& start, const KMeansOptions& options, const RunState& state,
                FunctionRef<Matrix<T>(const Sketch<T>&, double)> merge) {
    Clustering<T> own;
    std::vector<double> weights;
    if (shard_.has_weight()) {
      WholeRows<T> rows(shard_.data(), step_, options.clusters);
      own = drive<T, LocalRows<T>>(rows, start, options, state);
      weights.resize(options.clusters);
      for (Index row = 0; row < shard_.rows(); ++row)
        weights[own.labels[row]] += shard_.weight(row);
    }

    struct Report {
      double sse;
      Index distance_count;
      int iterations;
      Stop stop;
    };
    Outcome outcome;
    double own_sse = 0;
    for (const Report& part :
         team_.join<Report>({{own.sse, own.distance_count, own.iterations, own.stop}})) {
      own_sse += part.sse;
      outcome.distance_count += part.distance_count;
      outcome.iterations = std::max(outcome.iterations, part.iterations);
      outcome.stop = std::max(outcome.stop, part.stop);
    }
    const std::vector<T> all_centroids = team_.gather(elements(own.centroids));
    const std::vector<double> all_weights = team_.gather(weights);
    outcome.centroids = from_first([&] { return merge({all_centroids, all_weights}, own_sse); });
    return outcome;
  }

  Outcome quantize(int restart) {
    const Matrix<T> start = common_start();
    ShardedVQ<T> vq(shard_, start, sharding_, Random(random_.bits(), team_.rank()));
    int exchanges = 0;
    const bool is_complete = vq.run([&] {
      if (!is_watched_) return true;
      if (exchanges < std::numeric_limits<int>::max()) ++exchanges;
      return report({restart, exchanges, [&] { return label({vq.centroids()}).sse; }});
    });
    std::vector<Index> steps = {vq.steps()};
    team_.sum_counts(steps);
    return {vq.centroids(), sharding_.vq.epochs,
            is_complete ? Stop::iteration_limit : Stop::cancelled, steps[0] * options_.clusters};
  }

  bool report(const Progress& progress) {
    return report_together(team_, options_.on_progress, progress);
  }

  [[nodiscard]] Clustering<T> cluster(const Sketch<T>& sketch, std::uint64_t key) const {
    return cluster_sketch(sketch, shard_.whole().rows, options_.clusters, options_.metric, key,
                          shard_.threads(), backend_);
  }

  static std::vector<T> elements(const Matrix<T>& matrix) {
    return {matrix.data(), matrix.data() + matrix.size()};
  }

  /// The centroids that `make` gives on the first shard.
  Matrix<T> from_first(FunctionRef<Matrix<T>()> make) {
    const std::vector<T> values = team_.from_first([&] { return elements(make()); });
    return to_matrix(Points<T>(values.data(), options_.clusters, shard_.cols()));
  }

  /// Also takes the fingerprint, if the first shard has checkpoints.
  std::optional<Checkpoint<T>> load_checkpoint() {
    const Checkpoints& checkpoints = sharding_.checkpoints;
    if (!team_.any(team_.is_first() && (checkpoints.load || checkpoints.save))) return std::nullopt;
    fingerprint_ = fingerprint_of(shard_, start_, options_);
    const std::vector<char> bytes = team_.from_first([&] {
      const std::string loaded = checkpoints.load ? checkpoints.load() : "";
      return std::vector<char>(loaded.begin(), loaded.end());
    });
    if (bytes.empty()) return std::nullopt;
    Checkpoint<T> saved = decode<T>({bytes.data(), bytes.size()}, fingerprint_);
    require(saved.state.iterations <= options_.max_iterations, "max_iterations is ",
            options_.max_iterations, ", but the checkpoint is at iteration ",
            saved.state.iterations);
    return saved;
  }

  void save_checkpoint(const Matrix<T>& centroids, const RunState& state) const {
    const Checkpoints& checkpoints = sharding_.checkpoints;
    if (!team_.is_first() || !checkpoints.save || state.iterations % checkpoints.every != 0) return;
    checkpoints.save(
        encode<T>({state, centroids, best_.iterations, best_.stop, best_.centroids}, fingerprint_));
  }

  const Shard<T>& shard_;
  Team& team_;
  Problem<T>* problem_;
  StepRef<T> step_;
  const Matrix<T>& start_;
  const KMeansOptions& options_;
  const Sharding& sharding_;
  const Backend& backend_;
  bool is_watched_;   // whether any shard has `on_progress`
  Random random_{0};  // the same on all shards
  Fingerprint fingerprint_ = {};
  Clustering<T> best_;
};

}  // namespace covey::detail
