#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/cpu.hpp"
#include "covey/data/source.hpp"
#include "covey/kmeans/clustering.hpp"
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
  [[nodiscard]] Clustering<T> fit(Points<T> points, std::span<const T> weights = {}) const {
    const Dataset<T> data = checked(points, weights);
    Clustering<T> fit = train(data);
    std::vector<double> in_use(options_.clusters);
    auto [labels, report] = detail::assign_and_refill(data, backend_, 0, fit.centroids, in_use);
    fit.labels = std::move(labels);
    fit.sizes.resize(options_.clusters);
    for (const Label label : fit.labels) ++fit.sizes[label];
    fit.sse = detail::sum_of_squares(data, fit.labels, fit.centroids);
    fit.algorithm = report.algorithm;
    fit.distance_count += report.distance_count;
    return fit;
  }

  /// The training of `fit` alone, for when labels would cost more than it and are not needed. A
  /// centroid that no row is nearest to goes unnoticed.
  [[nodiscard]] Matrix<T> fit_centroids(Points<T> points, std::span<const T> weights = {}) const {
    return train(checked(points, weights)).centroids;
  }

  /// Takes the rows as the next batch of a stream, whose state this object holds. A batch may have
  /// any size. Until `clusters` distinct rows have come, some centroids repeat others.
  void partial_fit(Points<T> points, std::span<const T> weights = {}) {
    if (points.rows() == 0 && weights.empty()) return;
    if (stream_) {
      detail::require(points.cols() == centroids().cols(), "points has ", points.cols(),
                      " columns, but the centroids have ", centroids().cols());
    }
    const Dataset<T> batch = dataset(points, weights);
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
  [[nodiscard]] Dataset<T> dataset(Points<T> points, std::span<const T> weights = {}) const {
    const int threads = detail::assignment_threads(options_.threads, points, options_.clusters);
    return {"points", points, weights, BackendTraits<Backend>::kernels(backend_), threads};
  }

  [[nodiscard]] Dataset<T> checked(Points<T> points, std::span<const T> weights) const {
    Dataset<T> data = dataset(points, weights);
    detail::require(options_.clusters <= data.rows(), "clusters is ", options_.clusters,
                    "; it must be from 1 to the number of rows, ", data.rows());
    return data;
  }

  /// Fills the matrix with the next rows drawn.
  static void draw(const Dataset<T>& data, detail::RowDraws& draws, Matrix<T>& batch) {
    std::vector<Index> rows(batch.rows());
    draws.draw(rows);
    const int threads = detail::thread_count(data.threads(), static_cast<double>(batch.size()));
    detail::parallel_blocks(batch.rows(), 128, threads, [&](detail::Range range, int) {
      Source<T>(data.points())
          .gather(std::span(rows).subspan(range.first, range.size()), &batch(range.first, 0));
    });
  }

  detail::RunningMeans<T> start(const Dataset<T>& data, detail::RowDraws& draws) const {
    Matrix<T> rows(options_.clusters, data.cols());
    draw(data, draws, rows);
    return {rows, data.magnitudes().largest, options_.averaging, data.kernels()};
  }

  /// A result without labels.
  [[nodiscard]] Clustering<T> train(const Dataset<T>& data) const {
    detail::RowDraws draws(data, detail::Random(options_.seed));
    const detail::BatchPlan plan(options_, draws.pass());
    detail::RunningMeans<T> means = start(data, draws);
    Matrix<T> batch(plan.size, data.cols());

    Clustering<T> fit;
    fit.stop = Stop::iteration_limit;
    while (fit.iterations < plan.count && fit.stop != Stop::cancelled) {
      ++fit.iterations;
      draw(data, draws, batch);
      // A revived centroid needs batches to settle in.
      const bool may_revive = 5 * Index{fit.iterations} <= 3 * plan.count;
      fit.distance_count += means.take(dataset(batch), backend_, may_revive);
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
