#pragma once

#include <concepts>
#include <span>
#include <utility>

#include "covey/backend/concept.hpp"
#include "covey/backend/cpu.hpp"
#include "covey/data/weight_line.hpp"
#include "covey/kmeans/checked_points.hpp"
#include "covey/kmeans/clustering.hpp"
#include "covey/kmeans/codebook.hpp"
#include "covey/kmeans/driver.hpp"
#include "covey/kmeans/limits/limited_step.hpp"
#include "covey/kmeans/medians/seed_screen.hpp"
#include "covey/kmeans/medians/step.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/kmeans/refine/refine.hpp"
#include "covey/kmeans/seeding/seed.hpp"

namespace covey {

/// Exact batch k-means. One input and seed give the same bits with every algorithm, thread count,
/// instruction set and back end.
///
/// Many threads may fit with one object at once. Bad options or data throw
/// `std::invalid_argument`.
template <Scalar T, BackendFor<T> Backend = Cpu>
class KMeans {
 public:
  explicit KMeans(KMeansOptions options, Backend backend = {})
      : options_(std::move(options)), backend_(std::move(backend)) {
    detail::check(options_);
    detail::require(Traits::supports(options_.algorithm), "algorithm is ", name(options_.algorithm),
                    ", which the ", Traits::name, " back end does not have");
    detail::require(has_medians || options_.metric != Metric::manhattan(),
                    "metric is manhattan, which the ", Traits::name, " back end does not have");
    detail::require(!Traits::on_device || !detail::has_size_limits(options_),
                    "min_size or max_size is set, which the ", Traits::name,
                    " back end does not have");
  }

  /// Seeds the centroids and iterates. `weights` is empty, or has one for each row; a weight of 2
  /// acts as the row twice, and a row of weight 0 is only labelled.
  [[nodiscard]] Clustering<T> fit(const Source<T>& points, std::span<const T> weights = {}) const {
    const detail::DefaultArithmetic arithmetic;
    return train_and_label(checked(points, weights), {});
  }

  /// Iterates from `start`, which has one row for each cluster.
  [[nodiscard]] Clustering<T> fit_from(Points<T> start, const Source<T>& points,
                                       std::span<const T> weights = {}) const {
    const detail::DefaultArithmetic arithmetic;
    const Dataset<T> data = checked(points, weights);
    detail::check_start_shape(start, options_.clusters, data.cols());
    Start given("start", start, options_.metric, data.kernels());
    data.require_summable("start", given.values, given.reach);
    return train_and_label(data, std::move(given));
  }

  [[nodiscard]] const KMeansOptions& options() const { return options_; }

 private:
  using Traits = BackendTraits<Backend>;
  using Start = detail::GivenCentroids<T>;

  static constexpr bool has_medians = std::same_as<Backend, Cpu>;

  static Index passes(const KMeansOptions& options) {
    return (Index{1} + options.max_iterations) * options.restarts;
  }

  [[nodiscard]] Dataset<T> checked(const Source<T>& points, std::span<const T> weights) const {
    return detail::checked_points(backend_, points, weights, options_.clusters, options_.threads,
                                  options_.metric);
  }

  /// Trains on all rows, or on a sample and then labels all.
  [[nodiscard]] Clustering<T> train_and_label(const Dataset<T>& data, Start start) const {
    if (options_.sample_size == 0 || options_.sample_size >= data.rows()) {
      return train(data, start, options_);
    }
    const detail::Random random(options_.seed, options_.restarts);  // a stream that no run has
    Matrix<T> sample;
    data.gather(detail::WeightLine(data).sample(options_.sample_size, random), sample);
    const Dataset<T> drawn = detail::dataset_for<T>(backend_, sample, {}, options_.clusters,
                                                    options_.threads, options_.metric);
    Clustering<T> trained = train(drawn, start, options_);

    const KMeansOptions labelling = {
        .clusters = options_.clusters, .max_iterations = 0, .metric = options_.metric};
    start.values = std::move(trained.centroids);
    Clustering<T> fit = train(data, start, labelling);
    fit.iterations = trained.iterations;
    fit.stop = trained.stop;
    fit.distance_count += trained.distance_count;
    fit.sample_size = options_.sample_size;
    return fit;
  }

  /// Chooses the step, and makes the runs with it.
  [[nodiscard]] Clustering<T> train(const Dataset<T>& data, const Start& start,
                                    const KMeansOptions& options) const {
    Problem<T> problem(data, options.clusters, options.algorithm, start.reach, passes(options));
    if (detail::has_size_limits(options)) {
      detail::LimitedStep<T> step(problem, options);
      return best_run(problem, detail::assignment_of<T>(step), start, options);
    }
    if constexpr (has_medians) {
      if (options.metric == Metric::manhattan()) {
        detail::ManhattanStep<T> step(problem);
        return best_run(problem, detail::assignment_of<T>(step), start, options,
                        detail::manhattan_seed_screen<T>);
      }
    }
    auto step = backend_.bind(problem);
    Clustering<T> fit = best_run(problem, detail::assignment_of<T>(step), start, options);
    const int last_run = detail::run_count(options, start.is_given()) - 1;
    if (options.refine) detail::refine(backend_, problem, step, options, last_run, fit);
    return fit;
  }

  static Clustering<T> best_run(Problem<T>& problem, detail::StepRef<T> step, const Start& start,
                                const KMeansOptions& options,
                                detail::ScreenMaker<T> screen_for = detail::seed_screen_for<T>) {
    const auto run = [&](int restart) {
      const detail::Random random(options.seed, restart);
      Matrix<T> first =
          start.is_given() ? start.values : seed(problem, options.seeding, random, screen_for);
      return detail::run_kmeans(problem.data(), step, std::move(first), options, restart);
    };
    Clustering<T> best;
    detail::keep_best_run<T>(0, detail::run_count(options, start.is_given()), best, run);
    return best;
  }

  KMeansOptions options_;
  Backend backend_;
};

}  // namespace covey
