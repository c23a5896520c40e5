#pragma once

#include <span>

#include "covey/core/function_ref.hpp"
#include "covey/core/index.hpp"

namespace covey::detail {

/// Measures for k-means++ where a back end keeps the points. It knows each row's exact squared
/// distance to its nearest centre.
class SeedMeter {
 public:
  static constexpr Index most_trials = 16;

  virtual ~SeedMeter() = default;

  /// Forgets all centres.
  virtual void start() = 0;

  /// Makes `row` a centre, and calls `visit(row, squared distance)` for each row that is nearer to
  /// it than to any before.
  virtual void accept(Index row, FunctionRef<void(Index, double)> visit) = 0;

  /// Writes how much a centre at each trial row would lower the SSE: the exact sum, rounded once,
  /// of each row's weight times the fall in its squared distance.
  virtual void score(std::span<const Index> trials, std::span<double> gains) = 0;
};

}  // namespace covey::detail
