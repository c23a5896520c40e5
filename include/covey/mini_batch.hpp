#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/cpu.hpp"
#include "covey/kmeans/checked_points.hpp"
#include "covey/kmeans/clustering.hpp"
#include "covey/kmeans/driver.hpp"
#include "covey/mini_batch/assignment.hpp"
#include "covey/mini_batch/options.hpp"
#include "covey/mini_batch/row_draws.hpp"
#include "covey/mini_batch/running_means.hpp"

namespace covey {

/// Mini-batch k-means (after Sculley, 2010). It starts from random rows, and moves the centroids
/// after each small batch. A centroid that is worth less where it is than in splitting another
/// cluster is revived there.
///
/// One input and seed give the same bits with every thread count, instruction set and back end.
/// Many threads may call the const members at once. Bad options or data throw
/// `std::invalid_argument`.
template <Scalar T, BackendFor<T> Backend = Cpu>
class MiniBatchKMeans {
 public:
  explicit MiniBatchKMeans(MiniBatchOptions options, Backend backend = {})
      : options_(std::move(options)), backend_(std::move(backend)) {
    detail::check(options_);
  }

  /// Trains on batches drawn from the rows, and labels all of them. Every cluster is in use if
  /// there are that many distinct rows. `iterations` counts the batches.
  ///
  /// `weights` is empty, or has one for each row. Whole weights give the bits of repeated rows.
  [[nodiscard]] Clustering<T> fit(const Source<T>& points, std::span<const T> weights = {}) const {
    const detail::DefaultArithmetic arithmetic;
    const Dataset<T> data = checked(points, weights);
    Clustering<T> fit = train(data);
    std::vector<double> in_use(options_.clusters);
    auto [labels, report] = detail::assign_and_refill(data, backend_, 0, fit.centroids, in_use);
    fit.labels = std::move(labels);
    fit.sizes = detail::count_labels(fit.labels, options_.clusters, data.threads());
    fit.sse = detail::sum_of_squares(data, fit.labels, fit.centroids);
    fit.algorithm = report.algorithm;
    fit.distance_count += report.distance_count;
    return fit;
  }

  /// The training of `fit` alone, for when labels would cost more than it and are not needed. A
  /// centroid that no row is nearest to goes unnoticed.
  [[nodiscard]] Matrix<T> fit_centroids(const Source<T>& points,
                                        std::span<const T> weights = {}) const {
    const detail::DefaultArithmetic arithmetic;
    return train(checked(points, weights)).centroids;
  }

  /// Takes the rows as the next batch of a stream, whose state this object holds. A batch may have
  /// any size. Until `clusters` distinct rows have come, some centroids repeat others.
  void partial_fit(const Source<T>& points, std::span<const T> weights = {}) {
    const detail::DefaultArithmetic arithmetic;
    if (points.rows() == 0 && weights.empty()) return;
    if (stream_) detail::check_columns("points", points.cols(), centroids().cols());
    Dataset<T> batch = as_batch(points, weights, options_.metric);
    batch.require_resolvable();
    batch.hold_points();
    if (!stream_) {
      detail::RowDraws draws(batch, detail::Random(options_.seed));
      stream_ = start(batch, draws);
    }
    stream_->take(batch, backend_, true);
  }

  /// The stream's centroids.
  [[nodiscard]] const Matrix<T>& centroids() const {
    detail::require(stream_.has_value(), "there are no centroids before the first batch");
    return stream_->centroids();
  }

  [[nodiscard]] const MiniBatchOptions& options() const { return options_; }

 private:
  [[nodiscard]] Dataset<T> as_batch(const Source<T>& points, std::span<const T> weights,
                                    Metric metric) const {
    return detail::dataset_for(backend_, points, weights, options_.clusters, options_.threads,
                               metric);
  }

  [[nodiscard]] Dataset<T> checked(const Source<T>& points, std::span<const T> weights) const {
    return detail::checked_points(backend_, points, weights, options_.clusters, options_.threads,
                                  options_.metric);
  }

  detail::RunningMeans<T> start(const Dataset<T>& data, detail::RowDraws& draws) const {
    Matrix<T> rows;
    data.gather(draws.next(options_.clusters), rows);
    return {rows, data, options_.averaging};
  }

  /// A result without labels.
  [[nodiscard]] Clustering<T> train(const Dataset<T>& data) const {
    detail::RowDraws draws(data, detail::Random(options_.seed));
    const detail::BatchPlan plan(options_, draws.pass());
    detail::RunningMeans<T> means = start(data, draws);
    Matrix<T> batch;

    Clustering<T> fit;
    fit.stop = Stop::iteration_limit;
    fit.metric = options_.metric;
    while (fit.iterations < plan.count && fit.stop != Stop::cancelled) {
      ++fit.iterations;
      data.gather(draws.next(plan.size), batch);
      // A revived centroid needs batches to settle in.
      const bool may_revive = 4 * Index{fit.iterations} <= 3 * plan.count;
      // Under cosine, the rows that `data` gives are directions already.
      fit.distance_count +=
          means.take(as_batch(batch, {}, Metric::euclidean()), backend_, may_revive);
      if (options_.on_progress && !options_.on_progress(fit.iterations, plan.count)) {
        fit.stop = Stop::cancelled;
      }
    }
    fit.centroids = means.centroids();
    return fit;
  }

  MiniBatchOptions options_;
  Backend backend_;
  std::optional<detail::RunningMeans<T>> stream_;
};

}  // namespace covey
