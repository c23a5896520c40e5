#pragma once

#include <optional>
#include <span>
#include <utility>

#include "covey/backend/concept.hpp"
#include "covey/backend/cpu.hpp"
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
  [[nodiscard]] Clustering<T> fit(Points<T> points, std::span<const T> weights = {}) const {
    const Dataset<T> data = checked(points, weights);
    Problem<T> problem(data, options_.clusters, options_.algorithm, 0, passes());
    auto step = backend_.bind(problem);
    const int runs = options_.seeding == Seeding::first_rows ? 1 : options_.restarts;

    Clustering<T> best;
    for (int restart = 0; restart < runs; ++restart) {
      const detail::Random random(options_.seed, restart);
      Clustering<T> fit = run(data, step, seed(problem, options_.seeding, random), restart);
      const bool cancelled = fit.stop == Stop::cancelled;
      if (restart == 0 || fit.sse < best.sse) best = std::move(fit);
      if (cancelled) {
        best.stop = Stop::cancelled;
        break;
      }
    }
    return best;
  }

  /// Iterates from `start`, which has one row for each cluster.
  [[nodiscard]] Clustering<T> fit_from(Points<T> start, Points<T> points,
                                       std::span<const T> weights = {}) const {
    const Dataset<T> data = checked(points, weights);
    detail::require(start.rows() == options_.clusters, "start has ", start.rows(),
                    " rows, but clusters is ", options_.clusters);
    detail::require(start.cols() == data.cols(), "start has ", start.cols(),
                    " columns, but points has ", data.cols());
    const Dataset<T> centroids("start", start, {}, data.kernels(), 1);
    const double reach = centroids.magnitudes().largest;
    data.require_summable("start", start, reach);

    Problem<T> problem(data, options_.clusters, options_.algorithm, reach, passes());
    auto step = backend_.bind(problem);
    return run(data, step, to_matrix(centroids.points()), 0);
  }

  [[nodiscard]] const KMeansOptions& options() const { return options_; }

 private:
  using Traits = BackendTraits<Backend>;

  [[nodiscard]] Index passes() const {
    return (Index{1} + options_.max_iterations) * options_.restarts;
  }

  [[nodiscard]] Dataset<T> checked(Points<T> points, std::span<const T> weights) const {
    const int threads = detail::assignment_threads(options_.threads, points, options_.clusters);
    Dataset<T> data("points", points, weights, Traits::kernels(backend_), threads);
    detail::require(options_.clusters <= data.rows(), "clusters is ", options_.clusters,
                    "; it must be from 1 to the number of rows, ", data.rows());
    data.require_resolvable();
    return data;
  }

  Clustering<T> run(const Dataset<T>& data, Step<T> auto& step, Matrix<T> start,
                    int restart) const {
    const auto assign = [&](const Matrix<T>& centroids, Partition<T>& partition) {
      return step.assign(centroids, partition);
    };
    return detail::run_kmeans<T>(data, assign, std::move(start), options_, restart);
  }

  KMeansOptions options_;
  Backend backend_;
};

}  // namespace covey
