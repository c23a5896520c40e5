#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "covey/kmeans.hpp"

namespace covey::detail {

/// A few weighted points that stand in for all the rows, so that one shard can cluster them.
template <Scalar T>
class Sketch {
 public:
  /// Leaves out the points of no weight. There must be one that has some.
  Sketch(std::span<const T> values, std::span<const double> weights)
      : cols_(std::ssize(values) / std::ssize(weights)),
        unit_(*std::max_element(weights.begin(), weights.end())) {
    // A sum of weights might not fit T. A power of two as the unit keeps their digits.
    unit_ = std::ldexp(1.0, std::ilogb(unit_));
    for (Index place = 0; place < std::ssize(weights); ++place) {
      if (weights[place] == 0) continue;
      const std::span<const T> point = values.subspan(place * cols_, cols_);
      values_.insert(values_.end(), point.begin(), point.end());
      weights_.push_back(static_cast<T>(std::max(weights[place] / unit_, 0x1p-100)));
      places_.push_back(place);
    }
  }

  [[nodiscard]] Index rows() const { return std::ssize(weights_); }
  [[nodiscard]] Points<T> points() const { return {values_.data(), rows(), cols_}; }
  [[nodiscard]] std::span<const T> weights() const { return weights_; }

  /// What a weight of 1 here stands for.
  [[nodiscard]] double unit() const { return unit_; }

  /// Where a point was among those given.
  [[nodiscard]] Index place(Index row) const { return places_[row]; }

 private:
  Index cols_;
  double unit_;
  std::vector<T> values_;
  std::vector<T> weights_;
  std::vector<Index> places_;
};

/// Clusters a sketch of `rows` rows from seeds of its own, with as many restarts, up to five, as
/// cost little beside the rows. If it has too few points, the other centroids repeat the first.
template <Scalar T, class Backend>
Clustering<T> cluster_sketch(const Sketch<T>& sketch, Index rows, Index clusters, Metric metric,
                             std::uint64_t seed, int threads, const Backend& backend) {
  const Index affordable = std::max<Index>(rows, 1 << 14) / (16 * sketch.rows());
  const KMeansOptions options = {.clusters = std::min(clusters, sketch.rows()),
                                 .seed = seed,
                                 .restarts = static_cast<int>(std::clamp<Index>(affordable, 1, 5)),
                                 .threads = threads,
                                 .metric = metric};
  Clustering<T> fit = KMeans<T, Backend>(options, backend).fit(sketch.points(), sketch.weights());
  const Matrix<T> found = std::exchange(fit.centroids, Matrix<T>(clusters, sketch.points().cols()));
  for (Index cluster = 0; cluster < clusters; ++cluster) {
    std::copy_n(&found(cluster < found.rows() ? cluster : 0, 0), found.cols(),
                &fit.centroids(cluster, 0));
  }
  return fit;
}

/// Matches the centroids of all shards, and gives the weighted average of each group.
///
/// The groups are first those of one number, as in Wolff's version. With `regroup`, a centroid then
/// moves to the group whose average is nearest, which changes nothing where the shards agree. And
/// if that is still over 1% worse than grouping afresh, the fresh groups are taken.
///
/// `average` holds the start, which a group of no weight keeps. `own_sse` is the sum of the
/// shards'.
template <Scalar T, class Backend>
Matrix<T> average_sketch(const Sketch<T>& sketch, Matrix<T> average, bool regroup, double own_sse,
                         FunctionRef<Clustering<T>()> group_afresh, int threads,
                         const Backend& backend) {
  const Index clusters = average.rows();
  const Dataset<T> data("centroids", sketch.points(), sketch.weights(),
                        BackendTraits<Backend>::kernels(backend),
                        assignment_threads(threads, sketch.points(), clusters));
  Partition<T> by_number(data, clusters);
  by_number.write(0, [&](auto& writer) {
    for (Index row = 0; row < data.rows(); ++row) {
      writer.set(row, static_cast<Label>(sketch.place(row) % clusters));
    }
  });
  by_number.take_means(average);
  if (!regroup) return average;

  const Dataset<T> start("start", average, {}, data.kernels(), 1);
  Problem<T> problem(data, clusters, Algorithm::automatic, start.magnitudes().largest);
  auto step = backend.bind(problem);
  Clustering<T> near =
      run_kmeans<T>(data, assignment_of<T>(step), average, {.clusters = clusters}, 0);
  // A sketch's SSE plus the shards' own is about the rows' SSE, and no grouping changes the latter.
  const double slack = rounded(0.01 * (own_sse / sketch.unit()));
  if (near.sse <= slack) return std::move(near.centroids);
  Clustering<T> fresh = group_afresh();
  return std::move(near.sse <= rounded(1.01 * fresh.sse) + slack ? near.centroids
                                                                 : fresh.centroids);
}

}  // namespace covey::detail
