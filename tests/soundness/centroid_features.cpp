#include <algorithm>
#include <cstdint>

#include "covey/backend/eigen.hpp"
#include "covey/choose_k.hpp"
#include "covey/kmeans.hpp"
#include "covey/mini_batch.hpp"
#include "covey/online_vq.hpp"
#include "covey/sharding.hpp"
#include "soundness/features.hpp"

namespace covey::test {
namespace {

template <class T>
Digest digest_of_fit(const Clustering<T>& fit) {
  return digest_of(fit.centroids, fit.labels, fit.sizes, fit.sse, fit.iterations, fit.stop);
}

/// A callback of any arguments that tells the input, and returns `result`.
template <class T, class Result>
auto callback(const Input<T>& input, Result result) {
  return [&input, result](const auto&...) {
    input.on_callback();
    return result;
  };
}

/// Fills in what the input decides.
template <class T>
KMeansOptions completed(KMeansOptions options, const Input<T>& input) {
  options.clusters = input.clusters;
  options.max_iterations = 6;
  options.threads = input.threads;
  options.on_progress = callback(input, true);
  return options;
}

template <class T>
KMeans<T> kmeans_for(const Input<T>& input, const KMeansOptions& options = {}) {
  return KMeans<T>(completed(options, input), Cpu(input.instruction_set));
}

template <class T>
Points<T> first_rows(const Input<T>& input) {
  return Points<T>(input.points).middle_rows(0, input.clusters);
}

template <class T>
struct InputBlocks {
  const Input<T>& input;

