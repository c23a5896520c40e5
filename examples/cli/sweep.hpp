#pragma once

// The scores that `-k LEAST..MOST` gives each k, for the summaries and the plot.

#include <array>
#include <string_view>

#include "covey/core/index.hpp"

namespace covey::cli {

struct ScoreName {
  std::string_view key;
  std::string_view title;
  std::string_view advice;
};

inline constexpr std::array<ScoreName, 4> sweep_scores = {{
    {"sse", "SSE", "look for a bend"},
    {"silhouette", "Silhouette", "higher is better"},
    {"calinski_harabasz", "Calinski-Harabasz", "higher is better"},
    {"davies_bouldin", "Davies-Bouldin", "lower is better"},
}};

struct SweepRow {
  Index clusters = 0;
  /// As in `sweep_scores`, and NaN where not defined.
  std::array<double, sweep_scores.size()> scores{};
};

}  // namespace covey::cli
