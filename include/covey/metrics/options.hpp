#pragma once

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/dispatch.hpp"

namespace covey {

/// How a metric is computed. No field changes a bit of the result.
struct MetricOptions {
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
  InstructionSet instruction_set = best_instruction_set();
};

struct SilhouetteOptions {
  /// How many rows to draw, uniformly and without replacement, and score as if there were no
  /// others. They keep their weights. With 0, or more than there are, all rows are scored.
  Index sample = 0;
  /// Fixes the draw.
  std::uint64_t seed = 0;
  /// The most threads to use; 0 for OpenMP's default. Small problems use fewer.
  int threads = 0;
  InstructionSet instruction_set = best_instruction_set();
};

}  // namespace covey
