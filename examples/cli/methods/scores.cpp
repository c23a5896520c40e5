#include <algorithm>
#include <numeric>

#include "covey/metrics.hpp"
#include "methods/methods.hpp"

namespace covey::cli {
namespace {

template <Scalar T>
Scores score_shapes(const Cloud<T>& cloud, const Outcome& outcome, const Request& request) {
  const Labels& labels = outcome.clusters.labels;
  const MetricOptions options = {.threads = request.threads};
  Scores scores;
  const bool is_euclidean = request.metric == Metric::euclidean();
  if (outcome.sse && (cloud.mapped || !is_euclidean)) {
    return {{{is_euclidean ? "sse" : "total_distance", *outcome.sse}}, {}};
  }
  // A cluster without weight has no mean.
  scores.means.setConstant(outcome.cluster_count, cloud.points.cols(), NAN);
  if (outcome.cluster_count == 0) return scores;
  const Summary<> summary = summarize(cloud.points, labels, cloud.weights, options);
  for (Index i = 0; i < summary.clusters(); ++i) {
    scores.means.row(summary.labels[i]) = summary.means.row(i);
  }
  if (!is_euclidean) return scores;

  scores.metrics.push_back({"sse", outcome.sse ? *outcome.sse : sse(summary)});
  if (summary.clusters() < 2) return scores;
  const double weight = std::reduce(summary.weights.begin(), summary.weights.end());
  if (weight > static_cast<double>(summary.clusters()) * (1 + 1e-9)) {
    scores.metrics.push_back({"calinski_harabasz", calinski_harabasz(summary)});
  }
  scores.metrics.push_back({"davies_bouldin", davies_bouldin(summary, options)});
  if (const std::optional<Index> rows = request.silhouette_rows; rows && outcome.sweep.empty()) {
    const SilhouetteOptions sampling = {.sample = *rows, .threads = request.threads};
    scores.metrics.push_back(
        {"silhouette", silhouette(cloud.points, labels, cloud.weights, sampling)});
  }
  return scores;
}

/// Compares the rows whose truth is known.
void add_agreement(const Labels& labels, const Labels& truth, int threads, Scores& scores) {
  Labels known;
  Labels found;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    if (truth[row] == no_label) continue;
    known.push_back(truth[row]);
    found.push_back(labels[row]);
  }
  if (known.size() < truth.size()) scores.metrics.push_back({"rows_with_truth", std::ssize(known)});
  if (known.empty()) return;
  scores.metrics.push_back({"nmi", normalized_mutual_info(known, found, {.threads = threads})});
  scores.metrics.push_back({"ari", adjusted_rand_index(known, found, {.threads = threads})});
}

}  // namespace

Scores score_clusters(const Data& data, const Outcome& outcome, const Request& request) {
  Scores scores = std::visit(
      [&](const auto& cloud) { return score_shapes(cloud, outcome, request); }, data.cloud);
  add_agreement(outcome.clusters.labels, data.truth.labels, request.threads, scores);
  return scores;
}

}  // namespace covey::cli
