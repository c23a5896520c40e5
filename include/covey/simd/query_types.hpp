#pragma once

// The kernels that give a query several centroids, or the distances to all.

#include <cstdint>

#include "covey/simd/metric_types.hpp"
#include "covey/simd/row_types.hpp"

namespace covey::simd {

/// Centroids in double, laid out as `Panels` are. Zeros fill the last panel.
struct CentroidPanels {
  const double* values;
  Index count;
  bool is_manhattan;
};

/// The most candidates that `order` takes, as its time is quadratic.
inline constexpr Index most_ordered = 160;

/// Labels and their exact distances.
struct Candidates {
  Label* labels;
  double* distances;
  Index count;
};

template <class T>
struct TableKernels {
  /// Writes rows as doubles, one after another, and perhaps a vector past them.
  void (*to_doubles)(const Rows<T>& rows, double* to);

  /// Writes `RowKernels::distance`, with the same bits, from each row to each centroid.
  void (*tabulate)(Rows<double> rows, const CentroidPanels& panels, double* distances);

  void (*take_roots)(double* values, Index count);
};

struct RankingKernels {
  /// A limit that takes in the `rank` least of the values, and beyond them only ties and negative
  /// ones. Reads whole vectors.
  float (*cut_at_rank)(const float* values, Index count, Index rank);

  /// A quicker limit, which takes in more if the least values lie a multiple of 16 apart. The
  /// values fill whole tiles, and `scratch` has room for as many.
  float (*cut_roughly)(const float* values, Index count, Index rank, float* scratch);

  /// Lists the places of the values that are at most `limit`, and may write a vector past them.
  Index (*list_at_most)(const float* values, Index count, float limit, std::int32_t* places);

  /// Fills `nearest` with the nearest candidates, and the first among equals. Reads whole vectors.
  void (*order)(const Candidates& candidates, const Candidates& nearest);
};

}  // namespace covey::simd
