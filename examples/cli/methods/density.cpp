#include "covey/density.hpp"

#include "methods/methods.hpp"

namespace covey::cli {
namespace {

template <class Result>
Outcome outcome_of(Result result, std::vector<Fact> facts) {
  Outcome outcome;
  outcome.clusters.labels = std::move(result.labels);
  outcome.cluster_count = result.clusters;
  outcome.facts = std::move(facts);
  return outcome;
}

template <Scalar T>
Outcome run_dbscan(const Cloud<T>& cloud, const DensityRequest& request, Metric metric,
                   int threads) {
  DbscanOptions options = {.eps = request.eps, .metric = metric, .threads = threads};
  options.min_points = request.min_points.value_or(options.min_points);
  DensityClustering result = dbscan(cloud.points, options, cloud.weights);
  const Index cores = std::count(result.is_core.begin(), result.is_core.end(), 1);
  return outcome_of(
      std::move(result),
      {{"eps", options.eps}, {"min_points", options.min_points}, {"core_rows", cores}});
}

template <Scalar T>
Outcome run_optics(const Cloud<T>& cloud, const DensityRequest& request, Metric metric,
                   int threads) {
  OpticsOptions options = {.max_eps = request.max_eps, .metric = metric, .threads = threads};
  options.min_points = request.min_points.value_or(options.min_points);
  ClusterOrdering ordering = optics(cloud.points, options);
  const XiOptions xi_options = {.min_cluster_size = request.min_cluster_size.value_or(0)};
  Outcome outcome =
      request.eps > 0
          ? outcome_of(extract_dbscan(ordering, request.eps), {{"eps", request.eps}})
          : outcome_of(extract_xi(ordering, request.xi, xi_options), {{"xi", request.xi}});
  outcome.facts.push_back({"min_points", options.min_points});
  outcome.order = std::move(ordering.order);
  outcome.reachability = std::move(ordering.reachability);
  return outcome;
}

template <Scalar T>
Outcome run_hdbscan(const Cloud<T>& cloud, const DensityRequest& request, Metric metric,
                    int threads) {
  HdbscanOptions options = {.min_points = request.min_points.value_or(0),
                            .selection = request.selection,
                            .allow_single_cluster = request.allow_single_cluster,
                            .metric = metric,
                            .threads = threads};
  options.min_cluster_size = request.min_cluster_size.value_or(options.min_cluster_size);
  return outcome_of(hdbscan(cloud.points, options),
                    {{"min_cluster_size", options.min_cluster_size}});
}

template <Scalar T>
Outcome run_density(const Cloud<T>& cloud, const Request& request) {
  const auto run = request.command == Command::dbscan   ? run_dbscan<T>
                   : request.command == Command::optics ? run_optics<T>
                                                        : run_hdbscan<T>;
  return run(cloud, request.density, request.metric, request.threads);
}

}  // namespace

Outcome cluster_by_density(const Data& data, const Request& request) {
  return std::visit([&](const auto& cloud) { return run_density(cloud, request); }, data.cloud);
}

}  // namespace covey::cli
