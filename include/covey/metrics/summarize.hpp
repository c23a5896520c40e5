#pragma once

// The passes over the rows that fill a `Summary`.

#include <algorithm>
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
  constexpr Index block_rows = 512;
  ClusterSums<T> sums(data, summary.clusters());
  parallel_blocks(data.rows(), block_rows, data.threads(), [&](Range range, int worker) {
    simd::Move moves[block_rows];
    std::size_t count = 0;
    for (Index row = range.first; row < range.last; ++row) {
      if (numbers[row] != noise) moves[count++] = {row, noise, numbers[row]};
    }
    sums.move({moves, count}, worker);
  });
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
  parallel_blocks(data.rows(), 512, data.threads(), [&](Range range, int) {
    for (Range run = range; run.first < range.last; run.first = run.last + 1) {
      const Label* first = numbers.data();
      run.last = std::find(first + run.first, first + range.last, noise) - first;
      kernels.mean_distances(data.block(run), first + run.first, means, &distances[run.first]);
    }
  });
  return distances;
}

/// Sets `sse` and `spreads`, given the means and weights.
template <Scalar T, class L>
void find_spreads(const Dataset<T>& data, const Labels& numbers,
                  const simd::MetricKernels<T>& kernels, Summary<L>& summary) {
  const Buffer<double> distances = distances_to_means(data, numbers, summary.means.data(), kernels);
  // One cluster at a time, since an exact sum for each would take 1 kB a cluster.
  const Members members(numbers, summary.clusters());
  summary.sse.resize(summary.clusters());
  summary.spreads.resize(summary.clusters());
  parallel_blocks(summary.clusters(), 1, data.threads(), [&](Range one, int) {
    ExactSum squares;
    ExactSum lengths;
    for (const Index row : members.of(one.first)) {
      squares.add(data.weight(row) * distances[row]);
      lengths.add(data.weight(row) * std::sqrt(distances[row]));
    }
    summary.sse[one.first] = squares.value();
    summary.spreads[one.first] = lengths.value() / summary.weights[one.first];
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
