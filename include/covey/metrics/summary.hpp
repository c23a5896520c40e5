#pragma once

// The metrics that need only a few figures for each cluster, however those were gathered.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "covey/core/exact_sum.hpp"
#include "covey/core/points.hpp"
#include "covey/core/rounded.hpp"
#include "covey/data/dataset.hpp"
#include "covey/metrics/options.hpp"
#include "covey/metrics/worst_ratios.hpp"

namespace covey {

/// Figures for each cluster, in ascending order of label. `L` is the type of the labels.
template <class L = Label>
struct Summary {
  std::vector<L> labels;
  Matrix<double> means;         ///< one in each row: the exact weighted sum over the weight
  std::vector<double> weights;  ///< without weights, the number of rows
  std::vector<double> sse;      ///< the weighted sum of squared distances to the mean
  std::vector<double> spreads;  ///< the weighted mean distance to the mean
  /// Empty, unless a cluster lies so far from 0, for its spread, that the rounding of its mean
  /// would show. Then it has the shape of `means`, and holds what such means lost.
  Matrix<double> residuals;

  [[nodiscard]] Index clusters() const { return std::ssize(labels); }
};

namespace detail {

inline double exact_total(std::span<const double> values) {
  ExactSum sum;
  for (const double value : values) sum.add(value);
  return sum.value();
}

inline void require_two_clusters(const char* name, Index clusters, const char* metric) {
  require(clusters >= 2, name, " has ", clusters, clusters == 1 ? " cluster" : " clusters",
          ", without noise and rows of weight 0; ", metric, " needs at least 2");
}

template <class L>
void check(const Summary<L>& summary) {
  const auto require_each = [&](const char* name, std::span<const double> values) {
    require(std::ssize(values) == summary.clusters(), name, " has ", values.size(), " values for ",
            summary.clusters(), " labels");
    for (Index row = 0; row < summary.clusters(); ++row) {
      require(std::isfinite(values[row]) && values[row] >= 0, name, " has ", values[row],
              " at row ", row, "; values must be finite, and 0 or more");
    }
  };
  require(summary.means.rows() == summary.clusters(), "summary.means has ", summary.means.rows(),
          " rows for ", summary.clusters(), " labels");
  const auto& residuals = summary.residuals;
  require(residuals.rows() == 0 || (residuals.rows() == summary.means.rows() &&
                                    residuals.cols() == summary.means.cols()),
          "summary.residuals is ", residuals.rows(), " x ", residuals.cols(),
          "; it must be empty, or have the shape of summary.means");
  require_each("summary.weights", summary.weights);
  require_each("summary.sse", summary.sse);
  require_each("summary.spreads", summary.spreads);
}

/// A template, like its users, so that only their callers pay for compiling a `Dataset<double>`.
template <PointSource M, class T = typename M::Scalar>
Dataset<T> checked_means(const M& means, const M& residuals, std::span<const double> weights,
                         const MetricOptions& options) {
  const double work = static_cast<double>(means.rows()) * static_cast<double>(means.size());
  Dataset<T> checked("summary.means", means, weights, simd::kernels_for(options.instruction_set),
                     thread_count(options.threads, work));
  checked.require_summable("summary.residuals", residuals, HUGE_VAL);
  return checked;
}

/// Of `count` points, whose coordinates are `offset(point, col)`, writes the mean and calls
/// `visit(point, squared distance to the mean)`. `share(point)` is a point's part of their weight.
///
/// The sums are plain, so the offsets must be from an origin among the points.
template <class Offset, class Share, class Visitor>
void visit_deviations(Index count, const Offset& offset, const Share& share, std::span<double> mean,
                      const Visitor& visit) {
  std::fill(mean.begin(), mean.end(), 0.0);
  for (Index point = 0; point < count; ++point) {
    const double part = share(point);
    for (Index col = 0; col < std::ssize(mean); ++col) {
      mean[col] += rounded(part * offset(point, col));
    }
  }
  for (Index point = 0; point < count; ++point) {
    double squared = 0;
    for (Index col = 0; col < std::ssize(mean); ++col) {
      const double difference = offset(point, col) - mean[col];
      squared += rounded(difference * difference);
    }
    visit(point, squared);
  }
}

/// The weighted sum of squared distances from the means to the mean of all rows.
template <Scalar T>
double scatter_between(const Dataset<T>& means, Points<T> residuals, double weight) {
  const std::span<const T> weights = means.weights();
  const Index heaviest = std::max_element(weights.begin(), weights.end()) - weights.begin();
  const auto offset = [&](Index cluster, Index col) {
    return mean_difference(means.points(), residuals, cluster, heaviest, col);
  };
  const auto share = [&](Index cluster) { return weights[cluster] / weight; };
  std::vector<double> mean(means.cols());
  ExactSum sum;
  visit_deviations(means.rows(), offset, share, mean,
                   [&](Index cluster, double squared) { sum.add(weights[cluster] * squared); });
  return sum.value();
}

}  // namespace detail

/// The sum of all clusters' SSE.
template <class L>
[[nodiscard]] double sse(const Summary<L>& summary) {
  const detail::DefaultArithmetic arithmetic;
  detail::check(summary);
  return detail::exact_total(summary.sse);
}

/// The variance between clusters over that within them (Calinski and Harabasz, 1974); higher is
/// better. It is 0 if all means coincide, and otherwise infinite if the SSE is 0. It needs two
/// clusters, and a total weight above their number.
template <class L>
[[nodiscard]] double calinski_harabasz(const Summary<L>& summary) {
  const detail::DefaultArithmetic arithmetic;
  const double within = sse(summary);
  detail::require_two_clusters("labels", summary.clusters(), "calinski_harabasz");
  const auto clusters = static_cast<double>(summary.clusters());
  const double weight = detail::exact_total(summary.weights);
  detail::require(weight > clusters, "labels has ", summary.clusters(),
                  " clusters, whose rows have a total weight of ", weight,
                  "; calinski_harabasz needs more weight than clusters");
  const auto means =
      detail::checked_means(summary.means, summary.residuals, summary.weights, {.threads = 1});
  const double between = detail::scatter_between(means, Points(summary.residuals), weight);
  return between > 0 ? between / within * ((weight - clusters) / (clusters - 1)) : 0;
}

/// How much each cluster resembles the one most like it, on average (Davies and Bouldin, 1979);
/// lower is better. It is infinite if two means coincide, and needs two clusters. A kd-tree spares
/// most pairs of clusters in few dimensions; at worst it takes O(k^2 d) time, in O(k d) memory.
template <class L>
[[nodiscard]] double davies_bouldin(const Summary<L>& summary, const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::check(summary);
  detail::require_two_clusters("labels", summary.clusters(), "davies_bouldin");
  const auto means = detail::checked_means(summary.means, summary.residuals, {}, options);
  return detail::WorstRatios(means, Points(summary.residuals), summary.spreads).mean();
}

}  // namespace covey
