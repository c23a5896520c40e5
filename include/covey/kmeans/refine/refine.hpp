#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "covey/kmeans/refine/breaths.hpp"
#include "covey/kmeans/refine/hartigan.hpp"
#include "covey/kmeans/refine/kept_rows.hpp"

namespace covey::detail {

/// How many centroids the first breaths add and remove.
constexpr Index deepest_breath(Index rows, Index clusters) {
  if (clusters == 1) return 0;
  return std::min({std::max<Index>(5, clusters / 20), clusters, rows - clusters});
}

/// Searches on from a local optimum: first by breaths, which grow shallower as they fail, and then
/// by Hartigan's moves. Each round only proposes centroids, from which the driver then runs. All
/// that a decision rests on is exact or summed in order, so no step or thread count shows.
template <Scalar T>
class Refinement {
 public:
  /// `rows` has room for the deepest breath, and `step` is bound to `problem`. `progress` is what
  /// `on_progress` was last told.
  Refinement(Problem<T>& problem, KeptRows<T>& rows, KeptStep<T>& step, StepLender<T> lend,
             const KMeansOptions& options, RunState progress)
      : problem_(problem),
        rows_(rows),
        step_(step),
        lend_(lend),
        options_(options),
        progress_(progress),
        random_(options.seed, options.restarts + std::uint64_t{1}) {}

  /// Leaves the best centroids that it finds, and the rows labelled by them.
  [[gnu::cold]] void improve(Matrix<T>& centroids) {
    best_sse_ = run_roughly(step_, centroids);
    copy_rows(centroids, centroids.rows(), best_);
    Index depth = deepest_breath(problem_.data().rows(), problem_.clusters());
    // Moving under a thousandth of the centroids can hardly gain `least_gain`.
    for (; depth > problem_.clusters() / 1000 && goes_on(); depth -= divide_up(depth, 5)) {
      breathe_at(depth, centroids);
    }
    centroids = std::move(best_);
    polish(centroids);
  }

  /// The iterations that it was told of, and one for each round.
  [[nodiscard]] int iterations() const { return progress_.iterations; }
  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }

 private:
  /// A breath that gains less than this share of the SSE has failed. Its runs stop at that too.
  static constexpr double least_gain = 1e-4;

  /// The values that a pass reads, as for `assignment_threads`.
  [[nodiscard]] double work() const {
    const Index tiles = 1 + problem_.clusters() / 32;
    return static_cast<double>(problem_.data().rows() * (problem_.data().cols() + 8)) *
           static_cast<double>(tiles);
  }

  /// How many breaths in a row must fail at one depth. In a small problem hundreds of them take
  /// milliseconds, and it has so few optima that they are likely to find the best.
  [[nodiscard]] Index patience() const {
    return std::clamp<Index>(static_cast<Index>(0x1p17 / work()), 2, 3 * problem_.clusters());
  }

  /// In a small problem, single rows weigh so much that their moves decide which optimum is best.
  [[nodiscard]] bool polishes_each_breath() const { return work() <= 4096; }

  [[nodiscard]] bool goes_on() const { return !is_cancelled_ && best_sse_ > 0; }

  [[gnu::cold]] double run(KeptStep<T>& step, Matrix<T>& centroids, double tolerance,
                           StopRule rule) {
    run_options_.max_iterations = is_cancelled_ ? 0 : options_.max_iterations;
    run_options_.tolerance = tolerance;
    run_options_.stop_rule = rule;
    return rows_.run(step, centroids, run_options_);
  }

  double run_roughly(KeptStep<T>& step, Matrix<T>& centroids) {
    return run(step, centroids, least_gain, StopRule::gain);
  }

