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

template <Scalar T, class L>
std::vector<double> silhouette_values(Points<T> points, std::span<const L> labels,
                                      std::span<const T> weights,
                                      const SilhouetteOptions& options) {
  const Dataset<T> data =
      checked_for_summary(points, weights, {options.threads, options.instruction_set});
  const Members members = rows_to_score(data, labels, options);
  const std::span<const Index> rows = members.all();
  const auto count = static_cast<double>(rows.size());
  const double work = count * count * static_cast<double>(data.cols() + 8) / 32;
  const PairSweep<T> sweep(data, members, magnification(data),
                           simd::metric_kernels_for<T>(options.instruction_set),
                           thread_count(options.threads, work));

  std::vector<double> values(data.rows(), std::numeric_limits<double>::quiet_NaN());
  for (Index position = 0; position < std::ssize(rows); ++position) {
    // A row is no neighbour of its own, but its other copies are.
    const double others = sweep.own_weight(position) - std::min(1.0, data.weight(rows[position]));
    const double nearest = sweep.nearest_mean(position);
    const double own = others > 0 ? sweep.own_sum(position) / others : nearest;
    values[rows[position]] = own == nearest ? 0 : (nearest - own) / std::max(nearest, own);
  }
  return values;
}

/// The weighted mean of the values that are not NaN.
template <Scalar T>
double mean_of_scored(std::span<const double> values, std::span<const T> weights) {
  ExactSum positive;
  ExactSum negative;
  ExactSum total_weight;
  for (Index row = 0; row < std::ssize(values); ++row) {
    if (std::isnan(values[row])) continue;
    const double weight = weights.empty() ? 1.0 : weights[row];
    (values[row] > 0 ? positive : negative).add(weight * std::abs(values[row]));
    total_weight.add(weight);
  }
  return (positive.value() - negative.value()) / total_weight.value();
}

}  // namespace covey::detail
