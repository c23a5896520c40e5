#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "covey/core/exact_sum.hpp"
#include "covey/core/random.hpp"
#include "covey/metrics/members.hpp"
#include "covey/metrics/membership.hpp"
#include "covey/metrics/options.hpp"
#include "covey/metrics/pair_sweep.hpp"
#include "covey/metrics/summarize.hpp"

namespace covey::detail {

/// Turns all but `sample` of the rows that are in a cluster into noise (Knuth's algorithm S).
inline void keep_sample(std::span<Label> numbers, Index sample, Random random) {
  Index left = std::ssize(numbers) - std::count(numbers.begin(), numbers.end(), noise);
  for (Label& number : numbers) {
    if (number == noise) continue;
    if (random.below(left--) < sample) {
      --sample;
    } else {
      number = noise;
    }
  }
}

template <Scalar T, class L>
Members rows_to_score(const Dataset<T>& data, std::span<const L> labels,
                      const SilhouetteOptions& options) {
  require(options.sample == 0 || options.sample >= 2, "sample is ", options.sample,
          "; it must be 2 or more, or 0 for all rows");
  Membership<L> membership = find_membership(data, labels);
  require_two_clusters("labels", std::ssize(membership.labels), "silhouette");
  if (options.sample > 0) keep_sample(membership.numbers, options.sample, Random(options.seed));
  Members members(membership.numbers, std::ssize(membership.labels));
  require(membership.numbers[members.all().front()] != membership.numbers[members.all().back()],
          "sample is ", options.sample, ", and with seed ", options.seed,
          " all its rows are in one cluster; silhouette needs at least 2");
  return members;
}

/// `own_weight` is that of the row's cluster, and `own_sum` the weighted sum of distances to it.
/// `nearest` is the least mean distance to another cluster.
inline double silhouette_of(double weight, double own_weight, double own_sum, double nearest) {
  // A row is no neighbour of its own, but its other copies are.
  const double others = own_weight - std::min(1.0, weight);
  const double own = others > 0 ? own_sum / others : nearest;
  return own == nearest ? 0 : (nearest - own) / std::max(nearest, own);
}

/// The threads that repay their cost on all pairs of `count` rows.
inline int pair_threads(int requested, Index count, Index dims) {
  const auto rows = static_cast<double>(count);
  return thread_count(requested, rows * rows * static_cast<double>(dims + 8) / 32);
}

template <Scalar T, class L>
std::vector<double> silhouette_values(Points<T> points, std::span<const L> labels,
                                      std::span<const T> weights,
                                      const SilhouetteOptions& options) {
  const Dataset<T> data =
      checked_for_summary(points, weights, {options.threads, options.instruction_set});
  const Members members = rows_to_score(data, labels, options);
  const std::span<const Index> rows = members.all();
  const PairSweep<T> sweep(data, members, magnification(data),
                           simd::metric_kernels_for<T>(options.instruction_set),
                           pair_threads(options.threads, std::ssize(rows), data.cols()));

  std::vector<double> values(data.rows(), std::numeric_limits<double>::quiet_NaN());
  for (Index position = 0; position < std::ssize(rows); ++position) {
    values[rows[position]] = silhouette_of(data.weight(rows[position]), sweep.own_weight(position),
                                           sweep.own_sum(position), sweep.nearest_mean(position));
  }
  return values;
}

/// A weighted mean of values of either sign, which does not depend on their order.
class ExactMean {
 public:
  void add(double value, double weight) {
    (value > 0 ? positive_ : negative_).add(weight * std::abs(value));
    weight_.add(weight);
  }

  void add(const ExactMean& other) {
    positive_.add(other.positive_);
    negative_.add(other.negative_);
    weight_.add(other.weight_);
  }

  /// NaN if nothing was added.
  [[nodiscard]] double value() const {
    const double weight = weight_.value();
    if (weight == 0) return std::numeric_limits<double>::quiet_NaN();
    return (positive_.value() - negative_.value()) / weight;
  }

 private:
  ExactSum positive_;
  ExactSum negative_;
  ExactSum weight_;
};

/// The weighted mean of the values that are not NaN.
template <Scalar T>
double mean_of_scored(std::span<const double> values, std::span<const T> weights) {
  ExactMean mean;
  for (Index row = 0; row < std::ssize(values); ++row) {
    if (!std::isnan(values[row])) mean.add(values[row], weights.empty() ? 1.0 : weights[row]);
  }
  return mean.value();
}

}  // namespace covey::detail
