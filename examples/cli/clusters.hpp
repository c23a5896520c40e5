#pragma once

// Counting and naming the clusters of a labeling, for the summary and the plots.

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "covey/core/index.hpp"

namespace covey::cli {

/// The number of rows with each label from 0 to the greatest.
inline std::vector<Index> cluster_sizes(std::span<const Label> labels) {
  std::vector<Index> sizes(*std::max_element(labels.begin(), labels.end()) + 1);
  for (const Label label : labels) {
    if (label != noise) ++sizes[label];
  }
  return sizes;
}

/// The labels of up to `most` of the largest clusters, rising.
inline Labels largest_clusters(std::span<const Index> sizes, Index most) {
  Labels labels(sizes.size());
  std::iota(labels.begin(), labels.end(), 0);
  std::stable_sort(labels.begin(), labels.end(),
                   [&](Label a, Label b) { return sizes[a] > sizes[b]; });
  labels.resize(std::min(most, std::ssize(labels)));
  std::sort(labels.begin(), labels.end());
  return labels;
}

/// Without names, a cluster goes by its number.
inline std::string cluster_name(Label label, std::span<const std::string> names) {
  return names.empty() ? std::to_string(label) : names[label];
}

}  // namespace covey::cli
