#pragma once

// Labels for rows that are yet to be checked, in one pass and in any layout.

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "covey/data/directions.hpp"
#include "covey/kmeans/queries/centroid_index.hpp"

namespace covey::detail {

/// Whether the centroids are so few that a pass to check or round these rows would cost as much as
/// labelling them where they lie.
template <Scalar T>
bool suits_in_place(const CentroidIndex<T>& index, Points<T> queries, Metric metric) {
  const Dataset<T>& centroids = index.data();
  const Index dims = centroids.cols();
  // A row that is this large overflows in the frame, so it is found among the ties and checked.
  const double unseen = std::max(1.0, centroids.magnitudes().largest) * 0x1p66;
  return metric != Metric::manhattan() &&
         centroids.rows() <= FewScreen<T>::most_for_one_pass(dims) && queries.rows() >= 16 &&
         queries.cols() == dims && unseen < summable_limit(queries.rows(), dims, 1);
}

/// The label of one row by its exact distances, or `noise` if it would be refused.
template <Scalar T>
Label check_and_label(const CentroidIndex<T>& index, Points<T> queries, Index row, Metric metric,
                      Buffer<T>& values) {
  const simd::RowKernels<T>& kernels = index.data().row_kernels();
  const Index dims = queries.cols();
  values.make_room(dims);
  Source<T>(queries).read(row, 1, values.data());
  if (metric == Metric::cosine()) {
    const Sphere<T> sphere(kernels, dims);
    const double factor = sphere.factor_of(values.data());
    if (factor == 0) return noise;
    sphere.scale(values.data(), factor, values.data());
  }
  const double largest = kernels.magnitudes({values.data(), 1, dims, dims}).largest;
  if (largest > summable_limit(queries.rows(), dims, 1)) return noise;
  return index.data().nearest_of(values.data(), index.centroids());
}

/// There are none if a row would be refused.
template <Scalar T>
std::optional<Labels> label_in_place(const CentroidIndex<T>& index, Points<T> queries,
                                     Metric metric, int threads) {
  using Screen = FewScreen<T>;
  const Screen& screen = metric == Metric::cosine() ? index.few_directions() : index.few_screen();
  Labels labels(queries.rows());
  std::atomic<bool> is_refused = false;
  const Index block = Screen::block_rows_for(queries.rows(), threads);
  parallel_blocks(queries.rows(), block, threads, [&](Range range, int) {
    typename Screen::Found found;
    screen.measure(queries.middle_rows(range.first, range.size()), found.leads());
    Label* end = found.labels + range.size();
    Buffer<T> values;
    for (Label* tie = found.labels; (tie = std::find(tie, end, noise)) != end && !is_refused;) {
      *tie = check_and_label(index, queries, range.first + (tie - found.labels), metric, values);
      if (*tie == noise) is_refused = true;
    }
    std::copy(found.labels, end, &labels[range.first]);
  });
  return is_refused ? std::nullopt : std::optional(std::move(labels));
}

}  // namespace covey::detail