  [[nodiscard]] Index rows() const { return input.points.rows(); }
  [[nodiscard]] Index cols() const { return input.points.cols(); }
  void read(Index first, Index count, T* to) const {
    input.on_callback();
    std::copy_n(&input.points(first, 0), count * cols(), to);
  }
};

template <class T>
void add_options(Features<T>& features) {
  const auto add = [&](const std::string& name, const KMeansOptions& options) {
    features.push_back({"k-means, " + name, [options](const Input<T>& input) {
                          return digest_of_fit(
                              kmeans_for(input, options).fit(input.points, input.weights));
                        }});
  };
  for (const Algorithm algorithm :
       {Algorithm::automatic, Algorithm::lloyd, Algorithm::bounds, Algorithm::kd_tree}) {
    add(std::string(name(algorithm)), {.algorithm = algorithm});
  }
  add("restarts", {.restarts = 2, .seeding = Seeding::random_rows});
  add("centroid change", {.tolerance = 0.1, .stop_rule = StopRule::centroid_change});
  add("loss quality", {.tolerance = 0.01, .stop_rule = StopRule::loss_quality});
  add("refined", {.refine = true});
  add("cosine", {.metric = Metric::cosine()});
  add("Manhattan", {.metric = Metric::manhattan()});
  add("sample", {.sample_size = 400});
}

template <class T>
Digest fit_within_sizes(const Input<T>& input) {
  const Index mean = input.points.rows() / input.clusters;
  const KMeansOptions limits = {.min_size = mean / 2, .max_size = mean + mean / 8 + 1};
  return digest_of_fit(kmeans_for(input, limits).fit(input.points, input.weights));
}

template <class T>
Digest fit_on_eigen(const Input<T>& input) {
  return digest_of_fit(KMeans<T, EigenBackend>(completed({}, input))
                           .fit_from(first_rows(input), input.points, input.weights));
}

template <class T>
Digest fit_blocks(const Input<T>& input) {
  return digest_of_fit(kmeans_for(input).fit(InputBlocks<T>{input}, input.weights));
}

/// Takes the bytes of the points for points of their own, stored by columns and then by rows.
template <class T>
Digest fit_bytes(const Input<T>& input) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(input.points.data());
  const Index rows = input.points.rows();
  const Index cols = input.points.cols();
  const Clustering<T> fit = kmeans_for(input).fit(Points(bytes, rows, cols, 1, rows));
  return digest_of(digest_of_fit(fit), fit.predict(Points(bytes, rows, cols), input.threads));
}

template <class T>
Digest choose_clusters(const Input<T>& input) {
  ChooseKOptions options = {.most = 4, .silhouette_sample = 300, .kmeans = completed({}, input)};
  options.kmeans.clusters = 0;
  const Choice<T> choice =
      choose_k(input.points, options, input.weights, Cpu(input.instruction_set));
  Digest digest = digest_of_fit(choice.best);
  for (const Candidate<T>& candidate : choice.candidates) {
    mix(digest, digest_of(candidate.centroids, candidate.sse, candidate.silhouette,
                          candidate.calinski_harabasz, candidate.davies_bouldin));
  }
  return digest;
}

template <class T>
Digest query_codebook(const Input<T>& input) {
  const Codebook<T> codebook(first_rows(input), input.threads, Cpu(input.instruction_set));
  const Neighbors neighbors = codebook.nearest(input.points, 3);
  return digest_of(codebook.nearest(input.points), neighbors.labels, neighbors.distances,
                   codebook.distances(input.points));
}

template <class T>
Digest fit_mini_batches(const Input<T>& input) {
  MiniBatchKMeans<T> kmeans({.clusters = input.clusters,
                             .batch_size = input.points.rows() / 2,
                             .batches = 4,
                             .threads = input.threads,
                             .on_progress = callback(input, true)},
                            Cpu(input.instruction_set));
  kmeans.partial_fit(first_rows(input));
  kmeans.partial_fit(input.points, input.weights);
  return digest_of(kmeans.centroids(), digest_of_fit(kmeans.fit(input.points, input.weights)));
}

template <class T>
Digest quantize_online(const Input<T>& input) {
  OnlineVQ<T> vq({.clusters = input.clusters,
                  .epochs = 1,
                  .step = callback(input, 0.1),
                  .threads = input.threads},
                 Cpu(input.instruction_set));
  vq.partial_fit(input.points);
  const Label label = vq.update({input.points.data(), input.points.data() + input.points.cols()});
  return digest_of(label, vq.centroids(), digest_of_fit(vq.fit(input.points)));
}

template <class T>
Digest fit_shards(const Input<T>& input, Strategy strategy) {
  Sharding sharding = {.strategy = strategy, .shards = 3, .first_iterations = 2};
  sharding.vq = {.epochs = 1, .period = input.points.rows() / 10, .step = callback(input, 0.1)};
  std::string saved;
  if (strategy == Strategy::distribute_repeat) {
    sharding.checkpoints.load = callback(input, std::string());
    sharding.checkpoints.save = [&](const std::string& state) {
      input.on_callback();
      saved = state;
    };
  }
  const std::span<const T> weights(input.weights.data(),
                                   detail::is_vq(strategy) ? 0 : input.weights.size());
  const Clustering<T> fit =
      ShardedKMeans<T>(completed({}, input), sharding, Cpu(input.instruction_set))
          .fit(input.points, weights);
  // Timing decides all else of an asynchronous fit.
  if (strategy == Strategy::vq_asynchronous) return digest_of(fit.labels.size());
  return digest_of(digest_of_fit(fit), saved);
}

}  // namespace

template <Scalar T>
void add_centroid_features(Features<T>& features) {
  add_options(features);
  features.push_back({"k-means, size limits", fit_within_sizes<T>});
  features.push_back({"k-means, Eigen", fit_on_eigen<T>});
  features.push_back({"k-means, block source", fit_blocks<T>});
  features.push_back({"k-means, bytes", fit_bytes<T>});
  features.push_back({"choose_k", choose_clusters<T>});
  features.push_back({"codebook", query_codebook<T>});
  features.push_back({"mini-batch", fit_mini_batches<T>});
  features.push_back({"online VQ", quantize_online<T>});
  for (const Strategy strategy : all_strategies) {
    features.push_back({"shards, " + std::string(name(strategy)),
                        [strategy](const Input<T>& input) { return fit_shards(input, strategy); }});
  }
}

template void add_centroid_features(Features<float>&);
template void add_centroid_features(Features<double>&);

}  // namespace covey::test
