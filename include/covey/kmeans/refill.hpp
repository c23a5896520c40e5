#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "covey/kmeans/label_distances.hpp"

namespace covey::detail {

/// For a limited number of clusters, the row that is furthest from the centroid, or the first such
/// row. One from each cluster, because the furthest rows of a single one are often neighbours.
class FurthestRows {
 public:
  void limit_to(std::size_t count) { limit_ = count; }

  void offer(double distance, Label label, Index row) {
    if (distance < threshold_ || distance == 0) return;
    double& furthest = distances_[label];
    if (distance < furthest) return;
    if (distance > furthest) rows_.erase({-std::exchange(furthest, distance), label});
    Index& kept = rows_.try_emplace({-distance, label}, row).first->second;
    kept = std::min(kept, row);
    if (rows_.size() > limit_) {
      distances_.erase(rows_.rbegin()->first.second);
      rows_.erase(std::prev(rows_.end()));
    }
    if (rows_.size() == limit_) threshold_ = -rows_.rbegin()->first.first;
  }

  /// Calls `visit(distance, label, row)`, furthest first, and lower labels first among equals.
  template <class Visitor>
  void for_each(const Visitor& visit) const {
    for (const auto& [key, row] : rows_) visit(-key.first, key.second, row);
  }

 private:
  std::map<std::pair<double, Label>, Index> rows_;
  std::map<Label, double> distances_;
  std::size_t limit_ = 0;
  double threshold_ = 0;
};

/// The clusters that have no weight, in order.
inline std::vector<Index> empty_clusters(std::span<const double> weights) {
  std::vector<Index> empty;
  for (Index cluster = 0; cluster < std::ssize(weights); ++cluster) {
    if (weights[cluster] == 0) empty.push_back(cluster);
  }
  return empty;
}

/// Up to `count` rows that have weight and do not lie on their centroids.
template <Scalar T>
FurthestRows furthest_rows(const Dataset<T>& data, const Labels& labels, const Matrix<T>& centroids,
                           std::size_t count) {
  PerWorker<FurthestRows> found(data.threads());
  found.for_each([&](FurthestRows& rows) { rows.limit_to(count); });
  visit_label_distances(data, labels, centroids, [&](Range range, double* distances, int worker) {
    for (Index row = range.first; row < range.last; ++row) {
      if (data.weight(row) > 0) found[worker].offer(distances[row - range.first], labels[row], row);
    }
  });
  for (int worker = 1; worker < data.threads(); ++worker) {
    found[worker].for_each([&](auto... row) { found[0].offer(row...); });
  }
  return std::move(found[0]);
}

/// Moves the centroids of the clusters that have no weight, in order, onto the furthest rows that
/// have some. When every row lies on its centroid, they stay. Returns whether any moved.
template <Scalar T>
bool refill_empty_clusters(const Dataset<T>& data, const Labels& labels,
                           std::span<const double> weights, Matrix<T>& centroids) {
  const std::vector<Index> empty = empty_clusters(weights);
  if (empty.empty()) return false;
  std::size_t refilled = 0;
  furthest_rows(data, labels, centroids, empty.size()).for_each([&](double, Label, Index row) {
    data.source().read(row, 1, &centroids(empty[refilled++], 0));
  });
  return refilled > 0;
}

}  // namespace covey::detail
