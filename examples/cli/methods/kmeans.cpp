#include "covey/kmeans.hpp"

#include "activity.hpp"
#include "covey/backend/eigen.hpp"
#include "covey/backend/named_device.hpp"
#include "covey/choose_k.hpp"
#include "covey/mini_batch.hpp"
#include "covey/sharding.hpp"
#include "methods/methods.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

using Curves = std::vector<std::vector<double>>;

KMeansOptions options_of(const Request& request) {
  KMeansOptions options = request.kmeans.options;
  options.threads = request.threads;
  options.metric = request.metric;
  return options;
}

KMeansOptions watched_options(const Request& request, Activity& activity, Curves& curves) {
  KMeansOptions options = options_of(request);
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
  options.metric = request.metric;
  options.on_progress = [&](Index done, Index planned) {
    activity.advance(static_cast<double>(done) / static_cast<double>(planned), "Ctrl-C stops here");
    return !InterruptGuard::is_stop_asked();
  };
  return options;
}

ChooseKOptions watched_sweep_options(const Request& request, Index rows, Activity& activity) {
  ChooseKOptions options = {.least = request.kmeans.options.clusters,
                            .most = *request.kmeans.most_clusters,
                            .criterion = request.kmeans.criterion,
                            .kmeans = options_of(request)};
  if (const std::optional<Index> sample = request.silhouette_rows) {
    options.silhouette_sample = *sample > 0 ? *sample : rows;
  }
  const auto fits = static_cast<double>(options.most - options.least + 1);
  options.kmeans.clusters = 0;
  options.kmeans.on_progress = [&activity, fits](const Progress& progress) {
    activity.advance(progress.iteration / fits, "Ctrl-C stops here");
    return !InterruptGuard::is_stop_asked();
  };
  return options;
}

template <Scalar T>
Clustering<T> best_of(Choice<T> choice, Criterion criterion, Outcome& outcome) {
  for (const Candidate<T>& one : choice.candidates) {
    outcome.sweep.push_back(
        {one.clusters, {one.sse, one.silhouette, one.calinski_harabasz, one.davies_bouldin}});
  }
  outcome.facts.push_back({"criterion", std::string(name(criterion))});
  outcome.facts.push_back({"silhouette_rows", choice.silhouette_sample});
  return std::move(choice.best);
}

template <Scalar T, class Backend>
Clustering<T> fit_on(const Backend& backend, const Cloud<T>& cloud, const Request& request,
                     Activity& activity, Outcome& outcome) {
  const KMeansRequest& kmeans = request.kmeans;
  if (kmeans.most_clusters) {
    const ChooseKOptions options = watched_sweep_options(request, cloud.points.rows(), activity);
    return best_of(choose_k(cloud.points, options, cloud.weights, backend), kmeans.criterion,
                   outcome);
  }
  const Source<T> source = cloud.mapped ? Source<T>(*cloud.mapped) : Source<T>(cloud.points);
  if (kmeans.is_mini_batch) {
    return MiniBatchKMeans<T, Backend>(watched_mini_batch_options(request, activity), backend)
        .fit(source, cloud.weights);
  }
  const KMeansOptions options = watched_options(request, activity, outcome.curves);
  if (kmeans.is_sharded) {
    outcome.facts.push_back({"strategy", std::string(name(kmeans.sharding.strategy))});
    return ShardedKMeans<T, Backend>(options, kmeans.sharding, backend)
        .fit(cloud.points, cloud.weights);
  }
  return KMeans<T, Backend>(options, backend).fit(source, cloud.weights);
}

/// Fits on the back end that was asked for, and says in `outcome` which that was.
template <Scalar T>
Clustering<T> fit_as_asked(const Cloud<T>& cloud, const Request& request, Activity& activity,
                           Outcome& outcome) {
  const auto fit = [&](std::string_view name, const auto& backend) {
    outcome.facts.insert(outcome.facts.begin(), {"backend", std::string(name)});
    return fit_on(backend, cloud, request, activity, outcome);
  };
  const BackendChoice choice = request.kmeans.backend;
  if (choice == BackendChoice::cpu) return fit(Cpu::name, Cpu());
  if (choice == BackendChoice::eigen) return fit(EigenBackend::name, EigenBackend());
  const char* name = choice == BackendChoice::cuda ? "cuda" : "opencl";
  const DeviceBackend device = named_device(name, request.kmeans.device);
  outcome.facts.push_back({"device", device.device_name()});
  return fit(name, device);
}

void add_metric(Metric metric, Outcome& outcome) {
  if (metric != Metric::euclidean()) outcome.facts.push_back({"metric", std::string(name(metric))});
}

template <Scalar T>
Outcome fit_cloud(const Cloud<T>& cloud, const Request& request, Activity& activity) {
  const bool is_mini_batch = request.kmeans.is_mini_batch;
  Outcome outcome;
  const InterruptGuard guard;
  Clustering<T> fit = fit_as_asked(cloud, request, activity, outcome);
  outcome.clusters.labels = std::move(fit.labels);
  outcome.cluster_count = fit.centroids.rows();
  outcome.centroids = fit.centroids.template cast<double>();
  outcome.sse = fit.sse;
  outcome.is_interrupted = InterruptGuard::is_stop_asked();

  std::vector<Fact>& facts = outcome.facts;
  facts.insert(facts.begin(),
               {"algorithm", std::string(is_mini_batch ? "mini_batch" : name(fit.algorithm))});
  add_metric(request.metric, outcome);
  if (fit.sample_size > 0) facts.push_back({"sample_size", fit.sample_size});
  facts.push_back({is_mini_batch ? "batches" : "iterations", Index{fit.iterations}});
  facts.push_back({"stop", std::string(name(fit.stop))});
  return outcome;
}

template <Scalar T>
Outcome predict_cloud(const Cloud<T>& cloud, const Model& model, int threads) {
  const Codebook<T> codebook(Matrix<T>(model.centroids.cast<T>()), model.metric, threads);
  Outcome outcome;
  outcome.clusters.labels = codebook.nearest(cloud.points);
  outcome.cluster_count = model.centroids.rows();
  outcome.centroids = model.centroids;
  const Dataset<T> data =
      detail::dataset_for<T>(Cpu(), cloud.points, cloud.weights, 1, threads, model.metric);
  outcome.sse = detail::sum_of_squares(data, outcome.clusters.labels, codebook.centroids());
  add_metric(model.metric, outcome);
  return outcome;
}

}  // namespace

Outcome fit_kmeans(const Data& data, const Request& request, Activity& activity) {
  const KMeansRequest& kmeans = request.kmeans;
  if (const Index most = kmeans.most_clusters.value_or(kmeans.options.clusters);
      most > data.rows()) {
    fail("-k ", kmeans.most_clusters ? "goes up to " : "is ", most, ", but there ",
         data.rows() == 1 ? "is" : "are", " only ", counted(data.rows(), "complete row"));
  }
  return std::visit([&](const auto& cloud) { return fit_cloud(cloud, request, activity); },
                    data.cloud);
}

Outcome predict_clusters(const Data& data, const Model& model, int threads) {
  return std::visit([&](const auto& cloud) { return predict_cloud(cloud, model, threads); },
                    data.cloud);
}

}  // namespace covey::cli
