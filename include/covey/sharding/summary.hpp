#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/metrics/label_range.hpp"
#include "covey/metrics/options.hpp"
#include "covey/metrics/summarize.hpp"
#include "covey/sharding/communicator.hpp"
#include "covey/sharding/shard.hpp"

namespace covey {
namespace detail {

/// Gathers the `Summary` of all shards' rows.
template <Scalar T, class L>
class ShardedSummary {
 public:
  ShardedSummary(const Shard<T>& shard, std::span<const L> labels) : shard_(shard) {
    require(std::ssize(labels) == shard.rows(), "labels has ", labels.size(), " values for ",
            shard.rows(), " rows");
    Membership<L> own;
    if (shard.has_weight()) own = find_membership(shard.data(), labels);
    summary_.labels = shard.team().combine(own.labels, [](std::vector<L>& all) {
      std::sort(all.begin(), all.end());
      all.erase(std::unique(all.begin(), all.end()), all.end());
      return all;
    });

    Labels common;
    for (const L label : own.labels) {
      const auto& all = summary_.labels;
      common.push_back(
          static_cast<Label>(std::lower_bound(all.begin(), all.end(), label) - all.begin()));
    }
    numbers_ = std::move(own.numbers);
    for (Label& number : numbers_) number = number == noise ? noise : common[number];
  }

  Summary<L> gather(InstructionSet set) && {
    find_means();
    if (shard_.has_weight()) {
      distances_ = distances_to_means(shard_.data(), numbers_, summary_.means.data(),
                                      simd::metric_kernels_for<T>(set));
    }
    const Members members(numbers_, summary_.clusters());
    find_spreads(members);
    if (refine_far_means(members)) find_spreads(members);
    return std::move(summary_);
  }

 private:
  void find_means() {
    const Index clusters = summary_.clusters();
    std::optional<ClusterSums<T>> sums;
    if (shard_.has_weight()) {
      sums.emplace(shard_.data(), clusters, shard_.grid());
      sums->add_all(numbers_);
    }
    summary_.means.resize(clusters, shard_.cols());
    summary_.weights.resize(clusters);
    visit_common_means(shard_, sums ? &*sums : nullptr, numbers_, std::vector<char>(clusters, 1),
                       [&](Index cluster, double weight, const double* mean) {
                         summary_.weights[cluster] = weight;
                         std::copy_n(mean, shard_.cols(), &summary_.means(cluster, 0));
                       });
  }

  void find_spreads(const Members& members) {
    summary_.sse.clear();
    summary_.spreads.clear();
    // A few clusters at a time, since each has 1 kB of exact sums on each shard.
    constexpr Index batch = 128;
    for (Index first = 0; first < summary_.clusters(); first += batch) {
      const Index count = std::min(batch, summary_.clusters() - first);
      std::vector<ExactSum> sums(2 * count);
      parallel_for(count, shard_.threads(), [&](Index i, int) {
        for (const Index row : members.of(first + i)) {
          sums[2 * i].add(shard_.weight(row) * distances_[row]);
          sums[2 * i + 1].add(shard_.weight(row) * std::sqrt(distances_[row]));
        }
      });
      const std::vector<double> totals = shard_.team().totals(sums);
      for (Index i = 0; i < count; ++i) {
        summary_.sse.push_back(totals[2 * i]);
        summary_.spreads.push_back(totals[2 * i + 1] / summary_.weights[first + i]);
      }
    }
  }

  /// As `refine_mean` does, with each shard's part of a residual added in order of rank.
  bool refine_far_means(const Members& members) {
    std::vector<Index> far;
    for (Index cluster = 0; cluster < summary_.clusters(); ++cluster) {
      if (is_far(summary_, cluster)) far.push_back(cluster);
    }
    if (far.empty()) return false;

    const Index cols = shard_.cols();
    const auto for_each_offset = [&](const auto& visit) {
      parallel_for(std::ssize(far), shard_.threads(), [&](Index i, int) {
        for (const Index row : members.of(far[i])) {
          for (Index col = 0; col < cols; ++col) {
            visit(i, row, col, shard_.data().row(row)[col] - summary_.means(far[i], col));
          }
        }
      });
    };
    std::vector<double> residuals(far.size() * cols);
    for_each_offset([&](Index i, Index row, Index col, double offset) {
      residuals[i * cols + col] += rounded(shard_.weight(row) / summary_.weights[far[i]] * offset);
    });
    residuals =
        shard_.team().combine(residuals, [size = residuals.size()](std::vector<double>& all) {
          for (std::size_t i = size; i < all.size(); ++i) all[i % size] += all[i];
          all.resize(size);
          return all;
        });

    summary_.residuals.setZero(summary_.clusters(), cols);
    for (Index i = 0; i < std::ssize(far); ++i) {
      std::copy_n(&residuals[i * cols], cols, &summary_.residuals(far[i], 0));
    }
    for_each_offset([&](Index i, Index row, Index col, double offset) {
      const double difference = offset - residuals[i * cols + col];
      distances_[row] = (col == 0 ? 0 : distances_[row]) + rounded(difference * difference);
    });
    return true;
  }

  const Shard<T>& shard_;
  Summary<L> summary_;
  Labels numbers_;  // each row's cluster, or `noise`; empty if the shard has no weight
  Buffer<double> distances_;
};

}  // namespace detail

/// The summary of the rows of all shards, from which `sse`, `calinski_harabasz` and
/// `davies_bouldin` follow. Every shard calls it with its own rows, and gets what `summarize` gives
/// for all of them: the same bits, or to rounding where a summary has `residuals`.
template <PointSource P, LabelRange R>
[[nodiscard]] Summary<detail::LabelOf<R>> summarize_shards(
    const AnyCommunicator& communicator, const P& points, const R& labels,
    std::span<const typename P::Scalar> weights = {}, const MetricOptions& options = {}) {
  const detail::DefaultArithmetic arithmetic;
  using T = typename P::Scalar;
  using L = detail::LabelOf<R>;
  detail::require(communicator.channel() != nullptr, "communicator is empty");
  Summary<L> summary;
  detail::Team team(*communicator.channel());
  team.run([&] {
    const int threads = detail::assignment_threads(options.threads, Points<T>(points), 0);
    const detail::Shard<T> shard = {team, points, weights,
                                    simd::kernels_for(options.instruction_set), threads};
    summary = detail::ShardedSummary<T, L>(shard, detail::label_span(labels))
                  .gather(options.instruction_set);
  });
  return summary;
}

}  // namespace covey
