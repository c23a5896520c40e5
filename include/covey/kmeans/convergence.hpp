#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "covey/backend/partition.hpp"
#include "covey/core/exact_sum.hpp"
#include "covey/kmeans/label_distances.hpp"
#include "covey/kmeans/options.hpp"

namespace covey::detail {

/// Applies a stop rule. Everything it looks at is exact, so all algorithms stop together.
template <Scalar T>
class Convergence {
 public:
  Convergence(const Dataset<T>& data, const KMeansOptions& options)
      : data_(data), rule_(options.stop_rule), tolerance_(options.tolerance) {}

  void before_update(const Matrix<T>& centroids) {
    if (tolerance_ > 0 && rule_ != StopRule::loss_quality) before_ = centroids;
  }

  void after_update(const Matrix<T>& centroids, const Partition<T>& partition) {
    if (tolerance_ == 0) return;
    switch (rule_) {
      case StopRule::gain:
        change_ = gain(centroids, partition);
        break;
      case StopRule::centroid_change:
        change_ = centroid_change(centroids);
        break;
      case StopRule::loss_quality:
        change_ = loss_change(centroids, partition);
        break;
    }
  }

  /// `sse` gives the SSE after the assignment that followed the update.
  bool is_met(FunctionRef<double()> sse) {
    if (tolerance_ == 0) return false;
    if (rule_ != StopRule::gain) return change_ <= tolerance_;
    // The SSE only falls, so an old value shows that most gains are too large, without a pass.
    if (change_ > tolerance_ * last_sse_) return false;
    last_sse_ = sse();
    return change_ <= tolerance_ * last_sse_;
  }

 private:
  static constexpr double unknown = std::numeric_limits<double>::infinity();

  /// Moving a centroid to its mean lowers the SSE by the cluster's weight times the squared step.
  [[nodiscard]] double gain(const Matrix<T>& centroids, const Partition<T>& partition) const {
    ExactSum sum;
    for (Index cluster = 0; cluster < centroids.rows(); ++cluster) {
      const double step = data_.distance(&before_(cluster, 0), &centroids(cluster, 0));
      if (step > 0) sum.add(partition.weights()[cluster] * step);
    }
    return sum.value();
  }

  [[nodiscard]] double centroid_change(const Matrix<T>& centroids) const {
    double most = 0;
    for (Index i = 0; i < centroids.size(); ++i) {
      most = std::max(most, relative_change(before_.data()[i], centroids.data()[i]));
    }
    return most;
  }

  double loss_change(const Matrix<T>& centroids, const Partition<T>& partition) {
    const Labels& labels = partition.labels();
    const double loss = sum_over_rows(data_, labels, centroids, [&](Index row, double distance) {
      const double weight = data_.weight(row);
      return weight == 0 ? 0 : weight / partition.weights()[labels[row]] * std::sqrt(distance);
    });
    const double before = std::exchange(last_loss_, loss);
    return before == unknown ? unknown : relative_change(before, loss);
  }

  static double relative_change(double before, double after) {
    if (before == after) return 0;
    return before == 0 ? unknown : std::abs((after - before) / before);
  }

  const Dataset<T>& data_;
  StopRule rule_;
  double tolerance_;
  Matrix<T> before_;
  double change_ = unknown;
  double last_sse_ = unknown;
  double last_loss_ = unknown;
};

}  // namespace covey::detail
