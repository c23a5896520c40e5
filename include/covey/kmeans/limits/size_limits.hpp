#pragma once

#include <algorithm>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"
#include "covey/kmeans/options.hpp"

namespace covey::detail {

/// The fewest and the most rows of each cluster.
struct SizeLimits {
  Index least;
  Index most;

  /// Refuses limits that no labelling of so many rows meets.
  static SizeLimits of(const KMeansOptions& options, Index rows) {
    constexpr Index most_rows = Index{1} << 28U;  // so that 32 bits can number their moves
    require(rows <= most_rows, "points has ", rows, " rows; with size limits the most is ",
            most_rows);
    const auto require_met = [&](bool is_met, const char* name, Index size, const char* bound,
                                 Index limit) {
      require(is_met, name, size, "; for ", rows, " rows in ", options.clusters,
              " clusters it must be at ", bound, limit);
    };
    const Index below = rows / options.clusters;
    const Index above = divide_up(rows, options.clusters);
    const Index most = options.max_size == 0 ? rows : std::min(options.max_size, rows);
    require_met(options.min_size <= below, "min_size is ", options.min_size, "most ", below);
    require_met(most >= above, "max_size is ", options.max_size, "least ", above);
    return {options.min_size, most};
  }

  /// The same shares of `part` of `whole` rows, rounded outwards.
  [[nodiscard]] SizeLimits scaled(Index part, Index whole) const {
    return {least * part / whole, divide_up(most * part, whole)};
  }

  [[nodiscard]] Index clamp(Index size) const { return std::clamp(size, least, most); }

  /// The size that a cluster must have to justify its price: only a full one may charge its rows,
  /// and only one at its minimum may pay them.
  [[nodiscard]] Index quota(Index size, double price) const {
    if (price == 0) return clamp(size);
    return price > 0 ? most : least;
  }
};

}  // namespace covey::detail
