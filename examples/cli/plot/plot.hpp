#pragma once

// Plots as SVG text. Their size is bounded by their pixels, however many points they show.

#include <span>
#include <string>
#include <vector>

#include "covey/core/points.hpp"
#include "sweep.hpp"

namespace covey::cli {

struct ClusterPlotText {
  std::string title;
  /// One for each coordinate. They are needed with up to two.
  std::vector<std::string> axis_names = {};
  /// By label. Without them, clusters go by their numbers.
  std::vector<std::string> cluster_names = {};
};

/// The points in their clusters' colours, on their two principal axes if they have more than two.
template <Scalar T>
std::string plot_clusters(Points<T> points, std::span<const Label> labels,
                          const ClusterPlotText& text);

/// The cost after each iteration, with one curve for each run.
std::string plot_convergence(std::span<const std::vector<double>> runs, const std::string& title,
                             const std::string& cost_name);

/// A panel for each score against k, with the `chosen` k marked.
std::string plot_sweep(std::span<const SweepRow> rows, Index chosen, const std::string& title);

/// OPTICS's reachabilities in their order. `reachability` and `labels` go by row.
std::string plot_reachability(std::span<const std::int32_t> order,
                              std::span<const double> reachability, std::span<const Label> labels,
                              const std::string& title);

}  // namespace covey::cli
