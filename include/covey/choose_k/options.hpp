#pragma once

#include <string_view>

#include "covey/core/require.hpp"
#include "covey/kmeans/options.hpp"

namespace covey {

/// The score by which `choose_k` recommends a number of clusters.
enum class Criterion {
  silhouette,         ///< the highest, on a sample of the rows
  calinski_harabasz,  ///< the highest
  davies_bouldin,     ///< the lowest
};

constexpr std::string_view name(Criterion criterion) {
  constexpr std::string_view names[] = {"silhouette", "calinski_harabasz", "davies_bouldin"};
  return names[static_cast<int>(criterion)];
}

struct ChooseKOptions {
  /// The fewest clusters to try: 1 or more. One cluster has an SSE, but no scores.
  Index least = 2;
  /// The most clusters to try: at least 2 and `least`, and at most the number of rows.
  Index most = 0;
  Criterion criterion = Criterion::silhouette;
  /// How many rows the silhouette is taken on. With 0: 1,000 or 20 times `most`, whichever is more.
  Index silhouette_sample = 0;
  /// How to fit. `seeding` and `restarts` serve the first fit, and `on_progress` is called after
  /// each. `clusters`, `sample_size`, `metric` and the size limits must keep their defaults.
  KMeansOptions kmeans = {};
};

namespace detail {

inline void check(const ChooseKOptions& options) {
  require(options.least >= 1, "least is ", options.least, "; it must be 1 or more");
  require(options.most >= 2 && options.most >= options.least, "most is ", options.most,
          "; it must be 2 or more, and not below least, ", options.least);
  check_choice("criterion", options.criterion, Criterion::davies_bouldin);
  require(options.silhouette_sample == 0 || options.silhouette_sample >= 2, "silhouette_sample is ",
          options.silhouette_sample, "; it must be 2 or more, or 0 for the default");

  KMeansOptions fit = options.kmeans;
  require(fit.clusters == 0, "kmeans.clusters is ", fit.clusters,
          "; choose_k takes least and most in its place");
  require(fit.sample_size == 0, "kmeans.sample_size is ", fit.sample_size,
          ", which choose_k does not support");
  require(fit.metric == Metric::euclidean(), "kmeans.metric is ", name(fit.metric),
          ", which choose_k does not support");
  require(!has_size_limits(fit), "kmeans.min_size or kmeans.max_size is set, which choose_k does ",
          "not support");
  require(fit.max_iterations != 0, "kmeans.max_iterations is 0; choose_k needs 1 or more");
  fit.clusters = options.most;
  check(fit);
}

}  // namespace detail
}  // namespace covey
