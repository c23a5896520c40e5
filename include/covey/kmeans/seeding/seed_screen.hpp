#pragma once

#include <cmath>
#include <span>

#include "covey/core/function_ref.hpp"
#include "covey/data/dataset.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::detail {

/// The most trials for one centre.
inline constexpr Index most_trials = simd::tile_size;

/// Bounds on how much a trial centre would lower the SSE.
struct GainBounds {
  double low = 0;
  double high = 0;

  /// Adds bounds that were summed in float, over at most 2,048 rows.
  void add(float rough_low, float rough_high) {
    constexpr double rounding = 0x1p-12;
    low += rough_low * (1 - rounding);
    high += rough_high * (1 + rounding) + 0x1p-130;  // terms may have underflowed
  }
};

/// Is given rows and a worker. It writes each row's squared distance to its nearest centre, were
/// the trial accepted.
using CloserRows = FunctionRef<void(std::span<const Index>, double*, int)>;

/// Tells k-means++ which trial centres, and which rows, need the exact distance.
class SeedScreen {
 public:
  virtual ~SeedScreen() = default;

  /// Bounds the gain of a trial centre at each of these rows, in units of the screen's own.
  virtual void score(std::span<const Index> trials, std::span<GainBounds> gains) = 0;

  /// Visits at least the rows that one of the last trials is closer to than their centres are.
  virtual void visit_closer(Index trial, CloserRows visit) = 0;

  /// The same, and then the trial, which lies at `row`, becomes a centre. The first visits all
  /// rows.
  virtual void accept(Index trial, Index row, CloserRows visit) = 0;
};

/// A weight as a float that is at most 1.
template <Scalar T>
float screen_weight(const Dataset<T>& data, Index row) {
  return static_cast<float>(data.weight(row) / data.weight_magnitudes().largest);
}

/// Whether no weight underflows in `screen_weight`.
template <Scalar T>
bool can_bound_gains(const Dataset<T>& data) {
  return data.weight_magnitudes().smallest >= data.weight_magnitudes().largest * 0x1p-120;
}

}  // namespace covey::detail
