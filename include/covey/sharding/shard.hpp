#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "covey/data/cluster_sums.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/sum_grid.hpp"
#include "covey/kmeans/checked_points.hpp"
#include "covey/sharding/team.hpp"

namespace covey::detail {

/// One shard's checked rows, and their place among all rows, which are numbered in order of rank.
///
/// Unlike a `Dataset`, a shard may have no rows, or no weight.
template <Scalar T>
class Shard {
 public:
  Shard(Team& team, Points<T> points, std::span<const T> weights, const simd::Kernels& kernels,
        int threads, Metric metric = {})
      : team_(team), kernels_(kernels), threads_(threads) {
    require(points.rows() >= 0, "points has ", points.rows(), " rows");
    Part part = {};
    if (points.rows() > 0) {
      has_weight_ =
          std::ssize(weights) != points.rows() ||
          std::any_of(weights.begin(), weights.end(), [](T weight) { return weight != 0; });
      data_ = measured_by<T>(metric, "points", points,
                             weights.first(has_weight_ ? weights.size() : 0), kernels, threads);
      data_->hold_points();
      part = {extent_of(*data_), has_weight_};
      part.extent.is_weighted = !weights.empty();
    } else {
      require(weights.empty(), "weights has ", weights.size(), " values for 0 rows");
    }
    take_in(team.join<Part>({part}));
  }

  [[nodiscard]] Team& team() const { return team_; }
  [[nodiscard]] const simd::Kernels& kernels() const { return kernels_; }
  [[nodiscard]] int threads() const { return threads_; }

  /// Of all shards' rows together.
  [[nodiscard]] const Extent& whole() const { return whole_; }
  [[nodiscard]] SumGrid grid() const { return {whole_, std::numeric_limits<T>::digits}; }
  [[nodiscard]] Index cols() const { return whole_.cols; }
  [[nodiscard]] Index most_rows() const { return most_rows_; }

  [[nodiscard]] Index rows() const { return data_ ? data_->rows() : 0; }
  [[nodiscard]] Index first_row() const { return first_row_; }

  /// Whether its rows have any weight. If not, they are only labelled.
  [[nodiscard]] bool has_weight() const { return has_weight_; }
  [[nodiscard]] double weight(Index row) const { return has_weight_ ? data_->weight(row) : 0; }

  /// It must have rows. Their weights mean nothing unless `has_weight`.
  [[nodiscard]] const Dataset<T>& data() const { return *data_; }

  /// Refuses values so large that a sum of squared distances over all shards might overflow.
  void require_summable(const char* name, double largest) const {
    const double limit = summable_limit(whole_.rows, whole_.cols, whole_.weights.largest);
    require(largest <= limit, name, " has a value of magnitude ", largest,
            "; sums of squares over all shards could overflow above ", limit);
  }

  /// Refuses what `Dataset::require_resolvable` would, of all rows together. One shard's may be
  /// tiny.
  void require_resolvable() const {
    const LeastWeights least = least_weights(whole_.values.largest);
    require(whole_.weights.largest >= least.of_heaviest && whole_.weights.smallest >= least.of_each,
            "points has no value larger than ", whole_.values.largest, ", and weights run from ",
            whole_.weights.smallest, " to ", whole_.weights.largest,
            "; weighted squares or sums would underflow, so scale them up");
  }

  /// The rows with these numbers, wherever they are. All shards must ask for the same.
  [[nodiscard]] Matrix<T> fetch(std::span<const Index> numbers) const {
    // Adding -0 changes no value, so a sum carries each row from its owner.
    std::vector<double> values(numbers.size() * cols(), -0.0);
    for (Index i = 0; i < std::ssize(numbers); ++i) {
      const Index row = numbers[i] - first_row_;
      if (row >= 0 && row < rows()) std::copy_n(data_->row(row), cols(), &values[i * cols()]);
    }
    team_.sum(values);
    Matrix<T> found(std::ssize(numbers), cols());
    for (Index i = 0; i < found.size(); ++i) found.data()[i] = static_cast<T>(values[i]);
    return found;
  }

 private:
  struct Part {
    Extent extent;
    bool has_weight;
  };

  void take_in(const std::vector<Part>& parts) {
    const auto widen = [](simd::Magnitudes& range, simd::Magnitudes other) {
      range = {std::max(range.largest, other.largest), std::min(range.smallest, other.smallest)};
    };
    int model = 0;  // the first shard that has rows
    for (int rank = 0; rank < team_.size(); ++rank) {
      const Extent& part = parts[rank].extent;
      if (rank == team_.rank()) first_row_ = whole_.rows;
      if (part.rows == 0) continue;
      if (whole_.rows == 0) {
        model = rank;
        whole_.cols = part.cols;
        whole_.is_weighted = part.is_weighted;
      }
      require(part.cols == whole_.cols, "points has ", part.cols, " columns on shard ", rank,
              ", but ", whole_.cols, " on shard ", model);
      require(part.is_weighted == whole_.is_weighted, "weights are given on shard ",
              part.is_weighted ? rank : model, ", but not on shard ",
              part.is_weighted ? model : rank);
      whole_.rows += part.rows;
      most_rows_ = std::max(most_rows_, part.rows);
      widen(whole_.values, part.values);
      if (parts[rank].has_weight) widen(whole_.weights, part.weights);
    }
    require(whole_.rows > 0, "points has no rows");
    require(whole_.weights.largest > 0, "weights are all 0; one must be positive");
    require_summable("points", whole_.values.largest);
  }

  static constexpr simd::Magnitudes none = {0, std::numeric_limits<double>::infinity()};

  Team& team_;
  const simd::Kernels& kernels_;
  int threads_;
  std::optional<Dataset<T>> data_;
  bool has_weight_ = false;
  Extent whole_ = {0, 0, none, false, none};
  Index first_row_ = 0;
  Index most_rows_ = 0;
};

/// Adds up the shards' sums of the clusters flagged in `wanted`, which all shards must agree on,
/// and calls `visit(cluster, weight, mean)` as `ClusterSums::visit_changed` does. `own` is on the
/// shard's grid, or null if the shard has no weight.
template <Scalar T>
void visit_common_means(const Shard<T>& shard, ClusterSums<T>* own, const Labels& labels,
                        std::span<const char> wanted,
                        FunctionRef<void(Index, double, const double*)> visit) {
  const SumGrid grid = shard.grid();
  std::vector<Index> offsets(wanted.size());
  Index size = 0;
  for (std::size_t cluster = 0; cluster < wanted.size(); ++cluster) {
    offsets[cluster] = size;
    if (wanted[cluster] != 0) size += grid.size();
  }

  std::vector<double> sums(size);
  if (own != nullptr) {
    std::copy(wanted.begin(), wanted.end(), own->changed().begin());
    own->visit_changed_sums(labels, [&](Index cluster, const double* part, double*) {
      std::copy_n(part, grid.size(), &sums[offsets[cluster]]);
    });
  }
  shard.team().sum(sums);

  const simd::SumGrid view = grid.view();
  const Index block = std::max<Index>(1, (Index{1} << 16U) / grid.size());
  parallel_blocks(std::ssize(wanted), block, shard.threads(), [&](Range range, int) {
    std::vector<double> mean(view.stride);
    for (Index cluster = range.first; cluster < range.last; ++cluster) {
      if (wanted[cluster] == 0) continue;
      const double* total = &sums[offsets[cluster]];
      visit(cluster, shard.kernels().sums.mean(total, view, mean.data()), mean.data());
    }
  });
}

}  // namespace covey::detail
