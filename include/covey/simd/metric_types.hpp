#pragma once

// The kernels of the metrics. They give the same bits on every instruction set.

#include "covey/core/index.hpp"
#include "covey/simd/row_types.hpp"

namespace covey::simd {

inline constexpr Index panel_rows = 8;

/// Every instruction set's register tile divides a square of this side.
inline constexpr Index pair_block_step = 24;

/// A multiple of `pair_block_step` points, in panels of `panel_rows`. A panel holds the first
/// column of all its points, then the second, and so on.
struct Panels {
  const double* values;
  const double* squared_norms;  ///< each summed in the order of the columns
  Index count;
  Index dims;
};

/// Points in order of cluster, as others see them.
struct Neighbors {
  const double* weights;
  const double* clusters;
  const double* closing_weights;  ///< the cluster's weight at its last point, and 0 at the others
  Index count;
};

/// What each of some points has learned from the neighbours that it has seen so far.
struct Tallies {
  const double* clusters;
  double* running;  ///< the weighted sum of distances to the cluster that is not yet closed
  double* own;      ///< that sum for its own cluster
  double* nearest;  ///< the least mean distance to another cluster
  Index count;      ///< a multiple of `panel_rows`
};

template <class T>
struct MetricKernels {
  /// `RowKernels::distance` from each row to its cluster's mean.
  void (*mean_distances)(Rows<T> rows, const Label* labels, const double* means, double* distances);

  /// Writes the Euclidean distances from each of `rows` to all of `cols`, whose values are `T`s
  /// times a power of two. A distance depends only on its two points, and not on their order.
  void (*pair_distances)(Panels rows, Panels cols, double* distances);

  /// Both sides are multiples of `panel_rows`.
  void (*transpose)(const double* from, Index rows, Index cols, double* to);

  /// Shows the neighbours to the points, in order. `distances` has a row for each neighbour.
  void (*tally)(const double* distances, Neighbors neighbors, Tallies tallies);

  /// Sums the listed rows of `distances`, which have `pair_block_step` columns, times their
  /// weights. It adds in the order of the list, as `tally` would.
  void (*sum_listed)(const double* distances, const double* weights, const Index* listed,
                     Index count, double* sums);
};

}  // namespace covey::simd
