#include "covey/kmeans.hpp"

#include "activity.hpp"
#include "covey/backend/eigen.hpp"
#include "covey/mini_batch.hpp"
#include "covey/sharding.hpp"
#include "methods/methods.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

using Curves = std::vector<std::vector<double>>;

KMeansOptions watched_options(const Request& request, Activity& activity, Curves& curves) {
  KMeansOptions options = request.kmeans.options;
  options.threads = request.threads;
  const bool is_plotted = request.output.plot_kind == PlotKind::convergence;
  options.on_progress = [&, options, is_plotted, run = -1](const Progress& progress) mutable {
    if (is_plotted) {
      if (std::exchange(run, progress.restart) != progress.restart) curves.emplace_back();
      curves.back().push_back(progress.sse());
    }
    const double done = static_cast<double>(progress.iteration) / options.max_iterations;
    activity.advance((progress.restart + done) / options.restarts,
                     join("iteration ", progress.iteration, "; Ctrl-C stops here"));
    return !InterruptGuard::is_stop_asked();
  };
  return options;
}

MiniBatchOptions watched_mini_batch_options(const Request& request, Activity& activity) {
  MiniBatchOptions options = request.kmeans.mini_batch;
  options.clusters = request.kmeans.options.clusters;
  options.seed = request.kmeans.options.seed;
  options.threads = request.threads;
  options.on_progress = [&](Index done, Index planned) {
    activity.advance(static_cast<double>(done) / static_cast<double>(planned), "Ctrl-C stops here");
    return !InterruptGuard::is_stop_asked();
  };
  return options;
}

template <Scalar T, class Backend>
Clustering<T> fit_on(const Cloud<T>& cloud, const Request& request, Activity& activity,
                     Curves& curves) {
  const Source<T> source = cloud.mapped ? Source<T>(*cloud.mapped) : Source<T>(cloud.points);
  if (request.kmeans.is_mini_batch) {
    return MiniBatchKMeans<T, Backend>(watched_mini_batch_options(request, activity))
        .fit(source, cloud.weights);
  }
  const KMeansOptions options = watched_options(request, activity, curves);
  if (request.kmeans.is_sharded) {
    return ShardedKMeans<T, Backend>(options, request.kmeans.sharding)
        .fit(cloud.points, cloud.weights);
  }
  return KMeans<T, Backend>(options).fit(source, cloud.weights);
}

template <Scalar T>
Outcome fit_cloud(const Cloud<T>& cloud, const Request& request, Activity& activity) {
  const KMeansRequest& kmeans = request.kmeans;
  const bool is_eigen = kmeans.backend == BackendChoice::eigen;
  Outcome outcome;
  const InterruptGuard guard;
  Clustering<T> fit = (is_eigen ? fit_on<T, EigenBackend>
                                : fit_on<T, Cpu>)(cloud, request, activity, outcome.curves);
  outcome.clusters.labels = std::move(fit.labels);
  outcome.cluster_count = fit.centroids.rows();
  outcome.centroids = fit.centroids.template cast<double>();
  outcome.sse = fit.sse;
  outcome.is_interrupted = InterruptGuard::is_stop_asked();
  outcome.facts = {
      {"algorithm", std::string(kmeans.is_mini_batch ? "mini_batch" : name(fit.algorithm))},
      {"backend", std::string(is_eigen ? EigenBackend::name : Cpu::name)},
      {kmeans.is_mini_batch ? "batches" : "iterations", Index{fit.iterations}},
      {"stop", std::string(name(fit.stop))}};
  if (fit.sample_size > 0) outcome.facts.push_back({"sample_size", fit.sample_size});
  if (kmeans.is_sharded) {
    outcome.facts.push_back({"strategy", std::string(name(kmeans.sharding.strategy))});
  }
  return outcome;
}

template <Scalar T>
Outcome predict_cloud(const Cloud<T>& cloud, const Matrix<double>& centroids, int threads) {
  Outcome outcome;
  outcome.clusters.labels =
      Codebook<T>(Matrix<T>(centroids.cast<T>()), threads).nearest(cloud.points);
  outcome.cluster_count = centroids.rows();
  outcome.centroids = centroids;
  long double sse = 0;
  for (Index row = 0; row < cloud.points.rows(); ++row) {
    const Eigen::Map<const Eigen::RowVectorX<T>> point(cloud.points.row(row), centroids.cols());
    const auto centroid = centroids.row(outcome.clusters.labels[row]);
    const double weight = cloud.weights.empty() ? 1 : cloud.weights[row];
    sse += weight * (point.template cast<double>() - centroid).squaredNorm();
  }
  outcome.sse = static_cast<double>(sse);
  return outcome;
}

}  // namespace

Outcome fit_kmeans(const Data& data, const Request& request, Activity& activity) {
  if (const Index clusters = request.kmeans.options.clusters; clusters > data.rows()) {
    fail("-k is ", clusters, ", but there ", data.rows() == 1 ? "is" : "are", " only ",
         counted(data.rows(), "complete row"));
  }
  return std::visit([&](const auto& cloud) { return fit_cloud(cloud, request, activity); },
                    data.cloud);
}

Outcome predict_clusters(const Data& data, const Matrix<double>& centroids, int threads) {
  return std::visit([&](const auto& cloud) { return predict_cloud(cloud, centroids, threads); },
                    data.cloud);
}

}  // namespace covey::cli
