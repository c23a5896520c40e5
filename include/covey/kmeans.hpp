#pragma once

#include <span>
#include <utility>

#include "covey/backend/concept.hpp"
#include "covey/backend/cpu.hpp"
#include "covey/data/weight_line.hpp"
#include "covey/kmeans/checked_points.hpp"
#include "covey/kmeans/clustering.hpp"
#include "covey/kmeans/codebook.hpp"
#include "covey/kmeans/driver.hpp"
#include "covey/kmeans/options.hpp"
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
  }

  /// Seeds the centroids and iterates. `weights` is empty, or has one for each row; a weight of 2
  /// acts as the row twice, and a row of weight 0 is only labelled.
  [[nodiscard]] Clustering<T> fit(const Source<T>& points, std::span<const T> weights = {}) const {
    const detail::DefaultArithmetic arithmetic;
    return train_and_label(checked(points, weights), 0,
                           [&](const Dataset<T>& data) { return best_run(data); });
  }

  /// Iterates from `start`, which has one row for each cluster.
  [[nodiscard]] Clustering<T> fit_from(Points<T> start, const Source<T>& points,
                                       std::span<const T> weights = {}) const {
    const detail::DefaultArithmetic arithmetic;
    const Dataset<T> data = checked(points, weights);
    detail::check_start_shape(start, options_.clusters, data.cols());
    const detail::GivenCentroids<T> given("start", start, options_.metric, data.kernels());
    data.require_summable("start", given.values, given.reach);
    return train_and_label(data, given.reach, [&](const Dataset<T>& rows) {
      return run_from(given.values, given.reach, rows, options_);
    });
  }

  [[nodiscard]] const KMeansOptions& options() const { return options_; }

 private:
  using Traits = BackendTraits<Backend>;

  static Index passes(const KMeansOptions& options) {
    return (Index{1} + options.max_iterations) * options.restarts;
  }

  [[nodiscard]] Dataset<T> checked(const Source<T>& points, std::span<const T> weights) const {
    return detail::checked_points(backend_, points, weights, options_.clusters, options_.threads,
                                  options_.metric);
  }

  /// Calls `train` on all rows, or on a sample and then labels all. `reach` is as for `Problem`.
  Clustering<T> train_and_label(const Dataset<T>& data, double reach,
                                detail::FunctionRef<Clustering<T>(const Dataset<T>&)> train) const {
    if (options_.sample_size == 0 || options_.sample_size >= data.rows()) return train(data);
    const detail::Random random(options_.seed, options_.restarts);  // a stream that no run has
    Matrix<T> sample;
    data.gather(detail::WeightLine(data).sample(options_.sample_size, random), sample);
    Clustering<T> trained = train(detail::dataset_for<T>(backend_, sample, {}, options_.clusters,
                                                         options_.threads, options_.metric));

    const KMeansOptions labelling = {.clusters = options_.clusters,
                                     .max_iterations = 0,
                                     .algorithm = detail::for_one_pass(data.cols()),
                                     .threads = options_.threads,
                                     .metric = options_.metric};
    Clustering<T> fit = run_from(std::move(trained.centroids), reach, data, labelling);
    fit.iterations = trained.iterations;
    fit.stop = trained.stop;
    fit.distance_count += trained.distance_count;
    fit.sample_size = options_.sample_size;
    return fit;
  }

  [[nodiscard]] Clustering<T> best_run(const Dataset<T>& data) const {
    Problem<T> problem(data, options_.clusters, options_.algorithm, 0, passes(options_));
    auto step = backend_.bind(problem);
    const int runs = options_.seeding == Seeding::first_rows ? 1 : options_.restarts;

    Clustering<T> best;
    detail::keep_best_run<T>(0, runs, best, [&](int restart) {
      const detail::Random random(options_.seed, restart);
      return run(data, step, seed(problem, options_.seeding, random), options_, restart);
    });
    return best;
  }

  [[nodiscard]] Clustering<T> run_from(Matrix<T> start, double reach, const Dataset<T>& data,
                                       const KMeansOptions& options) const {
    Problem<T> problem(data, options.clusters, options.algorithm, reach, passes(options));
    auto step = backend_.bind(problem);
    return run(data, step, std::move(start), options, 0);
  }

  static Clustering<T> run(const Dataset<T>& data, Step<T> auto& step, Matrix<T> start,
                           const KMeansOptions& options, int restart) {
    const auto assign = [&](const Matrix<T>& centroids, Partition<T>& partition) {
      return step.assign(centroids, partition);
    };
    return detail::run_kmeans<T>(data, assign, std::move(start), options, restart);
  }

  KMeansOptions options_;
  Backend backend_;
};

}  // namespace covey
