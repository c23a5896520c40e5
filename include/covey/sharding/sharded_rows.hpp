#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "covey/kmeans/driver.hpp"
#include "covey/sharding/shard.hpp"

namespace covey::detail {

/// The rows of all shards, as the driver sees them. Each answer combines the shards' exact partial
/// results, so every shard gets that of `WholeRows`, and all their drivers take the same path.
template <Scalar T>
class ShardedRows {
 public:
  using Observer = FunctionRef<void(const Matrix<T>&, const RunState&)>;

  ShardedRows(const Shard<T>& shard, StepRef<T> step, Index clusters, Observer on_pass)
      : shard_(shard),
        team_(shard.team()),
        step_(step),
        on_pass_(on_pass),
        partition_(shard.has_weight() ? Partition<T>(shard.data(), clusters, shard.grid())
                                      : Partition<T>(shard.rows())),
        changed_(clusters),
        weights_(clusters) {}

  [[nodiscard]] const simd::RowKernels<T>& kernels() const {
    return simd::row_kernels_of<T>(shard_.kernels());
  }

  StepReport assign(const Matrix<T>& centroids) {
    const StepReport report = step_(centroids, partition_);
    std::fill(changed_.begin(), changed_.end(), 0);
    bool has_moves = false;
    if (shard_.has_weight()) {
      std::copy_n(partition_.sums()->changed().begin(), changed_.size(), changed_.begin());
    } else {
      // Rows of no weight change no sum, but a fit has not converged while they move.
      has_moves = std::exchange(weightless_labels_, partition_.labels()) != partition_.labels();
    }
    changed_.push_back(has_moves ? 1 : 0);
    team_.unite(changed_);
    has_moves_ = std::find(changed_.begin(), changed_.end(), 1) != changed_.end();
    changed_.pop_back();
    return report;
  }

  void take_means(Matrix<T>& centroids) {
    visit_common_means(shard_, partition_.sums(), partition_.labels(), changed_,
                       [&](Index cluster, double weight, const double* mean) {
                         weights_[cluster] = weight;
                         for (Index col = 0; weight > 0 && col < centroids.cols(); ++col) {
                           centroids(cluster, col) = static_cast<T>(mean[col]);
                         }
                       });
  }

  [[nodiscard]] bool has_moves() const { return has_moves_; }
  [[nodiscard]] std::span<const double> weights() const { return weights_; }

  bool refill(Matrix<T>& centroids) const {
    const std::vector<Index> empty = empty_clusters(weights_);
    if (empty.empty()) return false;
    const Matrix<T> rows = shard_.fetch(furthest(centroids, empty.size()));
    for (Index i = 0; i < rows.rows(); ++i) {
      std::copy_n(&rows(i, 0), rows.cols(), &centroids(empty[i], 0));
    }
    return rows.rows() > 0;
  }

  [[nodiscard]] std::vector<char> in_use() const {
    std::vector<char> flags(weights_.size());
    if (shard_.has_weight()) {
      flags = clusters_in_use(shard_.data(), partition_.labels(), std::ssize(weights_));
    }
    team_.unite(flags);
    return flags;
  }

  [[nodiscard]] double sse(const Matrix<T>& centroids) const {
    if (!shard_.has_weight()) return team_.total(ExactSum());
    return team_.total(exact_squares(shard_.data(), partition_.labels(), centroids));
  }

  [[nodiscard]] double loss(const Matrix<T>& centroids) const {
    if (!shard_.has_weight()) return team_.total(ExactSum());
    return team_.total(exact_loss(shard_.data(), partition_.labels(), centroids, weights()));
  }

  void pass(const Matrix<T>& centroids, const RunState& state) const { on_pass_(centroids, state); }

  /// The labels are this shard's. The sizes and the count of distances are those of all.
  void finish(Clustering<T>& fit) {
    fit.labels = std::move(partition_).labels();
    fit.sizes = count_labels(fit.labels, fit.centroids.rows());
    fit.sizes.push_back(fit.distance_count);
    team_.sum_counts(fit.sizes);
    fit.distance_count = fit.sizes.back();
    fit.sizes.pop_back();
    fit.algorithm = team_.join(std::vector<Algorithm>(shard_.rows() > 0 ? 1 : 0, fit.algorithm))[0];
  }

 private:
  /// The numbers of the rows that `furthest_rows` would find among all.
  [[nodiscard]] std::vector<Index> furthest(const Matrix<T>& centroids, std::size_t count) const {
    struct Offer {
      double distance;
      Index label;
      Index row;
    };
    std::vector<Offer> offers;
    if (shard_.has_weight()) {
      furthest_rows(shard_.data(), partition_.labels(), centroids, count)
          .for_each([&](double distance, Label label, Index row) {
            offers.push_back({distance, label, shard_.first_row() + row});
          });
    }
    return team_.combine(offers, [&](const std::vector<Offer>& all) {
      FurthestRows found;
      found.limit_to(count);
      for (const Offer& offer : all) {
        found.offer(offer.distance, static_cast<Label>(offer.label), offer.row);
      }
      std::vector<Index> rows;
      found.for_each([&](double, Label, Index row) { rows.push_back(row); });
      return rows;
    });
  }

  const Shard<T>& shard_;
  Team& team_;
  StepRef<T> step_;
  Observer on_pass_;
  Partition<T> partition_;
  Labels weightless_labels_;
  std::vector<char> changed_;
  std::vector<double> weights_;
  bool has_moves_ = false;
};

}  // namespace covey::detail