  /// Two steps take turns, one for each number of centroids, and each keeps its bounds.
  [[gnu::cold]] void breathe_at(Index depth, Matrix<T>& centroids) {
    Problem<T> wide(problem_, problem_.clusters() + depth);
    lend_(wide, [&](StepRef<T> assign) {
      KeptStep<T> wide_step = {assign, Partition<T>(problem_.data().rows())};
      for (Index failures = 0; failures < patience() && goes_on(); report()) {
        failures = breathe(wide_step, depth, {random_, failures > 0}, centroids) ? 0 : failures + 1;
      }
    });
  }

  /// Returns whether it gained. Even if not, the next breath starts where this one ends: going back
  /// to the best would keep the search in one valley.
  [[gnu::cold]] bool breathe(KeptStep<T>& wide_step, Index depth, Chance chance,
                             Matrix<T>& centroids) {
    breathe_in(rows_, centroids, depth, chance);
    run_roughly(wide_step, centroids);
    breathe_out(problem_, rows_, centroids, depth, chance);
    double sse = run_roughly(step_, centroids);
    if (polishes_each_breath() && HartiganMoves<T>::make(problem_, rows_, centroids)) {
      sse = run_roughly(step_, centroids);
    }
    if (sse >= best_sse_) return false;
    copy_rows(centroids, centroids.rows(), best_);
    return sse < (1 - least_gain) * std::exchange(best_sse_, sse);
  }

  /// Alternates Lloyd's iterations, under the caller's stop rule, with Hartigan's moves.
  [[gnu::cold]] void polish(Matrix<T>& centroids) {
    const auto settle = [&] {
      return run(step_, centroids, options_.tolerance, options_.stop_rule);
    };
    best_sse_ = settle();
    for (int round = 0; round < options_.max_iterations && goes_on(); ++round) {
      const bool has_moved = HartiganMoves<T>::make(problem_, rows_, centroids);
      const double before = std::exchange(best_sse_, settle());
      report();
      if (!has_moved || before - best_sse_ <= options_.tolerance * best_sse_) break;
    }
  }

  [[gnu::cold]] void report() {
    ++progress_.iterations;
    if (!options_.on_progress) return;
    const double sse = best_sse_;
    is_cancelled_ =
        !options_.on_progress({progress_.restart, progress_.iterations, [sse] { return sse; }});
  }

  Problem<T>& problem_;
  KeptRows<T>& rows_;
  KeptStep<T>& step_;
  StepLender<T> lend_;
  const KMeansOptions& options_;
  KMeansOptions run_options_;
  RunState progress_;
  Random random_;
  Matrix<T> best_;
  double best_sse_ = 0;
  bool is_cancelled_ = false;
};

/// Replaces the fit of a restart by a better one, if it finds any. `step` is bound to `problem`.
template <Scalar T, class Backend>
[[gnu::cold]] void refine(const Backend& backend, Problem<T>& problem, Step<T> auto& step,
                          const KMeansOptions& options, int restart, Clustering<T>& fit) {
  if (fit.stop == Stop::cancelled || fit.sse == 0) return;
  const Dataset<T>& data = problem.data();
  KeptRows<T> rows(data, problem.clusters() + deepest_breath(data.rows(), problem.clusters()));
  const auto assign = assignment_of<T>(step);
  const auto lend = lender_of<T>(backend);
  KeptStep<T> kept = {assign, Partition<T>(data.rows())};
  Refinement<T> refinement(problem, rows, kept, lend, options, {restart, fit.iterations});
  Matrix<T> centroids;
  copy_rows(fit.centroids, problem.clusters(), centroids);
  refinement.improve(centroids);

  fit.distance_count += rows.distance_count();
  const double sse = sum_of_squares(data, rows.labels(), centroids);
  if (sse <= fit.sse) {  // only rounding can make it worse
    fit.sse = sse;
    fit.centroids = std::move(centroids);
    std::move(rows).describe(fit);
  }
  fit.iterations = refinement.iterations();
  if (refinement.is_cancelled()) fit.stop = Stop::cancelled;
}

}  // namespace covey::detail
