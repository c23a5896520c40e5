#pragma once

#include <span>

#include "covey/core/exact_sum.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// Calls `visit(range, distances, worker)`, in parallel, with the exact squared distances from
/// blocks of rows to their centroids. It may overwrite them.
template <Scalar T>
void visit_label_distances(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids,
                           FunctionRef<void(Range, double*, int)> visit) {
  constexpr Index block_rows = 512;
  parallel_blocks(data.rows(), block_rows, data.threads(), [&](Range range, int worker) {
    double distances[block_rows];
    data.row_kernels().label_distances(data.block(range), &labels[range.first], centroids.data(),
                                       distances);
    visit(range, distances, worker);
  });
}

/// The exact sum over all rows of `term(row, squared distance to its centroid)`.
template <Scalar T, class Term>
double sum_over_rows(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids,
                     const Term& term) {
  PerWorker<ExactSum> sums(data.threads());
  visit_label_distances(data, labels, centroids, [&](Range range, double* distances, int worker) {
    ExactSum& sum = sums[worker];
    for (Index i = 0; i < range.size(); ++i) sum.add(term(range.first + i, distances[i]));
  });
  return total(sums);
}

template <Scalar T>
double sum_of_squares(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids) {
  return sum_over_rows(data, labels, centroids,
                       [&](Index row, double distance) { return data.weight(row) * distance; });
}

}  // namespace covey::detail
