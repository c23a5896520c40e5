#pragma once

#include <cmath>
#include <span>

#include "covey/core/exact_sum.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// What a `Dataset::distance` of 1 adds to `Clustering::sse`.
constexpr double cost_unit(Metric metric) { return metric == Metric::cosine() ? 0.5 : 1; }

/// The metric's distance between two rows, from their `Dataset::distance`.
inline double in_metric(Metric metric, double distance) {
  return metric == Metric::euclidean() ? std::sqrt(distance) : cost_unit(metric) * distance;
}

/// Calls `visit(range, distances, worker)`, in parallel, with the `Dataset::distance` from blocks
/// of rows to their centroids. It may overwrite them.
template <Scalar T>
void visit_label_distances(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids,
                           FunctionRef<void(Range, double*, int)> visit) {
  const RowReader<T>* reader = data.source().reader();
  const auto in_turn = [&](Range range, double* distances) { visit(range, distances, 0); };
  const bool may_ask = reader != nullptr && data.metric() != Metric::manhattan();
  if (may_ask && reader->visit_label_distances(labels, centroids, in_turn)) return;

  constexpr Index block_rows = 512;
  parallel_blocks(data.rows(), block_rows, data.threads(), [&](Range range, int worker) {
    double distances[block_rows];
    data.visit(range, [&](Index first, simd::Rows<T> piece) {
      data.row_kernels().label_distances(piece, &labels[range.first + first], centroids.data(),
                                         &distances[first]);
    });
    visit(range, distances, worker);
  });
}

/// The exact sum over all rows of `term(row, Dataset::distance to its centroid)`.
template <Scalar T, class Term>
ExactSum sum_over_rows(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids,
                       const Term& term) {
  PerWorker<ExactSum> sums(data.threads());
  visit_label_distances(data, labels, centroids, [&](Range range, double* distances, int worker) {
    for (Index i = 0; i < range.size(); ++i) distances[i] = term(range.first + i, distances[i]);
    sums[worker].add(std::span(distances, range.size()));
  });
  for (int worker = 1; worker < data.threads(); ++worker) sums[0].add(sums[worker]);
  return sums[0];
}

/// `Clustering::sse`, before it is rounded.
template <Scalar T>
ExactSum exact_squares(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids) {
  const double unit = cost_unit(data.metric());
  return sum_over_rows(data, labels, centroids, [&](Index row, double distance) {
    return data.weight(row) * distance * unit;
  });
}

template <Scalar T>
double sum_of_squares(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids) {
  return exact_squares(data, labels, centroids).value();
}

/// The sum of each cluster's mean distance to its centroid. `weights` are the clusters'.
template <Scalar T>
ExactSum exact_loss(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids,
                    std::span<const double> weights) {
  return sum_over_rows(data, labels, centroids, [&](Index row, double distance) {
    const double weight = data.weight(row);
    return weight == 0 ? 0 : weight / weights[labels[row]] * in_metric(data.metric(), distance);
  });
}

}  // namespace covey::detail
