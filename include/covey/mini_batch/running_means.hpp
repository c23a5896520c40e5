#pragma once

#include <algorithm>
#include <vector>

#include "covey/backend/lists/distinct_rows.hpp"
#include "covey/data/cluster_sums.hpp"
#include "covey/data/directions.hpp"
#include "covey/kmeans/moving_centroids.hpp"
#include "covey/mini_batch/assignment.hpp"
#include "covey/mini_batch/options.hpp"
#include "covey/mini_batch/revival.hpp"
#include "covey/mini_batch/row_draws.hpp"

namespace covey::detail {

/// The state of mini-batch k-means, and its step. Each centroid is a weighted mean of the rows that
/// it has won or, under cosine, the direction of that mean.
template <Scalar T>
class RunningMeans {
 public:
  /// `start` holds rows of `data`, which is a batch or all that they are drawn from.
  RunningMeans(const Matrix<T>& start, const Dataset<T>& data, Averaging averaging)
      : means_(start, data.kernels()),
        is_spherical_(data.metric() == Metric::cosine()),
        labelling_(start),
        weights_(start.rows()),
        settled_(start.rows()),
        averaging_(averaging),
        reach_(data.magnitudes().largest),
        rows_at_revival_(4 * static_cast<double>(start.rows())) {
    for (const Label label : distinct_rows(start)) settled_[label] = 1;
  }

  [[nodiscard]] const Matrix<T>& centroids() const {
    return is_spherical_ ? labelling_ : means_.rounded();
  }

  /// Returns how many distances the assignment measured.
  template <BackendFor<T> Backend>
  Index take(const Dataset<T>& batch, const Backend& backend, bool may_revive) {
    reach_ = std::max(reach_, batch.magnitudes().largest);
    if (!is_spherical_) copy_means(batch.threads());
    const auto [labels, report] = assign_and_refill(batch, backend, reach_, labelling_, settled_);
    for (Index label = 0; label < labelling_.rows(); ++label) {
      if (weights_[label] == 0) means_.place(label, &labelling_(label, 0));  // if it was refilled
    }
    count(WeightLine(batch));
    add(batch, labels);

    // Starvation shows within a few rows a cluster, and later takes ever longer to tell from luck.
    if (may_revive && rows_ >= 1.4 * rows_at_revival_ && labelling_.rows() > 2) {
      rows_at_revival_ = rows_;
      const SplitSearch<T> search(batch, labels, labelling_);
      const std::vector<Merge> merges = find_merges(means_.rounded(), weights_, batch);
      for (const auto& [merge, split] : match(merges, search.splits(), weights_)) {
        apply(merge);
        apply(split, merge.freed, batch.row(split.row), &labelling_(split.cluster, 0));
      }
    }
    if (is_spherical_) {
      Sphere<T>(batch.row_kernels(), batch.cols())
          .follow(means_.rounded(), labelling_, batch.threads());
    }
    return report.distance_count;
  }

 private:
  void copy_means(int threads) {
    parallel_blocks(labelling_.size(), 1 << 15, threads, [&](Range range, int) {
      std::copy_n(means_.rounded().data() + range.first, range.size(),
                  labelling_.data() + range.first);
    });
  }

  /// Fades the weights to a window of 25 rows a cluster, and a sixth of all that came before. A
  /// shorter one leaves the means noisy, and a longer one stale. As it grows, the step decays.
  void count(const WeightLine& batch) {
    if (averaging_ == Averaging::moving && rows_ > 0) {
      const double window = weight_ * (static_cast<double>(25 * weights_.size()) / rows_ + 1.0 / 6);
      const double kept = 1 / (1 + batch.length() / window);
      for (double& weight : weights_) weight *= kept;
    }
    weight_ += batch.length();
    rows_ += static_cast<double>(batch.copies());
  }

  void add(const Dataset<T>& batch, const Labels& labels) {
    ClusterSums<T> sums(batch, centroids().rows());
    sums.add_all(labels);
    sums.visit_changed(labels, [&](Index cluster, double weight, const double* mean) {
      absorb(cluster, mean, weight);
    });
  }

  void absorb(Index cluster, const double* mean, double weight) {
    if (weight == 0) return;
    weights_[cluster] += weight;
    means_.approach(cluster, mean, weight / weights_[cluster]);
  }

  void apply(const Merge& merge) {
    absorb(merge.into, &means_.precise()(merge.freed, 0), weights_[merge.freed]);
  }

  /// Puts the split cluster's centroid and the `freed` one at the means of its sides. The line of
  /// the split ran from `start` to `end`.
  void apply(const Split& split, Label freed, const T* end, const T* start) {
    const double weight = weights_[split.cluster];
    std::vector<double> mean(centroids().cols());
    const auto place = [&](Label label, double share, double shift) {
      for (Index col = 0; col < centroids().cols(); ++col) {
        const double offset = rounded(shift * (static_cast<double>(end[col]) - start[col]));
        mean[col] = std::clamp(means_.precise()(split.cluster, col) + offset, -reach_, reach_);
      }
      means_.place(label, mean.data());
      weights_[label] = rounded(weight * share);
    };
    place(freed, split.share, split.gap * (1 - split.share));
    place(split.cluster, 1 - split.share, -split.gap * split.share);
    settled_[freed] = 1;
  }

  MovingCentroids<T> means_;
  bool is_spherical_;
  Matrix<T> labelling_;  // the centroids that label the batch in hand; on the sphere, also the next
  std::vector<double> weights_;  // of the rows that each centroid has won, faded
  std::vector<double> settled_;  // 0 for a centroid that still repeats another
  Averaging averaging_;
  double reach_;
  double weight_ = 0;  // of all batches, unfaded
  double rows_ = 0;    // that they stand for
  double rows_at_revival_;
};

}  // namespace covey::detail
