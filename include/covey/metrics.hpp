#pragma once

// Measures of a clustering. Each gives the same bits with every thread count and instruction set,
// and throws `std::invalid_argument` on bad input.
//
// Those that take points leave out the rows labelled `noise`; any other value names a cluster.
// `weights` is empty, or has one for each row: 2 acts as the row twice, and 0 leaves it out.

#include <span>
#include <vector>

#include "covey/core/points.hpp"
#include "covey/metrics/agreement.hpp"
#include "covey/metrics/label_range.hpp"
#include "covey/metrics/options.hpp"
#include "covey/metrics/silhouette.hpp"
#include "covey/metrics/summarize.hpp"
#include "covey/metrics/summary.hpp"

namespace covey {

/// Each cluster's label, mean, weight, SSE and spread, in O(n d) time. `sse`, `calinski_harabasz`
/// and `davies_bouldin` also take the result, so one summary can serve all three.
template <PointSource P, LabelRange R>
[[nodiscard]] Summary<detail::LabelOf<R>> summarize(
    const P& points, const R& labels, std::span<const typename P::Scalar> weights = {},
    const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return detail::summarize(
      detail::checked_for_summary<typename P::Scalar>(points, weights, options),
      detail::label_span(labels), options.instruction_set);
}

/// The weighted sum of squared distances from the rows to their clusters' means.
template <PointSource P, LabelRange R>
[[nodiscard]] double sse(const P& points, const R& labels,
                         std::span<const typename P::Scalar> weights = {},
                         const MetricOptions& options = {}) {
  return sse(summarize(points, labels, weights, options));
}

/// The Calinski-Harabasz index of the rows' summary; higher is better.
template <PointSource P, LabelRange R>
[[nodiscard]] double calinski_harabasz(const P& points, const R& labels,
                                       std::span<const typename P::Scalar> weights = {},
                                       const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return calinski_harabasz(detail::summarize_in_any_unit<typename P::Scalar>(
      points, detail::label_span(labels), weights, options));
}

/// The Davies-Bouldin index of the rows' summary; lower is better.
template <PointSource P, LabelRange R>
[[nodiscard]] double davies_bouldin(const P& points, const R& labels,
                                    std::span<const typename P::Scalar> weights = {},
                                    const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return davies_bouldin(detail::summarize_in_any_unit<typename P::Scalar>(
                            points, detail::label_span(labels), weights, options),
                        options);
}

/// Each row's silhouette (Rousseeuw, 1987): (b - a) / max(a, b), where a is its mean distance to
/// the rest of its cluster and b the least such mean for another cluster. It is 0 for a row that is
/// alone, and NaN for one that is left out. It needs two clusters, O(n^2 d) time and O(n d) memory.
template <PointSource P, LabelRange R>
[[nodiscard]] std::vector<double> silhouette_values(
    const P& points, const R& labels, std::span<const typename P::Scalar> weights = {},
    const SilhouetteOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return detail::silhouette_values<typename P::Scalar>(points, detail::label_span(labels), weights,
                                                       options);
}

/// The weighted mean of `silhouette_values`, from -1 to 1; higher is better.
template <PointSource P, LabelRange R>
[[nodiscard]] double silhouette(const P& points, const R& labels,
                                std::span<const typename P::Scalar> weights = {},
                                const SilhouetteOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return detail::mean_of_scored(silhouette_values(points, labels, weights, options), weights);
}

// The rest compare two labelings of the same rows, in O(n) memory. To them `noise` is a label like
// any other. Each is 1 where the two group the rows alike.

/// The mutual information over the arithmetic mean of the two entropies, from 0 to 1.
template <LabelRange A, LabelRange B>
[[nodiscard]] double normalized_mutual_info(const A& first, const B& second,
                                            const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return detail::normalized_mutual_info(detail::find_contingency(
      detail::label_span(first), detail::label_span(second), options.threads));
}

/// The share of all pairs of rows that both labelings put together or both put apart.
template <LabelRange A, LabelRange B>
[[nodiscard]] double rand_index(const A& first, const B& second,
                                const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return detail::rand_index(detail::find_contingency(detail::label_span(first),
                                                     detail::label_span(second), options.threads));
}

/// The Rand index, rescaled so that chance gives 0 on average (Hubert and Arabie, 1985).
template <LabelRange A, LabelRange B>
[[nodiscard]] double adjusted_rand_index(const A& first, const B& second,
                                         const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  return detail::adjusted_rand_index(detail::find_contingency(
      detail::label_span(first), detail::label_span(second), options.threads));
}

}  // namespace covey
