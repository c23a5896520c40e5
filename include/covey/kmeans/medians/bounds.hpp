#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "covey/backend/problem.hpp"
#include "covey/backend/tiles/tile_order.hpp"
#include "covey/kmeans/medians/screen.hpp"

namespace covey::detail {

/// Labels rows by the L1 distance, which obeys the triangle inequality. Each row keeps an upper
/// bound for its own centroid, and a lower bound for the others in each group of near centroids.
/// Only the groups that these leave open are screened, and only what the screen leaves is measured.
template <Scalar T>
class ManhattanBounds {
 public:
  static constexpr Index block_rows = 256;

  /// Without `keeps_bounds`, it has one group and screens it in every pass.
  [[gnu::cold]] ManhattanBounds(const Problem<T>& problem, bool keeps_bounds)
      : data_(problem.data()),
        frame_(problem.frame()),
        clusters_(problem.clusters()),
        keeps_bounds_(keeps_bounds),
        group_size_(round_up(divide_up(clusters_, most_groups()), simd::tile_size)),
        groups_(divide_up(clusters_, group_size_)),
        screen_(data_, frame_, clusters_),
        order_(clusters_),
        slots_(clusters_),
        drifts_(clusters_ + groups_),
        upper_(data_.rows()),
        lower_(round_up(data_.rows(), block_rows) * groups_) {
    for (Label label = 0; label < clusters_; ++label) order_[label] = label;
  }

  /// Starts a pass. If `is_first`, the rows have no labels yet.
  void start(const Matrix<T>& centroids, bool is_first) {
    passes_ = is_first ? 1 : passes_ + 1;
    // The first update takes the centroids close to where they will stay, so they are grouped then.
    const bool regroups = passes_ == 2 && groups_ > 1;
    if (regroups) order_ = TileOrder::of(centroids, frame_, data_.threads());
    has_bounds_ = keeps_bounds_ && passes_ > 1 && !regroups;
    load(centroids);
  }

  /// Updates the labels of a block, and returns how many distances it screened.
  Index relabel(Range range, std::span<Label> labels) {
    const Index size = range.size();
    Block block;
    block.labels = labels.data();
    block.upper = &upper_[range.first];
    block.lower = &lower_[range.first * groups_];
    const simd::Leaders leaders = {block.labels, block.upper, nullptr};
    const simd::LowerBounds lower = {block.lower, groups_, block_rows};
    const simd::TileKernels& kernels = data_.kernels().tiles;
    if (has_bounds_) {
      kernels.loosen(size, drifts_.data(), &drifts_[clusters_], leaders, lower);
    } else {
      std::fill_n(block.upper, size, infinity);
      std::fill_n(block.lower, groups_ * block_rows, 0.0F);
    }

    std::int32_t open[block_rows + 16];
    const Index open_count = kernels.open_rows(size, block.upper, lower, open);
    if (open_count == 0) return 0;
    block.rows = data_.read(range);
    for (Index i = 0; i < open_count; ++i) {
      if (i + 4 < open_count)
        prefetch(row_of(block, open[i + 4]), std::min<Index>(data_.cols(), 256));
      block.distances[open[i]] = distance(block, open[i], block.labels[open[i]]);
      block.upper[open[i]] = screen_.above(block.distances[open[i]]);
    }

    Index screened = 0;
    Buffer<float> bounds(simd::batch_rows * group_size_);
    for (Index group = 0; group < groups_; ++group) {
      const simd::LowerBounds own = {block.lower + group * block_rows, 1, block_rows};
      const Index count = kernels.open_rows(size, block.upper, own, open);
      search_group(block, group, {open, count}, bounds.data());
      screened += count * std::min(group_size_, clusters_ - group * group_size_);
    }
    return screened;
  }

 private:
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  /// The state of a block's rows while they are searched.
  struct Block {
    HeldRows<T> rows;
    Label* labels;
    float* upper;
    float* lower;                  // group after group
    double distances[block_rows];  // exact, of the open rows
  };

