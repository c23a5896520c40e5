#pragma once

// What the command line asks for.

#include <optional>
#include <string>

#include "covey/backend/gpu/options.hpp"
#include "covey/choose_k/options.hpp"
#include "covey/density/options.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/mini_batch/options.hpp"
#include "covey/sharding/options.hpp"
#include "input/options.hpp"
#include "table/options.hpp"

namespace covey::cli {

enum class Command { kmeans, dbscan, optics, hdbscan, predict, score };
enum class BackendChoice { cpu, eigen, opencl, cuda };
enum class PlotKind { clusters, convergence, reachability, scores };

struct KMeansRequest {
  KMeansOptions options;
  /// If set, each k from `options.clusters` to this is tried.
  std::optional<Index> most_clusters;
  Criterion criterion = Criterion::silhouette;
  BackendChoice backend = BackendChoice::cpu;
  DeviceOptions device;
  bool is_streamed = false;
  bool is_mini_batch = false;
  MiniBatchOptions mini_batch;
  bool is_sharded = false;
  Sharding sharding;
};

struct DensityRequest {
  /// For OPTICS, 0 asks for clusters by `xi`.
  double eps = 0;
  double max_eps = OpticsOptions{}.max_eps;
  double xi = 0.05;
  /// Unset, each has its method's default.
  std::optional<Index> min_points;
  std::optional<Index> min_cluster_size;
  ClusterSelection selection = ClusterSelection::excess_of_mass;
  bool allow_single_cluster = false;
};

/// Paths of files to write; empty for none, and "-" for standard output.
struct OutputRequest {
  std::string labels;
  std::string table;
  std::string centroids;
  std::string model;
  std::string plot;
  std::string label_column = "cluster";
  PlotKind plot_kind = PlotKind::clusters;
  bool is_json = false;
};

struct Request {
  Command command = Command::kmeans;
  std::string command_name;
  std::string input;
  /// The one that `predict` applies.
  std::string model;
  TableOptions table;
  ColumnOptions columns;
  Metric metric;
  KMeansRequest kmeans;
  DensityRequest density;
  /// Unset for no silhouette, and 0 for that of all rows.
  std::optional<Index> silhouette_rows;
  int threads = 0;
  OutputRequest output;
};

}  // namespace covey::cli
