#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/kmeans/refill.hpp"

namespace covey::detail {

struct Assignment {
  Labels labels;
  StepReport report;
};

/// Labels the rows by a back end's step. `reach` is as for `Problem`.
///
/// `settled` has a value for each centroid. Those with 0 must win some weight: until they do, they
/// are moved onto the furthest rows, if any row lies off its centroid. Winners get a 1.
template <Scalar T, BackendFor<T> Backend>
Assignment assign_and_refill(const Dataset<T>& data, const Backend& backend, double reach,
                             Matrix<T>& centroids, std::vector<double>& settled) {
  Problem<T> problem(data, centroids.rows(), Algorithm::automatic, reach, 1);
  auto step = backend.bind(problem);
  Partition<T> partition(data.rows());
  StepReport report = step.assign(centroids, partition);

  // Each round puts a centroid on a row for good, so there are fewer rounds than centroids.
  const std::vector<double> before = settled;
  while (std::find(before.begin(), before.end(), 0) != before.end()) {
    settled = before;
    for (Index row = 0; row < data.rows(); ++row) {
      if (data.weight(row) > 0) settled[partition.labels()[row]] = 1;
    }
    if (!refill_empty_clusters(data, partition.labels(), settled, centroids)) break;
    report.distance_count += step.assign(centroids, partition).distance_count;
  }
  return {std::move(partition).labels(), report};
}

}  // namespace covey::detail
