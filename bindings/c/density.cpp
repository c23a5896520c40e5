#include "covey/density.hpp"

#include "boundary.hpp"

namespace covey::c {
namespace {

covey_density_options or_defaults(const covey_density_options* options) {
  return options != nullptr ? *options : covey_density_defaults();
}

template <class Result>
void copy_clusters(const Result& result, Label* labels, Index* clusters) {
  copy_if_wanted(result.labels, labels);
  if (clusters != nullptr) *clusters = result.clusters;
}

template <Scalar T>
covey_status run_dbscan(const T* points, Index rows, Index cols, const T* weights, double eps,
                        const covey_density_options* options, Label* labels, std::uint8_t* is_core,
                        Index* clusters) {
  return guarded([&] {
    const covey_density_options given = or_defaults(options);
    const Points<T> view = checked_view("points", points, rows, cols, given.layout);
    const DensityClustering result = dbscan(view,
                                            {.eps = eps,
                                             .min_points = given.min_points,
                                             .metric = metric_of(given.metric),
                                             .threads = given.threads},
                                            optional_span(weights, rows));
    copy_clusters(result, labels, clusters);
    copy_if_wanted(result.is_core, is_core);
  });
}

template <Scalar T>
covey_status run_optics(const T* points, Index rows, Index cols,
                        const covey_density_options* options, std::int32_t* order,
                        double* reachability, double* core_distance, std::int32_t* predecessor,
                        Label* labels, Index* clusters) {
  return guarded([&] {
    const covey_density_options given = or_defaults(options);
    const Points<T> view = checked_view("points", points, rows, cols, given.layout);
    const ClusterOrdering ordering = optics(view, {.min_points = given.min_points,
                                                   .max_eps = given.max_eps,
                                                   .metric = metric_of(given.metric),
                                                   .threads = given.threads});
    const bool wants_clusters = labels != nullptr || clusters != nullptr;
    if (wants_clusters && given.eps != 0) {
      copy_clusters(extract_dbscan(ordering, given.eps), labels, clusters);
    } else if (wants_clusters) {
      copy_clusters(extract_xi(ordering, given.xi, {.min_cluster_size = given.min_cluster_size}),
                    labels, clusters);
    }
    copy_if_wanted(ordering.order, order);
    copy_if_wanted(ordering.reachability, reachability);
    copy_if_wanted(ordering.core_distance, core_distance);
    copy_if_wanted(ordering.predecessor, predecessor);
  });
}

}  // namespace
}  // namespace covey::c

covey_density_options covey_density_defaults() {
  const covey::OpticsOptions options;
  return {.min_points = options.min_points,
          .metric = COVEY_EUCLIDEAN,
          .threads = options.threads,
          .max_eps = options.max_eps,
          .eps = 0,
          .xi = 0.05,
          .min_cluster_size = 0,
          .layout = COVEY_BY_POINT};
}

covey_status covey_dbscan_float(const float* points, int64_t rows, int64_t cols,
                                const float* weights, double eps,
                                const covey_density_options* options, int32_t* labels,
                                uint8_t* is_core, int64_t* clusters) {
  return covey::c::run_dbscan(points, rows, cols, weights, eps, options, labels, is_core, clusters);
}

covey_status covey_dbscan_double(const double* points, int64_t rows, int64_t cols,
                                 const double* weights, double eps,
                                 const covey_density_options* options, int32_t* labels,
                                 uint8_t* is_core, int64_t* clusters) {
  return covey::c::run_dbscan(points, rows, cols, weights, eps, options, labels, is_core, clusters);
}

covey_status covey_optics_float(const float* points, int64_t rows, int64_t cols,
                                const covey_density_options* options, int32_t* order,
                                double* reachability, double* core_distance, int32_t* predecessor,
                                int32_t* labels, int64_t* clusters) {
  return covey::c::run_optics(points, rows, cols, options, order, reachability, core_distance,
                              predecessor, labels, clusters);
}

covey_status covey_optics_double(const double* points, int64_t rows, int64_t cols,
                                 const covey_density_options* options, int32_t* order,
                                 double* reachability, double* core_distance, int32_t* predecessor,
                                 int32_t* labels, int64_t* clusters) {
  return covey::c::run_optics(points, rows, cols, options, order, reachability, core_distance,
                              predecessor, labels, clusters);
}
