#pragma once

#include <string_view>

namespace covey {

/// How the nearest centroids are found. The result is the same with each; only the time differs.
enum class Algorithm {
  automatic,  ///< chooses from the shape of the problem and from the pruning that it observes
  lloyd,      ///< every distance, by products or by differences; needs the least memory
  bounds,     ///< skips distances by the triangle inequality; for many dimensions
  kd_tree,    ///< a tree over the points, or over many centroids; for few dimensions
};

constexpr std::string_view name(Algorithm algorithm) {
  constexpr std::string_view names[] = {"automatic", "lloyd", "bounds", "kd_tree"};
  return names[static_cast<int>(algorithm)];
}

}  // namespace covey
