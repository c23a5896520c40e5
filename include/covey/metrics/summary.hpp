#pragma once

// The metrics that need only a few figures for each cluster, however those were gathered.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "covey/core/exact_sum.hpp"
#include "covey/core/points.hpp"
#include "covey/core/rounded.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/frame.hpp"
#include "covey/metrics/options.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey {

/// Figures for each cluster, in ascending order of label. `L` is the type of the labels.
template <class L = Label>
struct Summary {
  std::vector<L> labels;
  Matrix<double> means;         ///< one in each row: the exact weighted sum over the weight
  std::vector<double> weights;  ///< without weights, the number of rows
  std::vector<double> sse;      ///< the weighted sum of squared distances to the mean
  std::vector<double> spreads;  ///< the weighted mean distance to the mean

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
  require_each("summary.weights", summary.weights);
  require_each("summary.sse", summary.sse);
  require_each("summary.spreads", summary.spreads);
}

/// The weighted sum of squared distances from some points to their mean, whose weight is `weight`.
template <Scalar T>
double scatter(const Dataset<T>& points, double weight) {
  // Offsets from the heaviest point keep the digits that a far origin would take.
  const std::span<const T> weights = points.weights();
  const T* origin = points.row(std::max_element(weights.begin(), weights.end()) - weights.begin());
  std::vector<double> mean(points.cols());
  for (Index row = 0; row < points.rows(); ++row) {
    const double share = weights[row] / weight;
    for (Index col = 0; col < points.cols(); ++col) {
      mean[col] += rounded(share * (points.row(row)[col] - origin[col]));
    }
  }
  ExactSum sum;
  for (Index row = 0; row < points.rows(); ++row) {
    double squared = 0;
    for (Index col = 0; col < points.cols(); ++col) {
      const double difference = (points.row(row)[col] - origin[col]) - mean[col];
      squared += rounded(difference * difference);
    }
    sum.add(weights[row] * squared);
  }
  return sum.value();
}

/// The mean over clusters of the greatest ratio of two spreads to the distance between two means.
template <Scalar T>
double mean_worst_ratio(const Dataset<T>& means, std::span<const double> spreads) {
  const Frame<T> frame(means.points(), means.magnitudes().largest);
  const KdTree tree(means, frame, 64);
  const double widest = *std::max_element(spreads.begin(), spreads.end());
  constexpr double infinity = std::numeric_limits<double>::infinity();

  std::atomic<bool> is_infinite = false;
  PerWorker<ExactSum> sums(means.threads());
  parallel_blocks(means.rows(), 16, means.threads(), [&](Range range, int worker) {
    std::vector<float> mapped(means.cols());
    for (Index position = range.first; position < range.last && !is_infinite; ++position) {
      const Index cluster = tree.points().ids[position];
      const double most_spread = spreads[cluster] + widest;
      double worst = 0;
      frame.map_point(means.row(cluster), mapped.data());
      tree.visit_near(mapped.data(), HUGE_VALF, [&](Index other) {
        if (other != cluster) {
          const double gap = std::sqrt(means.distance(means.row(cluster), means.row(other)));
          worst = std::max(worst, gap > 0 ? (spreads[cluster] + spreads[other]) / gap : infinity);
        }
        // Beyond this, not even the widest cluster would give a greater ratio.
        const double reach = most_spread > 0 ? most_spread / worst : 0;
        return frame.length_above(reach * reach);
      });
      if (worst == infinity) {
        is_infinite = true;
      } else {
        sums[worker].add(worst);
      }
    }
  });
  return is_infinite ? infinity : total(sums) / static_cast<double>(means.rows());
}

}  // namespace detail

/// The sum of all clusters' SSE.
template <class L>
[[nodiscard]] double sse(const Summary<L>& summary) {
  detail::check(summary);
  return detail::exact_total(summary.sse);
}

/// The variance between clusters over that within them (Calinski and Harabasz, 1974); higher is
/// better. It is 0 if all means coincide, and otherwise infinite if the SSE is 0. It needs two
/// clusters, and a total weight above their number.
template <class L>
[[nodiscard]] double calinski_harabasz(const Summary<L>& summary) {
  const double within = sse(summary);
  detail::require_two_clusters("labels", summary.clusters(), "calinski_harabasz");
  const auto clusters = static_cast<double>(summary.clusters());
  const double weight = detail::exact_total(summary.weights);
  detail::require(weight > clusters, "labels has ", summary.clusters(),
                  " clusters, whose rows have a total weight of ", weight,
                  "; calinski_harabasz needs more weight than clusters");
  using Mean = typename decltype(summary.means)::Scalar;
  const Dataset<Mean> means("summary.means", summary.means, summary.weights, simd::kernels_for(),
                            1);
  const double between = detail::scatter(means, weight);
  return between > 0 ? between / within * ((weight - clusters) / (clusters - 1)) : 0;
}

/// How much each cluster resembles the one most like it, on average (Davies and Bouldin, 1979);
/// lower is better. It is infinite if two means coincide, and needs two clusters. A kd-tree spares
/// most pairs of clusters in few dimensions; at worst it takes O(k^2 d) time, in O(k d) memory.
template <class L>
[[nodiscard]] double davies_bouldin(const Summary<L>& summary, const MetricOptions& options = {}) {
  detail::check(summary);
  detail::require_two_clusters("labels", summary.clusters(), "davies_bouldin");
  const double work =
      static_cast<double>(summary.clusters()) * static_cast<double>(summary.means.size());
  using Mean = typename decltype(summary.means)::Scalar;
  const Dataset<Mean> means("summary.means", summary.means, {},
                            simd::kernels_for(options.instruction_set),
                            detail::thread_count(options.threads, work));
  return detail::mean_worst_ratio(means, summary.spreads);
}

}  // namespace covey
