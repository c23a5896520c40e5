#pragma once

#include <limits>
#include <vector>

#include "covey/kmeans/clustering.hpp"

namespace covey {

/// The clustering for one k. Its scores are those that the metrics of the same names give for its
/// labels, and NaN where those would refuse them, as for a single cluster.
template <Scalar T>
struct Candidate {
  Index clusters = 0;
  double sse = 0;
  double calinski_harabasz = std::numeric_limits<double>::quiet_NaN();
  double davies_bouldin = std::numeric_limits<double>::quiet_NaN();
  double silhouette = std::numeric_limits<double>::quiet_NaN();
  /// Its labels are the nearest of these.
  Matrix<T> centroids;
};

/// The result of `choose_k`.
template <Scalar T>
struct Choice {
  /// One for each k from `least` on. They end before `most` only if `on_progress` cancelled.
  std::vector<Candidate<T>> candidates;
  /// The recommended k: the lowest of those with the best score, or `least` if none has a score.
  Index clusters = 0;
  /// Its clustering. `distance_count` is that of the whole sweep.
  Clustering<T> best;
  /// How many rows the silhouettes were taken on.
  Index silhouette_sample = 0;
};

}  // namespace covey
