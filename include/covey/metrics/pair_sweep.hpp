#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "covey/core/buffer.hpp"
#include "covey/core/exact_sum.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/dataset.hpp"
#include "covey/metrics/members.hpp"
#include "covey/metrics/panel_set.hpp"
#include "covey/simd/metric_types.hpp"

namespace covey::detail {

/// Each row's mean distance to its own cluster and to the nearest other, in some unit of length.
///
/// The rows are put in order of cluster, and each meets all others in that order, so it needs one
/// running sum and not one for each cluster. A distance is computed once and serves both its rows:
/// round r takes the pairs of blocks (i, j) with i + j = r. Those share no block, so they run in
/// parallel, and block i meets block r - i, which keeps the order whatever the threads or the size
/// of a block.
template <Scalar T>
class PairSweep {
 public:
  /// Works on a copy, in double, of the members' rows times `scale`, a power of two.
  PairSweep(const Dataset<T>& data, const Members& members, double scale,
            const simd::MetricKernels<T>& kernels, int threads)
      : kernels_(kernels),
        count_(std::ssize(members.all())),
        panels_(data, members.all(), scale, threads),
        padded_(panels_.padded()),
        dims_(data.cols()) {
    describe_clusters(data, members);
    sweep(threads);
  }

  /// The weighted sum of distances to its own cluster, for the row at `members.all()[position]`.
  [[nodiscard]] double own_sum(Index position) const { return own_[position]; }
  [[nodiscard]] double own_weight(Index position) const {
    return cluster_weights_[static_cast<Index>(clusters_[position])];
  }
  [[nodiscard]] double nearest_mean(Index position) const { return nearest_[position]; }

 private:
  void describe_clusters(const Dataset<T>& data, const Members& members) {
    cluster_weights_ = Buffer<double>(members.clusters());
    Index position = 0;
    for (Index cluster = 0; cluster < members.clusters(); ++cluster) {
      if (members.of(cluster).empty()) continue;
      ExactSum weight;
      for (const Index row : members.of(cluster)) {
        weight.add(data.weight(row));
        weights_[position] = data.weight(row);
        clusters_[position++] = static_cast<double>(cluster);
      }
      closing_weights_[position - 1] = cluster_weights_[cluster] = weight.value();
    }
  }

  /// Small enough for the cache, and for most rounds to have several pairs for each thread.
  [[nodiscard]] Index block_rows(int threads) const {
    const Index steps = padded_ / simd::pair_block_step / (Index{32} * threads);
    return simd::pair_block_step * std::clamp<Index>(steps, 1, dims_ < 64 ? 4 : 8);
  }

  void sweep(int threads) {
    const Index size = block_rows(threads);
    const Index blocks = divide_up(padded_, size);
    const auto block = [&](Index i) { return Range{i * size, std::min(padded_, (i + 1) * size)}; };
    PerWorker<Buffer<double>> scratch(threads);
    for (Index round = 0; round < 2 * blocks - 1; ++round) {
      const Index first = std::max<Index>(0, round - blocks + 1);
      parallel_for(round / 2 - first + 1, threads, [&](Index task, int worker) {
        scratch[worker].make_room(2 * size * size);
        meet(block(first + task), block(round - first - task), scratch[worker].data());
      });
    }
  }

  void meet(Range left, Range right, double* distances) {
    kernels_.pair_distances(panels_.block(left), panels_.block(right), distances);
    kernels_.tally(distances, neighbors(left), tallies(right));
    if (left.first == right.first) return;
    double* transposed = distances + left.size() * right.size();
    kernels_.transpose(distances, left.size(), right.size(), transposed);
    kernels_.tally(transposed, neighbors(right), tallies(left));
  }

  [[nodiscard]] simd::Neighbors neighbors(Range block) const {
    return {&weights_[block.first], &clusters_[block.first], &closing_weights_[block.first],
            std::min(block.last, count_) - block.first};
  }

  simd::Tallies tallies(Range block) {
    return {&clusters_[block.first], &running_[block.first], &own_[block.first],
            &nearest_[block.first], block.size()};
  }

  const simd::MetricKernels<T>& kernels_;
  Index count_;
  PanelSet panels_;
  Index padded_;
  Index dims_;
  Buffer<double> cluster_weights_;
  Buffer<double> weights_{padded_};
  Buffer<double> clusters_{padded_, 0.0};
  Buffer<double> closing_weights_{padded_, 0.0};
  Buffer<double> running_{padded_, 0.0};
  Buffer<double> own_{padded_, 0.0};
  Buffer<double> nearest_{padded_, std::numeric_limits<double>::infinity()};
};

}  // namespace covey::detail
