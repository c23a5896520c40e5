#pragma once

// Finds starved centroids, and the clusters that would make better use of them.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/rounded.hpp"
#include "covey/kmeans/codebook.hpp"
#include "covey/kmeans/label_distances.hpp"

namespace covey::detail {

/// A cut of a cluster in two, across the line from its centroid to one of its rows.
struct Split {
  Label cluster = noise;
  Index row = 0;
  double gain = 0;   ///< the fall in SSE, for each unit of the cluster's weight
  double share = 0;  ///< of that weight, on the row's side
  double gap = 0;    ///< between the means of the sides, as a fraction of the line
};

/// The merge of a centroid into its nearest neighbour, which sets it free.
struct Merge {
  Label freed;
  Label into;
  double cost;  ///< the rise in SSE
};

/// A merge, and the split that takes the centroid that it frees.
struct Revival {
  Merge merge;
  Split split;
};

/// Measures how a batch's clusters would split.
///
/// The line goes to the furthest row, and only the other rows are the evidence. A line fitted to
/// the same few rows that judge it would find a gain in any cluster, in many dimensions.
template <Scalar T>
class SplitSearch {
 public:
  SplitSearch(const Dataset<T>& batch, const Labels& labels, const Matrix<T>& centroids)
      : batch_(batch), labels_(labels), splits_(centroids.rows()), distances_(batch.rows()) {
    visit_label_distances(batch, labels, centroids, [&](Range range, double* distances, int) {
      std::copy_n(distances, range.size(), &distances_[range.first]);
    });
    find_furthest_rows();
    measure(project());
  }

  [[nodiscard]] const std::vector<Split>& splits() const { return splits_; }

 private:
  /// A row's place along its cluster's line: 0 at the centroid and 1 at the furthest row.
  struct Projection {
    double place = 0;
    double weight = 0;
  };

  struct Mean {
    double sum = 0;
    double weight = 0;

    void add(Projection row) {
      sum += rounded(row.weight * row.place);
      weight += row.weight;
    }
    [[nodiscard]] double value() const { return sum / weight; }
  };

  void find_furthest_rows() {
    for (Index row = 0; row < batch_.rows(); ++row) {
      Split& split = splits_[labels_[row]];
      const double furthest = split.cluster == noise ? 0 : distances_[split.row];
      if (batch_.weight(row) > 0 && distances_[row] > furthest) split = {labels_[row], row};
    }
  }

  [[nodiscard]] std::vector<Projection> project() const {
    std::vector<Projection> projections(batch_.rows());
    parallel_blocks(batch_.rows(), 256, batch_.threads(), [&](Range range, int) {
      for (Index row = range.first; row < range.last; ++row) {
        const Split& split = splits_[labels_[row]];
        if (split.cluster == noise || batch_.weight(row) == 0) continue;
        const double line = distances_[split.row];
        const double to_end = batch_.distance(batch_.row(row), batch_.row(split.row));
        if (to_end == 0) continue;
        projections[row] = {(distances_[row] + line - to_end) / (2 * line), batch_.weight(row)};
      }
    });
    return projections;
  }

  void measure(const std::vector<Projection>& projections) {
    struct Sides {
      Mean both, near, far;
    };
    std::vector<Sides> clusters(splits_.size());
    for (Index row = 0; row < batch_.rows(); ++row) {
      clusters[labels_[row]].both.add(projections[row]);
    }
    for (Index row = 0; row < batch_.rows(); ++row) {
      if (projections[row].weight == 0) continue;
      auto& [both, near, far] = clusters[labels_[row]];
      (projections[row].place > both.value() ? far : near).add(projections[row]);
    }
    for (Split& split : splits_) {
      if (split.cluster == noise) continue;
      const auto& [both, near, far] = clusters[split.cluster];
      if (near.weight == 0 || far.weight == 0) continue;
      split.share = far.weight / both.weight;
      split.gap = far.value() - near.value();
      split.gain = split.share * (1 - split.share) * split.gap * split.gap * distances_[split.row];
    }
  }

  const Dataset<T>& batch_;
  const Labels& labels_;
  std::vector<Split> splits_;
  std::vector<double> distances_;
};

/// The merges of centroids into neighbours that are no lighter, at Ward's cost.
template <Scalar T>
std::vector<Merge> find_merges(const Matrix<T>& centroids, std::span<const double> weights,
                               const Dataset<T>& batch) {
  const Neighbors neighbors =
      Codebook<T>(centroids, batch.threads(), Cpu(batch.kernels())).nearest(centroids, 2);
  std::vector<Merge> merges;
  for (Label label = 0; label < centroids.rows(); ++label) {
    // A centroid is its own nearest, unless it repeats an earlier one.
    const Index other = neighbors.labels(label, 0) == label ? 1 : 0;
    const Label into = neighbors.labels(label, other);
    const double distance = neighbors.distances(label, other);
    const double share = weights[label] > 0 ? weights[into] / (weights[label] + weights[into]) : 0;
    if (weights[label] <= weights[into]) {
      merges.push_back({label, into, weights[label] * share * distance * distance});
    }
  }
  return merges;
}

/// Pairs the cheapest merges with the best splits, for as long as that promises a lower SSE. No
/// cluster takes part twice.
inline std::vector<Revival> match(std::vector<Merge> merges, std::vector<Split> splits,
                                  std::span<const double> weights) {
  // Later batches improve on both: a cut turns to a better line, and merged rows find other homes.
  constexpr double promise = 2;
  const auto gain = [&](const Split& split) { return split.gain * weights[split.cluster]; };
  std::erase_if(splits, [](const Split& split) { return split.gain == 0; });
  std::sort(splits.begin(), splits.end(), [&](const Split& a, const Split& b) {
    return std::pair(gain(a), b.cluster) > std::pair(gain(b), a.cluster);
  });
  std::sort(merges.begin(), merges.end(), [](const Merge& a, const Merge& b) {
    return std::pair(a.cost, a.freed) < std::pair(b.cost, b.freed);
  });

  std::vector<Revival> revivals;
  std::vector<char> taken(weights.size());
  auto split = splits.begin();
  for (const Merge& merge : merges) {
    if (taken[merge.freed] != 0 || taken[merge.into] != 0) continue;
    taken[merge.freed] = taken[merge.into] = 1;
    while (split != splits.end() && taken[split->cluster] != 0) ++split;
    if (split == splits.end() || promise * gain(*split) <= merge.cost) break;
    taken[split->cluster] = 1;
    revivals.push_back({merge, *split});
  }
  return revivals;
}

}  // namespace covey::detail
