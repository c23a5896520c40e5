#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "covey/core/exact_sum.hpp"
#include "covey/core/function_ref.hpp"
#include "covey/core/points.hpp"
#include "covey/kmeans/label_distances.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/simd/row_types.hpp"

namespace covey::detail {

/// All that a stop rule keeps from one iteration to the next.
struct StopMemory {
  double sse = std::numeric_limits<double>::infinity();
  double loss = std::numeric_limits<double>::infinity();
};

/// Applies a stop rule. Everything it looks at is exact, so all algorithms stop together.
template <Scalar T>
class Convergence {
 public:
  Convergence(const simd::RowKernels<T>& kernels, const KMeansOptions& options, StopMemory& last)
      : kernels_(kernels),
        metric_(options.metric),
        rule_(options.stop_rule),
        tolerance_(options.tolerance),
        last_(last) {}

  void before_update(const Matrix<T>& centroids) {
    if (tolerance_ > 0 && rule_ != StopRule::loss_quality) before_ = centroids;
  }

  /// `weights` are the clusters', and `loss` gives the sum of their mean distances.
  void after_update(const Matrix<T>& centroids, std::span<const double> weights,
                    FunctionRef<double()> loss) {
    if (tolerance_ == 0) return;
    switch (rule_) {
      case StopRule::gain:
        if (metric_ != Metric::manhattan()) change_ = gain(centroids, weights);
        break;
      case StopRule::centroid_change:
        change_ = centroid_change(centroids);
        break;
      case StopRule::loss_quality:
        change_ = loss_change(loss());
        break;
    }
  }

  /// `sse` gives the SSE after the assignment that followed the update.
  bool is_met(FunctionRef<double()> sse) {
    if (tolerance_ == 0) return false;
    if (rule_ != StopRule::gain) return change_ <= tolerance_;
    if (metric_ == Metric::manhattan()) {
      // What a median gains does not follow from its step, so the whole iteration is judged.
      const double before = std::exchange(last_.sse, sse());
      return before - last_.sse <= tolerance_ * last_.sse;
    }
    // The SSE only falls, so an old value shows that most gains are too large, without a pass.
    if (change_ > tolerance_ * last_.sse) return false;
    last_.sse = sse();
    return change_ <= tolerance_ * last_.sse;
  }

 private:
  static constexpr double unknown = std::numeric_limits<double>::infinity();

  /// Moving a centroid to its mean lowers the SSE by the cluster's weight times the squared step.
  /// On the sphere the fall is that times the length of the mean, which is at most 1.
  [[nodiscard]] double gain(const Matrix<T>& centroids, std::span<const double> weights) const {
    ExactSum sum;
    for (Index cluster = 0; cluster < centroids.rows(); ++cluster) {
      const double step =
          kernels_.distance(&before_(cluster, 0), &centroids(cluster, 0), centroids.cols());
      if (step > 0) sum.add(weights[cluster] * step);
    }
    return cost_unit(metric_) * sum.value();
  }

  [[nodiscard]] double centroid_change(const Matrix<T>& centroids) const {
    double most = 0;
    for (Index i = 0; i < centroids.size(); ++i) {
      most = std::max(most, relative_change(before_.data()[i], centroids.data()[i]));
    }
    return most;
  }

  double loss_change(double loss) {
    const double before = std::exchange(last_.loss, loss);
    return before == unknown ? unknown : relative_change(before, loss);
  }

  static double relative_change(double before, double after) {
    if (before == after) return 0;
    return before == 0 ? unknown : std::abs((after - before) / before);
  }

  const simd::RowKernels<T>& kernels_;
  Metric metric_;
  StopRule rule_;
  double tolerance_;
  StopMemory& last_;
  Matrix<T> before_;
  double change_ = unknown;
};

}  // namespace covey::detail
