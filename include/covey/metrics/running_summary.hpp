#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/differences.hpp"
#include "covey/metrics/summarize.hpp"

namespace covey::detail {

/// The summary of labels that change a little at a time. It has the bits that `summarize` gives,
/// but reads only the rows of the clusters that changed.
template <Scalar T>
class RunningSummary {
 public:
  /// Labels are below `most_clusters`.
  RunningSummary(const Dataset<T>& data, Index most_clusters, const simd::MetricKernels<T>& kernels)
      : data_(data),
        kernels_(kernels),
        most_clusters_(most_clusters),
        labels_(data.rows(), noise) {}

  const Summary<>& update(const Labels& labels) {
    const std::vector<char> is_changed = follow(labels);
    const Summary<> changed = summarize_only(is_changed);
    std::vector<Entry> entries(most_clusters_);
    for (Index place = 0; place < summary_.clusters(); ++place) {
      const Label label = summary_.labels[place];
      if (is_changed[label] == 0) entries[label] = {&summary_, place};
    }
    for (Index place = 0; place < changed.clusters(); ++place) {
      entries[changed.labels[place]] = {&changed, place};
    }
    std::erase_if(entries, [](Entry entry) { return entry.summary == nullptr; });
    summary_ = gather(entries);
    return summary_;
  }

 private:
  /// Where the figures of one cluster are.
  struct Entry {
    const Summary<>* summary = nullptr;
    Index place = 0;
  };

  /// Takes on new labels, and flags the clusters that they change.
  std::vector<char> follow(const Labels& labels) {
    std::vector<char> is_changed(most_clusters_);
    parallel_blocks(data_.rows(), difference_block, 1, [&](Range range, int) {
      Index moved[difference_block];
      const Index count = list_differences(labels_.data(), labels.data(), range, moved);
      for (const Index row : std::span(moved, count)) {
        const Label before = std::exchange(labels_[row], labels[row]);
        if (before != noise) is_changed[before] = 1;
        is_changed[labels[row]] = 1;
      }
    });
    return is_changed;
  }

  /// The flagged clusters that have weight, in the order of their first rows.
  [[nodiscard]] Summary<> summarize_only(std::vector<char> is_awaited) const {
    Summary<> summary;
    Labels places(most_clusters_, noise);
    Labels numbers(data_.rows());
    for (Index row = 0; row < data_.rows(); ++row) {
      const Label label = labels_[row];
      const bool has_weight = data_.weight(row) > 0;
      if (is_awaited[label] != 0 && has_weight) {
        is_awaited[label] = 0;
        places[label] = static_cast<Label>(summary.clusters());
        summary.labels.push_back(label);
      }
      numbers[row] = has_weight ? places[label] : noise;
    }
    if (summary.clusters() == 0) return summary;
    find_means(data_, numbers, summary);
    find_spreads(data_, numbers, kernels_, summary);
    return summary;
  }

  [[nodiscard]] Summary<> gather(const std::vector<Entry>& entries) const {
    const Index dims = data_.cols();
    Summary<> all;
    all.means.resize(std::ssize(entries), dims);
    for (const auto& [from, place] : entries) {
      std::copy_n(&from->means(place, 0), dims, &all.means(all.clusters(), 0));
      if (from->residuals.rows() > 0) {
        if (all.residuals.rows() == 0) all.residuals.setZero(all.means.rows(), dims);
        std::copy_n(&from->residuals(place, 0), dims, &all.residuals(all.clusters(), 0));
      }
      all.labels.push_back(from->labels[place]);
      all.weights.push_back(from->weights[place]);
      all.sse.push_back(from->sse[place]);
      all.spreads.push_back(from->spreads[place]);
    }
    return all;
  }

  const Dataset<T>& data_;
  const simd::MetricKernels<T>& kernels_;
  Index most_clusters_;
  Labels labels_;
  Summary<> summary_;
};

}  // namespace covey::detail