  /// The bounds may take half the size of float input.
  [[nodiscard]] Index most_groups() const {
    if (!keeps_bounds_) return 1;
    const Index groups = std::max<Index>(16, data_.cols() / 2);
    const Index streamed = std::clamp<Index>(streamed_index_size / data_.rows(), 8, groups);
    // In few dimensions, one tile is screened faster than its bound is looked after.
    const Index repaid = divide_up(clusters_, data_.cols() <= 12 ? 4 * simd::tile_size : 1);
    return std::min(data_.is_streamed() ? streamed : groups, repaid);
  }

  void load(const Matrix<T>& centroids) {
    drifts_.fill(0);
    for (Label slot = 0; slot < clusters_; ++slot) {
      const Label label = order_[slot];
      slots_[label] = slot;
      screen_.place(slot, &centroids(label, 0));
      if (!has_bounds_) continue;
      drifts_[label] = screen_.above(data_.distance(&centroids_(label, 0), &centroids(label, 0)));
      float& furthest = drifts_[clusters_ + slot / group_size_];
      furthest = std::max(furthest, drifts_[label]);
    }
    centroids_ = centroids;
  }

  void search_group(Block& block, Index group, simd::RowList open, float* bounds) const {
    const Range slots = {group * group_size_, std::min(clusters_, (group + 1) * group_size_)};
    const Index padded = round_up(slots.size(), simd::tile_size);
    simd::ManhattanBatch<T> batch(bounds);
    for (Index first = 0; first < open.count; first += simd::batch_rows) {
      const std::int32_t* rows = open.rows + first;
      const Index count = std::min(simd::batch_rows, open.count - first);
      for (Index i = 0; i < count; ++i) {
        batch.rows[i] = row_of(block, rows[i]);
        batch.skipped[i] = static_cast<std::int32_t>(slots_[block.labels[rows[i]]] - slots.first);
      }
      screen_.measure({slots.first, slots.first + padded}, batch, count);
      for (Index i = 0; i < count; ++i) {
        const bool is_contested = batch.least[i] <= block.upper[rows[i]];
        block.lower[group * block_rows + rows[i]] = is_contested ? infinity : batch.least[i];
        if (is_contested) settle(block, rows[i], slots, bounds + i * padded, batch.least[i]);
      }
    }
  }

  /// Measures the centroids of a group that the screen has not ruled out, the likeliest first.
  void settle(Block& block, Index row, Range slots, float* bounds, float least) const {
    const Index likeliest =
        screen_.kernels().take_least(bounds, round_up(slots.size(), simd::tile_size), least);
    if (likeliest < slots.size()) challenge(block, row, order_[slots.first + likeliest]);
    if (least <= block.upper[row]) {
      least = infinity;
      for (Index i = 0; i < slots.size(); ++i) {
        if (bounds[i] <= block.upper[row]) {
          challenge(block, row, order_[slots.first + i]);
        } else {
          least = std::min(least, bounds[i]);
        }
      }
    }
    float& lower = block.lower[slots.first / group_size_ * block_rows + row];
    lower = std::min(lower, least);
  }

  /// The nearer of a centroid and the row's own becomes its own. The other joins the lower bounds.
  [[gnu::noinline]] void challenge(Block& block, Index row, Label rival) const {
    double lost = distance(block, row, rival);
    double& own = block.distances[row];
    if (lost < own || (lost == own && rival < block.labels[row])) {
      std::swap(lost, own);
      std::swap(rival, block.labels[row]);
      block.upper[row] = screen_.above(own);
    }
    float& lower = block.lower[slots_[rival] / group_size_ * block_rows + row];
    lower = std::min(lower, screen_.below(lost));
  }

  static const T* row_of(const Block& block, Index row) {
    return block.rows.data + row * block.rows.stride;
  }

  [[nodiscard]] double distance(const Block& block, Index row, Label label) const {
    return data_.distance(row_of(block, row), &centroids_(label, 0));
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  Index clusters_;
  bool keeps_bounds_;
  Index group_size_;
  Index groups_;
  ManhattanScreen<T> screen_;
  Labels order_;          // the label in each slot
  Labels slots_;          // the slot of each label
  Buffer<float> drifts_;  // of each centroid, and then the most in each group
  Matrix<T> centroids_;
  Buffer<float> upper_;
  Buffer<float> lower_;
  Index passes_ = 0;
  bool has_bounds_ = false;
};

}  // namespace covey::detail
