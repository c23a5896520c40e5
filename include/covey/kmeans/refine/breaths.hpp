#pragma once

// The two halves of a breath (Fritzke, 2020): more centroids where the error is high, and then
// fewer where they are least needed.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "covey/core/random.hpp"
#include "covey/kmeans/refine/centroid_edits.hpp"
#include "covey/kmeans/refine/kept_rows.hpp"
#include "covey/kmeans/refine/rivals.hpp"

namespace covey::detail {

/// The draws of a breath. A calm one splits the worst clusters and merges the cheapest. A bold one
/// leaves more to chance, so that it does not repeat a breath that has failed.
struct Chance {
  Random& random;
  bool is_bold = false;

  /// A factor from 1 - `range` to 1.
  [[nodiscard]] double discount(double range) const {
    return is_bold ? 1 - rounded(range * random.unit()) : 1;
  }

  /// How far a twin lies from its centroid, as a fraction of the way to a row.
  [[nodiscard]] double offset() const { return is_bold ? discount(0.75) : 0.0625; }
};

/// Finds, for the `count` clusters whose draws are not negative, the row at which their errors,
/// taken in order, use the draw up.
[[gnu::noinline]] inline void find_drawn_rows(const Labels& labels, const double* errors,
                                              Index count, double* draws, Index* drawn) {
  for (Index row = 0; row < std::ssize(labels) && count > 0; ++row) {
    const double before = draws[labels[row]];
    const double after = draws[labels[row]] = before - errors[row];
    if (std::signbit(before) == std::signbit(after)) continue;
    drawn[labels[row]] = row;
    --count;
  }
}

/// Adds a twin beside each of the `count` centroids with the greatest errors in the last run. It
/// lies towards a row that is drawn by its error, so a cluster tends to be cut across its length.
template <Scalar T>
[[gnu::cold]] void breathe_in(const KeptRows<T>& rows, Matrix<T>& centroids, Index count,
                              Chance chance) {
  const Dataset<T>& data = rows.data();
  const Index clusters = centroids.rows();
  NeighborList worst(count);
  for (Label cluster = 0; cluster < clusters; ++cluster) {
    worst.offer({-rows.errors()[cluster] * chance.discount(1), cluster});
  }
  const std::span<const Neighbor> chosen = worst.finish();

  Buffer<double> draws(clusters, -1);
  for (const Neighbor each : chosen) {
    draws[each.label] = chance.random.unit() * rows.errors()[each.label];
  }
  Buffer<Index> drawn(clusters, 0);
  find_drawn_rows(rows.labels(), rows.row_errors(), count, draws.data(), drawn.data());

  copy_rows(centroids, clusters + count, centroids);
  for (Index i = 0; i < count; ++i) {
    const Label label = chosen[i].label;
    interpolate(&centroids(label, 0), data.read(drawn[label]).data, chance.offset(), data.cols(),
                &centroids(clusters + i, 0));
  }
}

/// Merges up to `most` separate pairs of clusters, the cheapest first, and returns what that adds
/// to the SSE if `centroids` are means (Ward, 1963). `weights` are the clusters'. One of each
/// pair is left empty.
template <Scalar T>
[[gnu::cold]] double merge_cheapest(Problem<T>& problem, Matrix<T>& centroids, double* weights,
                                    Index most, Chance chance) {
  const Index dims = centroids.cols();
  const Index clusters = centroids.rows();
  Buffer<Neighbor> rivals(clusters);
  RivalSearch<T>(problem, centroids, weights).for_clusters(rivals.data());
  NeighborList cheapest(clusters);
  for (Label cluster = 0; cluster < clusters; ++cluster) {
    cheapest.offer({weights[cluster] * rivals[cluster].distance * chance.discount(0.5), cluster});
  }

  Buffer<bool> is_merged(clusters, false);
  double added = 0;
  for (const Neighbor each : cheapest.finish()) {
    const Label cluster = each.label;
    const Label low = std::min(cluster, rivals[cluster].label);
    const Label high = std::max(cluster, rivals[cluster].label);
    if (is_merged[low] || is_merged[high]) continue;
    interpolate(&centroids(low, 0), &centroids(high, 0),
                joining_factor(weights[high], weights[low]), dims, &centroids(low, 0));
    added += rounded(weights[cluster] * rivals[cluster].distance);
    weights[low] += std::exchange(weights[high], 0);
    is_merged[low] = is_merged[high] = true;
    if (--most == 0) break;
  }
  return added;
}

/// Removes empty clusters while there are more than `least`. The last centroids fill the gaps, so
/// the others keep their labels and their bounds.
template <Scalar T>
[[gnu::cold]] void drop_empty(Matrix<T>& centroids, double* weights, Index least) {
  Index clusters = centroids.rows();
  for (Index gap = clusters; gap-- > 0 && clusters > least;) {
    if (weights[gap] > 0 || gap == --clusters) continue;
    std::copy_n(&centroids(clusters, 0), centroids.cols(), &centroids(gap, 0));
    weights[gap] = weights[clusters];
  }
  copy_rows(centroids, clusters, centroids);
}

/// Takes `count` centroids from those of the last run. Returns a bound on the rise in SSE.
template <Scalar T>
[[gnu::cold]] double breathe_out(Problem<T>& problem, KeptRows<T>& rows, Matrix<T>& centroids,
                                 Index count, Chance chance) {
  rows.take_means(centroids);
  Buffer<double> weights = copy_of(rows.weights());
  const Index clusters = centroids.rows() - count;
  double added = 0;
  while (true) {
    // An empty cluster would be every other's cheapest partner, so those go first.
    drop_empty(centroids, weights.data(), clusters);
    const Index surplus = centroids.rows() - clusters;
    if (surplus == 0) return added;
    added += merge_cheapest(problem, centroids, weights.data(), surplus, chance);
  }
}

}  // namespace covey::detail
