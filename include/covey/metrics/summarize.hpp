#pragma once

// The passes over the rows that fill a `Summary`.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <span>
#include <utility>

#include "covey/core/exact_sum.hpp"
#include "covey/data/cluster_sums.hpp"
#include "covey/data/dataset.hpp"
#include "covey/metrics/members.hpp"
#include "covey/metrics/membership.hpp"
#include "covey/metrics/options.hpp"
#include "covey/metrics/summary.hpp"
#include "covey/simd/metric_kernels.hpp"

namespace covey::detail {

/// Sets `means` and `weights`.
template <Scalar T, class L>
void find_means(const Dataset<T>& data, const Labels& numbers, Summary<L>& summary) {
  ClusterSums<T> sums(data, summary.clusters());
  sums.add_all(numbers);
  summary.means.resize(summary.clusters(), data.cols());
  summary.weights.resize(summary.clusters());
  sums.visit_changed(numbers, [&](Index cluster, double weight, const double* mean) {
    summary.weights[cluster] = weight;
    std::copy_n(mean, data.cols(), summary.means.data() + cluster * data.cols());
  });
}

/// The squared distance of each row to its cluster's mean. Rows that are left out have none.
template <Scalar T>
Buffer<double> distances_to_means(const Dataset<T>& data, const Labels& numbers,
                                  const double* means, const simd::MetricKernels<T>& kernels) {
  Buffer<double> distances(data.rows());
  constexpr Index block_rows = 512;
  parallel_blocks(data.rows(), block_rows, data.threads(), [&](Range range, int) {
    const auto measure = [&](Range run) {
      kernels.mean_distances(data.block(run), &numbers[run.first], means, &distances[run.first]);
    };
    Index listed[block_rows];
    const Index count = list_members(numbers, range, listed);
    if (count == range.size()) return measure(range);
    for (const Index row : std::span(listed, count)) measure({row, row + 1});
  });
  return distances;
}

/// Sets one cluster's `sse` and `spreads` from its rows' squared distances.
template <Scalar T, class L>
void sum_distances(const Dataset<T>& data, std::span<const Index> rows, const double* distances,
                   Index cluster, Summary<L>& summary) {
  ExactSum squares;
  ExactSum lengths;
  for (const Index row : rows) {
    squares.add(data.weight(row) * distances[row]);
    lengths.add(data.weight(row) * std::sqrt(distances[row]));
  }
  summary.sse[cluster] = squares.value();
  summary.spreads[cluster] = lengths.value() / summary.weights[cluster];
}

/// Whether rounding may have moved a coordinate of the mean by over 2^-37 of the spread.
template <class L>
bool is_far(const Summary<L>& summary, Index cluster) {
  const double limit = 0x1p16 * summary.spreads[cluster];
  const double* mean = Points(summary.means).row(cluster);
  return limit > 0 && std::any_of(mean, mean + summary.means.cols(),
                                  [&](double value) { return std::abs(value) > limit; });
}

/// Sets one cluster's `residuals`, and its rows' distances to the mean that they correct.
template <Scalar T, class L>
void refine_mean(const Dataset<T>& data, std::span<const Index> rows, double* distances,
                 Index cluster, Summary<L>& summary) {
  const double* mean = Points(summary.means).row(cluster);
  visit_deviations(
      std::ssize(rows), [&](Index i, Index col) { return data.row(rows[i])[col] - mean[col]; },
      [&](Index i) { return data.weight(rows[i]) / summary.weights[cluster]; },
      std::span(&summary.residuals(cluster, 0), data.cols()),
      [&](Index i, double squared) { distances[rows[i]] = squared; });
}

/// Sets `sse`, `spreads` and `residuals`, given the means and weights.
template <Scalar T, class L>
void find_spreads(const Dataset<T>& data, const Labels& numbers,
                  const simd::MetricKernels<T>& kernels, Summary<L>& summary) {
  Buffer<double> distances = distances_to_means(data, numbers, summary.means.data(), kernels);
  // One cluster at a time, since exact sums for all at once would take 1 kB a cluster.
  const Members members(numbers, summary.clusters());
  summary.sse.resize(summary.clusters());
  summary.spreads.resize(summary.clusters());
  std::atomic<bool> any_far = false;
  parallel_blocks(summary.clusters(), 1, data.threads(), [&](Range one, int) {
    sum_distances(data, members.of(one.first), distances.data(), one.first, summary);
    if (!any_far && is_far(summary, one.first)) any_far = true;
  });
  if (!any_far) return;

  summary.residuals.setZero(summary.clusters(), data.cols());
  parallel_blocks(summary.clusters(), 1, data.threads(), [&](Range one, int) {
    if (!is_far(summary, one.first)) return;
    refine_mean(data, members.of(one.first), distances.data(), one.first, summary);
    sum_distances(data, members.of(one.first), distances.data(), one.first, summary);
  });
}

template <Scalar T>
Dataset<T> checked_for_summary(Points<T> points, std::span<const T> weights,
                               const MetricOptions& options) {
  const double work = static_cast<double>(points.rows()) * static_cast<double>(points.cols() + 8);
  return {"points", points, weights, simd::kernels_for(options.instruction_set),
          thread_count(options.threads, work)};
}

template <Scalar T, class L>
Summary<L> summarize(const Dataset<T>& data, std::span<const L> labels, InstructionSet set) {
  Membership<L> membership = find_membership(data, labels);
  Summary<L> summary;
  summary.labels = std::move(membership.labels);
  find_means(data, membership.numbers, summary);
  find_spreads(data, membership.numbers, simd::metric_kernels_for<T>(set), summary);
  return summary;
}

/// A power of two that brings small data near 1, away from where its squares would underflow.
template <Scalar T>
double magnification(const Dataset<T>& data) {
  const double largest = std::clamp(data.magnitudes().largest, 0x1p-1022, 1.0);
  return std::ldexp(1.0, -std::ilogb(largest));
}

/// A summary in some unit of length, for the metrics that are ratios.
template <Scalar T, class L>
Summary<L> summarize_in_any_unit(Points<T> points, std::span<const L> labels,
                                 std::span<const T> weights, const MetricOptions& options) {
  const Dataset<T> data = checked_for_summary(points, weights, options);
  if constexpr (std::same_as<T, double>) {
    // Short of this, the last bit of the largest value still has a normal square, by far.
    const double scale = magnification(data);
    if (scale > 0x1p256) {
      Matrix<T> magnified = to_matrix(data.points());
      for (T& value : std::span(magnified.data(), magnified.size())) value *= scale;
      return summarize(checked_for_summary<T>(magnified, weights, options), labels,
                       options.instruction_set);
    }
  }
  return summarize(data, labels, options.instruction_set);
}

}  // namespace covey::detail
