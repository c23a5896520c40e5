#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "covey/backend/cpu.hpp"
#include "covey/core/points.hpp"
#include "covey/kmeans/checked_points.hpp"
#include "covey/kmeans/label_distances.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/kmeans/queries/in_place.hpp"
#include "covey/kmeans/queries/labelling.hpp"
#include "covey/kmeans/queries/neighbor_search.hpp"

namespace covey {
namespace detail {

/// An uninitialised result, for which faulting in small pages could cost more than filling it.
template <class Value>
Matrix<Value> fresh_matrix(Index rows, Index cols) {
  Matrix<Value> matrix(rows, cols);
  prefer_huge_pages(matrix.data(), matrix.size() * sizeof(Value));
  return matrix;
}

}  // namespace detail

/// For each query, its nearest centroids, nearest first, and the lowest first among equals.
struct Neighbors {
  Matrix<Label> labels;
  Matrix<double> distances;  ///< in the metric, and not squared
};

/// Centroids prepared once for many queries. The answers are exact, as a fit's labels are.
///
/// It owns a copy of the centroids, which copies of it share. Many threads may query it at once.
template <Scalar T>
class Codebook {
 public:
  /// `threads` is the most that a query uses; 0 for OpenMP's default.
  explicit Codebook(Points<T> centroids, int threads = 0, Cpu cpu = {})
      : Codebook(centroids, Metric::euclidean(), threads, cpu) {}

  /// Measures by a metric that `KMeans` has. Under cosine it keeps the centroids' directions.
  Codebook(Points<T> centroids, Metric metric, int threads = 0, Cpu cpu = {})
      : metric_(metric), threads_(threads) {
    const detail::DefaultArithmetic arithmetic;
    detail::check_centroid_metric(metric);
    detail::GivenCentroids<T> given("centroids", centroids, metric, cpu.kernels());
    index_ = std::make_shared<const Prepared>(std::move(given.values), cpu.kernels(), threads);
  }

  [[nodiscard]] Metric metric() const { return metric_; }
  [[nodiscard]] const Matrix<T>& centroids() const { return index_->centroids(); }

  /// The nearest centroid of each point.
  [[nodiscard]] Labels nearest(const Source<T>& points) const {
    const detail::DefaultArithmetic arithmetic;
    if (points.rows() == 0) return {};
    if (const Points<T>* given = points.in_place(); given != nullptr && given->data() != nullptr) {
      if (std::optional<Labels> labels = nearest_in_one_pass(*given)) return std::move(*labels);
    }
    return nearest_on(points, threads_);
  }

  /// The `count` nearest centroids of each point.
  [[nodiscard]] Neighbors nearest(const Source<T>& points, Index count) const {
    const detail::DefaultArithmetic arithmetic;
    detail::require(count >= 1 && count <= centroids().rows(), "count is ", count,
                    "; it must be from 1 to the number of centroids, ", centroids().rows());
    if (points.rows() == 0) return {Matrix<Label>(0, count), Matrix<double>(0, count)};
    const Dataset<T> data = checked(points, threads_);
    Neighbors found = {detail::fresh_matrix<Label>(data.rows(), count),
                       detail::fresh_matrix<double>(data.rows(), count)};
    const detail::NeighborRows rows = {found.labels.data(), found.distances.data(), count};
    detail::NeighborSearch<T>(*index_for(data), data, rows).run();
    const auto convert = [&](detail::Range range, int) {
      to_metric(rows.distances + range.first, range.size());
    };
    detail::parallel_blocks(found.distances.size(), 4096, data.threads(), convert);
    return found;
  }

  /// The distance from each point to each centroid. Nothing can be screened here, so this is much
  /// slower than `nearest`.
  [[nodiscard]] Matrix<double> distances(const Source<T>& points) const {
    const detail::DefaultArithmetic arithmetic;
    if (points.rows() == 0) return Matrix<double>(0, centroids().rows());
    const Dataset<T> data = checked(points, threads_);
    Matrix<double> found = detail::fresh_matrix<double>(data.rows(), centroids().rows());
    const detail::DistanceTable<T>& table = index_->table();
    detail::PerWorker<detail::Buffer<double>> scratch(data.threads());
    const auto measure = [&](detail::Range range, int worker) {
      table.measure(data, range, scratch[worker], &found(range.first, 0));
      to_metric(&found(range.first, 0), range.size() * found.cols());
    };
    detail::parallel_blocks(data.rows(), table.block_rows(), data.threads(), measure);
    return found;
  }

 private:
  using Prepared = detail::CentroidIndex<T>;

  /// With few centroids, a second pass over memory or a copy would cost as much as the labelling.
  /// Gives none if they are many, or if a row is bad: threads meet those in no fixed order, so the
  /// check of all rows is left to name the first.
  [[nodiscard]] std::optional<Labels> nearest_in_one_pass(Points<T> points) const {
    const int threads = detail::assignment_threads(threads_, points, centroids().rows());
    if (detail::suits_in_place(*index_, points, metric_)) {
      return detail::label_in_place(*index_, points, metric_, threads);
    }
    // A piece stays in a core's cache from its check to its labels.
    const Index piece = std::clamp<Index>((Index{1} << 16U) / centroids().cols(), 256, 8192);
    if (points.rows() < 8 * piece || centroids().rows() >= 512 || metric_ == Metric::manhattan()) {
      return std::nullopt;
    }
    Labels labels(points.rows());
    try {
      detail::parallel_blocks(points.rows(), piece, threads, [&](detail::Range range, int) {
        const Labels found = nearest_on(points.middle_rows(range.first, range.size()), 1);
        std::copy(found.begin(), found.end(), &labels[range.first]);
      });
    } catch (const std::invalid_argument&) {
      return std::nullopt;
    }
    return labels;
  }

  /// Turns values of `Dataset::distance` into the metric's distances.
  void to_metric(double* values, Index count) const {
    if (metric_ == Metric::euclidean()) {
      return simd::table_kernels_for<T>(index_->kernels()).take_roots(values, count);
    }
    for (Index i = 0; i < count; ++i) values[i] = detail::in_metric(metric_, values[i]);
  }

  [[nodiscard]] Labels nearest_on(const Source<T>& points, int most_threads) const {
    const Dataset<T> data = checked(points, most_threads);
    return detail::label_queries(*index_for(data), data);
  }

  [[nodiscard]] Dataset<T> checked(const Source<T>& points, int most_threads) const {
    detail::check_columns("points", points.cols(), centroids().cols());
    const int threads = detail::assignment_threads(most_threads, points, centroids().rows());
    return detail::measured_by<T>(metric_, "points", points, {}, index_->kernels(), threads);
  }

  /// Points far larger than any centroid would overflow the prepared screens, and get their own.
  [[nodiscard]] std::shared_ptr<const Prepared> index_for(const Dataset<T>& data) const {
    const double reach = data.magnitudes().largest;
    if (index_->frame().covers(reach)) return index_;
    return std::make_shared<const Prepared>(centroids(), index_->kernels(), threads_, reach);
  }

  std::shared_ptr<const Prepared> index_;
  Metric metric_;
  int threads_;
};

}  // namespace covey
