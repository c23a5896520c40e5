#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "covey/metrics/panel_set.hpp"
#include "covey/metrics/silhouette.hpp"

namespace covey::detail {

/// The sampled silhouettes of many labelings of the same rows, each like the one before. They have
/// the bits that `silhouette` gives, but every distance is computed once for them all, and only the
/// clusters that changed are summed again.
template <Scalar T>
class SilhouetteSeries {
 public:
  /// Labels are below `most_clusters`.
  SilhouetteSeries(const Dataset<T>& data, Index most_clusters, Index sample, std::uint64_t seed)
      : data_(data), most_clusters_(most_clusters) {
    Labels drawn(data.rows());
    for (Index row = 0; row < data.rows(); ++row) drawn[row] = data.weight(row) > 0 ? 0 : noise;
    keep_sample(drawn, sample, Random(seed));
    for (Index row = 0; row < data.rows(); ++row) {
      if (drawn[row] == noise) continue;
      rows_.push_back(row);
      weights_.push_back(data.weight(row));
    }
    labels_.resize(rows_.size(), noise);
  }

  [[nodiscard]] Index sample() const { return std::ssize(rows_); }

  /// Notes a labeling of all rows, and returns its place among the scores.
  Index add(const Labels& labels) {
    std::vector<char> is_changed(most_clusters_);
    for (Index place = 0; place < sample(); ++place) {
      const Label before = std::exchange(labels_[place], labels[rows_[place]]);
      if (before == labels_[place]) continue;
      if (before != noise) is_changed[before] = 1;
      is_changed[labels_[place]] = 1;
    }
    const Members members(labels_, most_clusters_);
    Labeling& labeling = labelings_.emplace_back();
    for (Label label = 0; label < most_clusters_; ++label) {
      const std::span<const Index> places = members.of(label);
      if (!places.empty()) labeling.clusters = label + 1;
      if (is_changed[label] == 0) continue;
      ExactSum weight;
      for (const Index place : places) weight.add(weights_[place]);
      labeling.changes.push_back({label, weight.value(), {places.begin(), places.end()}});
    }
    return std::ssize(labelings_) - 1;
  }

  /// The silhouette of each labeling; NaN where the sample lies in one cluster.
  [[nodiscard]] std::vector<double> scores(const simd::MetricKernels<T>& kernels,
                                           int requested_threads) const {
    const int threads = pair_threads(requested_threads, sample(), data_.cols());
    const PanelSet panels(data_, rows_, magnification(data_), threads);
    PerWorker<Worker> workers(threads);
    workers.for_each([&](Worker& worker) {
      worker = {Buffer<double>(panels.padded() * width), Buffer<double>(most_clusters_ * width),
                std::vector<ExactMean>(labelings_.size())};
    });
    parallel_blocks(panels.padded(), width, threads, [&](Range block, int worker) {
      kernels.pair_distances(panels.block({0, panels.padded()}), panels.block(block),
                             workers[worker].distances.data());
      replay(kernels, {block.first, std::min(block.last, sample())}, workers[worker]);
    });

    std::vector<double> scores(labelings_.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
      ExactMean mean;
      workers.for_each([&](const Worker& worker) { mean.add(worker.scores[i]); });
      scores[i] = mean.value();
    }
    return scores;
  }

 private:
  static constexpr Index width = simd::pair_block_step;
  static constexpr double none = std::numeric_limits<double>::infinity();

  /// A cluster as it now is in the sample.
  struct Change {
    Label label;
    double weight;
    std::vector<Index> places;
  };

  struct Labeling {
    Index clusters = 0;
    std::vector<Change> changes;
  };

  /// Holds a column for each row of a block.
  struct Worker {
    Buffer<double> distances;       ///< to each row of the sample
    Buffer<double> mean_distances;  ///< to each cluster, but `none` to its own or an empty one
    std::vector<ExactMean> scores;
  };

  /// Scores the rows of one block under each labeling in turn.
  void replay(const simd::MetricKernels<T>& kernels, Range block, Worker& worker) const {
    double own_sums[width] = {};
    double own_weights[width] = {};
    worker.mean_distances.fill(none);
    for (std::size_t i = 0; i < labelings_.size(); ++i) {
      for (const auto& [label, weight, places] : labelings_[i].changes) {
        double sums[width];
        kernels.sum_listed(worker.distances.data(), weights_.data(), places.data(),
                           std::ssize(places), sums);
        double* means = &worker.mean_distances[label * width];
        for (Index col = 0; col < width; ++col) means[col] = weight > 0 ? sums[col] / weight : none;
        auto member = std::lower_bound(places.begin(), places.end(), block.first);
        for (; member != places.end() && *member < block.last; ++member) {
          const Index col = *member - block.first;
          own_sums[col] = sums[col];
          own_weights[col] = weight;
          means[col] = none;
        }
      }
      const std::array<double, width> nearest = least_means(worker, labelings_[i].clusters);
      for (Index col = 0; col < block.size() && nearest[col] != none; ++col) {
        const double weight = weights_[block.first + col];
        worker.scores[i].add(silhouette_of(weight, own_weights[col], own_sums[col], nearest[col]),
                             weight);
      }
    }
  }

  static std::array<double, width> least_means(const Worker& worker, Index clusters) {
    std::array<double, width> least{};
    least.fill(none);
    for (Index cluster = 0; cluster < clusters; ++cluster) {
      const double* means = &worker.mean_distances[cluster * width];
      for (Index col = 0; col < width; ++col) least[col] = std::min(least[col], means[col]);
    }
    return least;
  }

  const Dataset<T>& data_;
  Index most_clusters_;
  std::vector<Index> rows_;  // those of the sample; the rest is by place among them
  std::vector<double> weights_;
  Labels labels_;
  std::vector<Labeling> labelings_;
};

}  // namespace covey::detail
