#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

/// Every state of one slow run of plain Lloyd, and what each stop rule measures along it.
class Trajectory {
 public:
  Matrix<double> points = make_points<double>(Layout::uniform, 1500, 2);
  std::vector<double> weights = make_weights<double>(Weighting::whole, 1500);
  Matrix<double> start = points.topRows(12);
  std::vector<Clustering<double>> after = {reference_lloyd<double>(start, points, weights, 0)};

  Trajectory() {
    while (after.back().stop != Stop::converged) {
      after.push_back(reference_lloyd<double>(after.back().centroids, points, weights, 1));
      after.back().iterations = static_cast<int>(after.size()) - 1;
    }
  }

  [[nodiscard]] double change(StopRule rule, int iteration) const {
    const Clustering<double>& before = after[iteration - 1];
    const Clustering<double>& now = after[iteration];
    if (rule == StopRule::gain) return (before.sse - sse_at_means(iteration)) / now.sse;
    if (rule == StopRule::centroid_change) {
      return (now.centroids.array() / before.centroids.array() - 1).abs().maxCoeff();
    }
    return iteration == 1 ? HUGE_VAL : std::abs(loss(iteration) / loss(iteration - 1) - 1);
  }

  /// The state in which a fit must end.
  [[nodiscard]] Clustering<double> stopped_at(int iteration, Stop stop) const {
    Clustering<double> fit = after.at(iteration);
    fit.stop = stop;
    return fit;
  }

 private:
  /// The distance from a row to the mean that an iteration took of its cluster.
  [[nodiscard]] double distance_to_mean(int iteration, Index row) const {
    const Label label = after[iteration - 1].labels[row];
    return (points.row(row) - after[iteration].centroids.row(label)).norm();
  }

  [[nodiscard]] double sse_at_means(int iteration) const {
    double sse = 0;
    for (Index row = 0; row < points.rows(); ++row) {
      sse += weights[row] * std::pow(distance_to_mean(iteration, row), 2);
    }
    return sse;
  }

  [[nodiscard]] double loss(int iteration) const {
    const Labels& labels = after[iteration - 1].labels;
    std::vector<double> totals(start.rows());
    for (Index row = 0; row < points.rows(); ++row) totals[labels[row]] += weights[row];
    double loss = 0;
    for (Index row = 0; row < points.rows(); ++row) {
      loss += weights[row] * distance_to_mean(iteration, row) / totals[labels[row]];
    }
    return loss;
  }
};

TEST_CASE("Each stop rule ends the fit at the first iteration that meets it") {
  const Trajectory run;
  for (const StopRule rule : {StopRule::gain, StopRule::centroid_change, StopRule::loss_quality}) {
    for (const int target : {2, 5, 9}) {
      // Just either side of one iteration's change, which pins the formula down.
      for (const double factor : {1 - 1e-6, 1 + 1e-6}) {
        const double tolerance = factor * run.change(rule, target);
        int last = 1;
        while (last + 1 < std::ssize(run.after) && run.change(rule, last) > tolerance) ++last;
        REQUIRE(run.after[last].stop != Stop::converged);
        for (const Algorithm algorithm : all_algorithms) {
          CAPTURE(rule, target, factor, name(algorithm));
          require_same_fit(
              cpu_subject(algorithm).fit_from({.tolerance = tolerance, .stop_rule = rule},
                                              run.start, run.points, run.weights),
              run.stopped_at(last, Stop::tolerance));
        }
      }
    }
    require_same_fit(cpu_subject().fit_from({.tolerance = 0, .stop_rule = rule}, run.start,
                                            run.points, run.weights),
                     run.after.back());
  }
}

TEST_CASE("Running out of iterations is a result, not an error") {
  const Trajectory run;
  for (const int limit : {0, 1, 4}) {
    require_same_fit(
        cpu_subject().fit_from({.max_iterations = limit}, run.start, run.points, run.weights),
        run.stopped_at(limit, Stop::iteration_limit));
  }
}

TEST_CASE("on_progress sees each iteration's SSE, and cancelling returns that iteration") {
  const Trajectory run;
  int calls = 0;
  const auto watch = [&](const Progress& progress) {
    CHECK(progress.restart == 0);
    CHECK(progress.iteration == ++calls);
    CHECK(progress.sse() == run.after.at(calls).sse);
    return calls < 5;
  };
  require_same_fit(
      cpu_subject().fit_from({.on_progress = watch}, run.start, run.points, run.weights),
      run.stopped_at(5, Stop::cancelled));
}

TEST_CASE("Cancelling a later restart keeps the best run so far, and starts no other") {
  const auto points = make_points<float>(Layout::uniform, 2000, 3);
  auto expected = cpu_subject().fit({.clusters = 20, .restarts = 2}, points);
  expected.stop = Stop::cancelled;
  int last_restart = 0;
  const auto watch = [&](const Progress& progress) {
    last_restart = progress.restart;
    return progress.restart < 2;
  };
  require_same_fit(cpu_subject().fit({.clusters = 20, .restarts = 9, .on_progress = watch}, points),
                   expected);
  CHECK(last_restart == 2);
}

TEST_CASE("on_progress runs on the fitting thread, and its exception reaches the caller") {
  const auto points = make_points<float>(Layout::uniform, 20000, 9);
  const auto caller = std::this_thread::get_id();
  const auto fail = [&](const Progress& progress) {
    CHECK(std::this_thread::get_id() == caller);
    if (progress.iteration == 3) throw std::runtime_error("from the callback");
    return true;
  };
  for (const Algorithm algorithm : all_algorithms) {
    CHECK_THROWS_WITH(
        cpu_subject(algorithm).fit({.clusters = 20, .threads = 3, .on_progress = fail}, points),
        "from the callback");
  }
}

}  // namespace
}  // namespace covey::test
