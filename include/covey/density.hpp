#pragma once

// Density clustering. Every result has the same bits for any thread count and instruction set. Bad
// options or data throw `std::invalid_argument`.

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "covey/backend/cpu.hpp"
#include "covey/core/metric.hpp"
#include "covey/density/dbscan.hpp"
#include "covey/density/extraction.hpp"
#include "covey/density/graph_clustering.hpp"
#include "covey/density/hdbscan.hpp"
#include "covey/density/neighbor_graph.hpp"
#include "covey/density/optics.hpp"
#include "covey/density/options.hpp"

namespace covey {
namespace detail {

template <PointSource P, class Backend>
Dataset<typename P::Scalar> density_input(const P& points, int threads, const Backend& backend,
                                          Effort effort = Effort::measuring,
                                          std::span<const typename P::Scalar> weights = {}) {
  return density_dataset<typename P::Scalar>(
      "points", points, weights, BackendTraits<Backend>::kernels(backend), threads, effort);
}

}  // namespace detail

/// DBSCAN, in parallel and in linear memory whatever `eps` is. Clusters are numbered by their
/// lowest core row, and a border row joins the lowest-numbered cluster that reaches it.
///
/// `weights` is empty, or has one for each row; a weight of 2 acts as the row twice.
template <PointSource P>
DensityClustering dbscan(const P& points, const DbscanOptions& options,
                         std::span<const typename P::Scalar> weights = {}, const Cpu& cpu = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::check_radius("eps", options.eps);
  detail::check_min_points(options.min_points);
  return detail::in_euclidean_space(
      detail::density_input(points, options.threads, cpu, detail::Effort::counting, weights),
      options.metric, [&](const auto& space) { return detail::dbscan_in(space, options); });
}

/// OPTICS. Of equally reachable rows the lowest is visited first. Whatever `max_eps` is, the memory
/// is that of each row's `min_points` nearest distinct rows and their ties.
template <PointSource P>
ClusterOrdering optics(const P& points, const OpticsOptions& options = {}, const Cpu& cpu = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::check_radius("max_eps", options.max_eps);
  detail::check_min_points(options.min_points);
  return detail::in_euclidean_space(
      detail::density_input(points, options.threads, cpu), options.metric,
      [&](const auto& space) { return detail::optics_in(space, options); });
}

/// HDBSCAN, on the exact spanning tree. The memory is that of `optics`.
template <PointSource P>
DensityHierarchy hdbscan(const P& points, HdbscanOptions options = {}, const Cpu& cpu = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::require(options.min_cluster_size >= 2, "min_cluster_size is ", options.min_cluster_size,
                  "; it must be 2 or more");
  const auto data = detail::density_input(points, options.threads, cpu);
  if (options.min_points == 0) options.min_points = std::min(options.min_cluster_size, data.rows());
  detail::check_min_points(options.min_points, data.rows());
  return detail::in_euclidean_space(
      data, options.metric, [&](const auto& space) { return detail::hdbscan_in(space, options); });
}

/// Every row's core distance, from the greatest to the least. Its knee is a good `eps`: with the
/// value at place `i`, DBSCAN leaves at most `i` rows that are not cores.
template <PointSource P>
std::vector<double> k_distance_curve(const P& points, const KDistanceOptions& options = {},
                                     const Cpu& cpu = {}) {
  const detail::DefaultArithmetic arithmetic;
  const auto data = detail::density_input(points, options.threads, cpu);
  detail::check_min_points(options.min_points, data.rows());
  std::vector<double> curve =
      detail::in_euclidean_space(data, options.metric, [&](const auto& space) {
        return detail::CoreNeighborhoods(space, options.min_points, detail::unbounded, false)
            .cores_by_row();
      });
  detail::to_distances(curve, options.metric);
  std::sort(curve.begin(), curve.end(), std::greater<>());
  return curve;
}

/// The graph of all pairs of rows within `eps`. A back end that is a `GraphBackendFor` builds it,
/// and for any other the CPU does. One that would not fit is refused after the count, with its
/// size.
template <PointSource P, class Backend = Cpu>
NeighborGraph neighbor_graph(const P& points, const GraphOptions& options,
                             const Backend& backend = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::check_radius("eps", options.eps);
  detail::require(options.max_bytes >= 0, "max_bytes is ", options.max_bytes,
                  "; it must be positive, or 0 for all memory");
  return detail::in_euclidean_space(
      detail::density_input(points, options.threads, backend), options.metric,
      [&](const auto& space) { return NeighborGraph(space, options, backend); });
}

}  // namespace covey
