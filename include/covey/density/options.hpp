#pragma once

#include <limits>

#include "covey/core/index.hpp"
#include "covey/core/metric.hpp"
#include "covey/core/require.hpp"

namespace covey {

struct DbscanOptions {
  /// The radius of a neighbourhood, inclusive. It must be positive, and has no default.
  double eps = 0;
  /// The rows, or their weight, that make a neighbourhood dense. The row itself counts.
  Index min_points = 5;
  Metric metric = {};
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
};

struct OpticsOptions {
  /// A row's core distance is the least radius that holds this many rows, itself included.
  Index min_points = 5;
  /// Distances above this count as infinite. It need not be set for the sake of time or memory.
  double max_eps = std::numeric_limits<double>::infinity();
  Metric metric = {};
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
};

struct XiOptions {
  /// The fewest rows in a cluster; 0 for the ordering's `min_points`.
  Index min_cluster_size = 0;
  /// Drops the last rows of a cluster while they were reached from outside it (Schubert and Gertz,
  /// 2018).
  bool predecessor_correction = true;
};

/// Which clusters of the condensed tree give the labels.
enum class ClusterSelection {
  excess_of_mass,  ///< the disjoint ones with the greatest total stability
  leaves,          ///< those that never split
};

struct HdbscanOptions {
  /// The fewest rows in a cluster: 2 or more.
  Index min_cluster_size = 5;
  /// A row's core distance is the least radius that holds this many rows, itself included. With 0,
  /// it is `min_cluster_size`, or the number of rows if that is less.
  Index min_points = 0;
  ClusterSelection selection = ClusterSelection::excess_of_mass;
  /// Lets the root of the condensed tree be selected, which puts every row in one cluster.
  bool allow_single_cluster = false;
  Metric metric = {};
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
};

struct KDistanceOptions {
  /// The `min_points` that DBSCAN will be given. The row itself counts.
  Index min_points = 5;
  Metric metric = {};
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
};

struct GraphOptions {
  /// Rows at this distance or less are neighbours. It must be positive, and has no default.
  double eps = 0;
  Metric metric = {};
  /// The largest graph to build, in bytes; 0 for the memory that this process can have.
  Index max_bytes = 0;
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
};

namespace detail {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

inline void check_radius(const char* name, double radius) {
  require(radius > 0, name, " is ", radius, "; it must be positive");
}

inline void check_min_points(Index min_points) {
  require(min_points >= 1, "min_points is ", min_points, "; it must be 1 or more");
}

inline void check_min_points(Index min_points, Index rows) {
  require(min_points >= 1 && min_points <= rows, "min_points is ", min_points,
          "; it must be from 1 to the number of rows, ", rows);
}

}  // namespace detail
}  // namespace covey
