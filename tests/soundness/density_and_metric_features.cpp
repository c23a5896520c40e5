#include <algorithm>
#include <cstdint>

#include "covey/density.hpp"
#include "covey/metrics.hpp"
#include "soundness/features.hpp"

namespace covey::test {
namespace {

constexpr Index dense_count = 5;

Digest digest_of_clusters(const DensityClustering& found) {
  return digest_of(found.labels, found.is_core, found.clusters);
}

Digest digest_of_ordering(const ClusterOrdering& found) {
  return digest_of(found.order, found.reachability, found.core_distance, found.predecessor);
}

/// A distance that occurs among the points, so that some pairs lie exactly at it.
template <class T>
double median_core_distance(const Input<T>& input) {
  const std::vector<double> curve =
      k_distance_curve(input.points, {dense_count, {}, input.threads}, Cpu(input.instruction_set));
  return std::max(1e-300, curve[curve.size() / 2]);
}

template <class T>
Digest run_dbscan(const Input<T>& input) {
  const double eps = median_core_distance(input);
  const DensityClustering found = dbscan(input.points, {eps, dense_count, {}, input.threads},
                                         input.weights, Cpu(input.instruction_set));
  return digest_of(eps, digest_of_clusters(found),
                   found.predict(input.points, input.points, input.threads));
}

template <class T>
Digest run_optics(const Input<T>& input, Metric metric) {
  const ClusterOrdering found =
      optics(input.points, {.min_points = dense_count, .metric = metric, .threads = input.threads},
             Cpu(input.instruction_set));
  return digest_of(
      digest_of_ordering(found), extract_xi(found, 0.05).labels,
      digest_of_clusters(extract_dbscan(found, std::max(1e-300, found.core_distance[1]))));
}

/// Takes the bytes of the points for latitudes and longitudes.
template <class T>
Digest run_optics_on_sphere(const Input<T>& input) {
  const auto* bytes = reinterpret_cast<const std::int8_t*>(input.points.data());
  Input<T> places = input;
  places.points = Matrix<T>(input.points.rows(), 2);
  for (Index i = 0; i < places.points.size(); ++i) places.points.data()[i] = T(bytes[i]) / 2;
  return run_optics(places, Metric::great_circle(Angle::degrees, earth_radius_km));
}

template <class T>
Digest run_hdbscan(const Input<T>& input) {
  const DensityHierarchy found =
      hdbscan(input.points, {.threads = input.threads}, Cpu(input.instruction_set));
  Digest digest = digest_of(found.labels, found.probabilities, found.condensed_tree.lambda);
  for (const SpanningEdge edge : found.spanning_tree) {
    mix(digest, digest_of(edge.low, edge.high, edge.weight));
  }
  for (const auto& cluster : found.condensed_tree.clusters) mix(digest, cluster.stability);
  return digest;
}

template <class T>
Digest run_on_graph(const Input<T>& input) {
  const NeighborGraph graph =
      neighbor_graph(input.points, {.eps = median_core_distance(input), .threads = input.threads},
                     Cpu(input.instruction_set));
  const std::vector<double> weights(graph.rows(), 0.7);
  return digest_of(digest_of_clusters(dbscan(graph, dense_count, weights)),
                   digest_of_ordering(optics(graph, dense_count)));
}

/// A label below `count` for each row, or noise.
Labels random_labels(Index rows, Index count) {
  detail::Random random(count);
  Labels labels(rows);
  for (Label& label : labels) label = static_cast<Label>(random.below(count + 1) - 1);
  return labels;
}

template <class T>
Digest score_summary(const Input<T>& input) {
  const Labels labels = random_labels(input.points.rows(), input.clusters);
  const MetricOptions options = {input.threads, input.instruction_set};
  const Summary<> summary = summarize(input.points, labels, input.weights, options);
  return digest_of(summary.means, summary.weights, summary.sse, summary.spreads, sse(summary),
                   calinski_harabasz(input.points, labels, {}, options),
                   davies_bouldin(input.points, labels, input.weights, options));
}

template <class T>
Digest score_silhouette(const Input<T>& input) {
  const Labels labels = random_labels(input.points.rows(), input.clusters);
  const SilhouetteOptions options = {700, 0, input.threads, input.instruction_set};
  return digest_of(silhouette_values(input.points, labels, {}, options),
                   silhouette(input.points, labels, input.weights, options));
}

/// Labelings longer than the points, since short ones get no threads.
template <class T>
Digest score_agreement(const Input<T>& input) {
  const Labels first = random_labels(4 * input.points.size(), input.clusters);
  const Labels second = random_labels(4 * input.points.size(), 7);
  const MetricOptions options = {input.threads, input.instruction_set};
  return digest_of(normalized_mutual_info(first, second, options),
                   rand_index(first, second, options), adjusted_rand_index(first, second, options));
}

}  // namespace

template <Scalar T>
void add_density_and_metric_features(Features<T>& features) {
  features.push_back({"DBSCAN", run_dbscan<T>});
  features.push_back({"OPTICS", [](const Input<T>& input) { return run_optics(input, {}); }});
  features.push_back({"OPTICS, cosine",
                      [](const Input<T>& input) { return run_optics(input, Metric::cosine()); }});
  features.push_back({"OPTICS, great circle", run_optics_on_sphere<T>});
  features.push_back({"HDBSCAN", run_hdbscan<T>});
  features.push_back({"neighbour graph", run_on_graph<T>});
  features.push_back({"summary", score_summary<T>});
  features.push_back({"silhouette", score_silhouette<T>});
  features.push_back({"agreement", score_agreement<T>});
}

template void add_density_and_metric_features(Features<float>&);
template void add_density_and_metric_features(Features<double>&);

}  // namespace covey::test
