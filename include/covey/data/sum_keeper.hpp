#pragma once

#include <span>

#include "covey/core/function_ref.hpp"
#include "covey/core/index.hpp"

namespace covey::detail {

/// Keeps the sums of a `ClusterSums` elsewhere, such as on the device that labels the rows.
///
/// Each visit takes in the clusters that are flagged in `changed`, in parallel, and clears them.
class SumKeeper {
 public:
  virtual ~SumKeeper() = default;

  /// Calls `visit(cluster, weight, mean)`.
  virtual void visit_means(std::span<char> changed,
                           FunctionRef<void(Index, double, const double*)> visit) = 0;

  /// Calls `visit(cluster, sums)`, with the sums laid out as a `simd::SumGrid` says.
  virtual void visit_sums(std::span<char> changed,
                          FunctionRef<void(Index, const double*)> visit) = 0;
};

}  // namespace covey::detail
