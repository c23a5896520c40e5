#pragma once

// The list screen, for few dimensions: float differences, with one point in each lane.

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/margin.hpp"

namespace covey::simd {

/// Points stored a column at a time. A vector can be read at any point, and a point's size in the
/// `Margin` is its norm.
struct Columns {
  float* values;
  std::int32_t* ids;
  Index count;
  Index dims;
  Index stride;
};

/// A box with sides along the axes.
struct Box {
  const float* low;
  const float* high;
};

/// The least and the greatest of some values.
struct Interval {
  float low;
  float high;
};

/// A point whose label may have to change.
struct Verdict {
  std::int32_t point;
  Label label;  ///< `noise` if the screen cannot tell
};

/// A trial centre, and what is known of some points.
struct Trial {
  const float* centre;
  float reach;  ///< a point measured further than this cannot gain
  Margin margin;
  const float* nearest;  ///< each point's squared distance to its centre
  const float* weights;  ///< may be null
};

/// Kernels that write a list may write a vector's length past its end.
struct ListKernels {
  /// Finds each point's nearest candidate, or `noise` where that is in doubt. Lists in `news` the
  /// points for which it is in doubt, or is not the one in `labels`.
  Index (*nearest)(Columns points, const Label* labels, Columns candidates, Margin margin,
                   Label* found, std::int32_t* news);

  /// Copies to `out` all but the candidates that are further from every
  /// point of the box than is the one nearest its centre (Kanungo et al., 2002).
  Index (*keep_undominated)(Columns candidates, Box box, Margin margin, Columns out);

  /// The squared distance from each point to `centre`.
  void (*measure)(Columns points, const float* centre, float* measured);

  /// Bounds how much a trial centre would lower the weighted sum of the points' squared distances
  /// to their centres. Lists the points that it may be closer to; if none, leaves `gain` alone.
  Index (*score_trial)(const Columns& points, const Trial& trial, Interval& gain,
                       std::int32_t* closer);

  /// Sets one bit in `sides` for each value that is at most `pivot`, and counts them.
  Index (*choose_sides)(const float* values, Index count, float pivot, std::uint16_t* sides);

  /// Moves the 32-bit values whose bit is set in front of the others.
  void (*split)(void* values, Index count, const std::uint16_t* sides, std::int32_t* scratch);

  Interval (*interval)(const float* values, Index count);
};

}  // namespace covey::simd
