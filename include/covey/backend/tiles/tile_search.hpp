#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>

#include "covey/backend/partition.hpp"
#include "covey/backend/tiles/tile_set.hpp"
#include "covey/core/buffer.hpp"
#include "covey/core/prefetch.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// What is known of each row of some blocks: its nearest slot, an upper bound on the distance to
/// that, and for each group of tiles a lower bound on the distance to the other slots in it.
class BoundsStore {
 public:
  struct Block {
    std::int32_t* slots;
    float* upper;
    simd::LowerBounds lower;

    [[nodiscard]] float* lower_of(Index group) const { return lower.values + group * lower.stride; }
  };

  void make_room(Index blocks, Index block_rows, Index groups) {
    stride_ = block_rows + 16;  // keeps a row's bounds out of one cache set
    groups_ = groups;
    slots_.make_room(blocks * stride_);
    bounds_.make_room(blocks * stride_ * (1 + groups));
  }

  Block block(Index block) {
    float* upper = &bounds_[block * stride_ * (1 + groups_)];
    return {&slots_[block * stride_], upper, {upper + stride_, groups_, stride_}};
  }

 private:
  Buffer<std::int32_t> slots_;
  Buffer<float> bounds_;
  Index stride_ = 0;
  Index groups_ = 0;
};

/// Finds the nearest centroids of one block of rows. It is one worker's, and reusable.
template <Scalar T>
class TileSearch {
 public:
  /// A block, and the centroids to search.
  struct Task {
    const Dataset<T>& data;
    Range range;
    QuantizedBlocks<T>& blocks;
    int worker;
    BoundsStore::Block bounds;
    const Matrix<T>& centroids;
    const TileSet& tiles;
  };

  /// Measures every distance, and sets the bounds from nothing. Returns all rows.
  std::span<const std::int32_t> search_all(const Task& task) {
    const Index count = task.range.size();
    make_room(task);
    rows_ = task.blocks.rows(task.range, task.worker);
    const std::int32_t* all = simd::first_rows(count).rows;
    std::fill_n(task.bounds.upper, count, unknown);
    for (Index group = 0; group < task.tiles.groups(); ++group) {
      scan(task, {all, count, group == 0}, group);
    }
    return settle(task, std::span(all, count));
  }

  /// The same, for when the bounds will not be used again, and so may be the coarse screen's.
  std::span<const std::int32_t> search_once(const Task& task) {
    const Index count = task.range.size();
    if (!task.tiles.is_coarse() || !coarse_pays_ || count < 16) return search_all(task);
    const simd::CoarseKernels& kernels = task.data.kernels().coarse;
    make_room(task);
    rows_ = task.blocks.rows(task.range, task.worker);
    coarse_.make_room(round_up(count, 16), task.data.cols());
    kernels.coarsen(rows_, count, coarse_.view());
    std::fill_n(task.bounds.upper, count, unknown);
    for (Index group = 0; group < task.tiles.groups(); ++group) {
      kernels.bound(rows_, coarse_.view(), count, task.tiles.group(group), task.tiles.coarse(),
                    leaders(task), task.bounds.lower_of(group));
    }
    distance_count_ += count * task.tiles.size();
    const Index before = distance_count_;
    const auto all = scan_open(task, std::span(simd::first_rows(count).rows, count));
    coarse_pays_ = 3 * (distance_count_ - before) < count * task.tiles.size();
    return all;
  }

  /// Loosens the bounds by the centroids' drifts, and measures only what they leave open. Returns
  /// the rows whose slot may have changed.
  std::span<const std::int32_t> search_open(const Task& task, const float* slot_drifts,
                                            const float* group_drifts) {
    const simd::TileKernels& kernels = task.data.kernels().tiles;
    const Index count = task.range.size();
    make_room(task);
    const Index open_pairs =
        kernels.loosen(count, slot_drifts, group_drifts, leaders(task), task.bounds.lower);
    if (is_mostly_open(task, open_pairs)) return search_all(task);
    const Index active =
        kernels.open_rows(count, task.bounds.upper, task.bounds.lower, active_.data());
    if (active == 0) return {};

    rows_ = task.blocks.rows(task.range, task.worker, {active_.data(), active});
    return scan_open(task, std::span(active_.data(), active));
  }

  /// The distances measured since the last call.
  Index take_distance_count() { return std::exchange(distance_count_, 0); }

 private:
  static constexpr float unknown = std::numeric_limits<float>::infinity();

  /// Listing and gathering a row costs as much as 60 columns of a tile, and searching a tile 24. So
  /// past some share of open bounds, measuring everything is quicker, and it renews them all.
  static bool is_mostly_open(const Task& task, Index open_pairs) {
    const Index tiles = divide_up(task.tiles.group(0).last_slot, simd::tile_size);
    const Index measuring = (task.data.cols() + 24) * tiles;
    return open_pairs * (measuring + 60) > task.range.size() * task.tiles.groups() * measuring;
  }

  void make_room(const Task& task) {
    active_.make_room(task.range.size());
    list_.make_room(task.range.size());
    runner_up_.make_room(task.range.size());
  }

  simd::Leaders leaders(const Task& task) {
    return {task.bounds.slots, task.bounds.upper, runner_up_.data()};
  }

  void scan(const Task& task, simd::RowList rows, Index group) {
    const simd::Tiles tiles = task.tiles.group(group);
    task.data.kernels().tiles.scan(rows_, rows, tiles, leaders(task), task.bounds.lower_of(group));
    distance_count_ += rows.count * (tiles.last_slot - tiles.first_slot);
  }

  /// Measures the groups that the bounds leave open to some rows.
  std::span<const std::int32_t> scan_open(const Task& task, std::span<const std::int32_t> rows) {
    scan_own_groups(task, rows);
    for (Index group = 0; group < task.tiles.groups(); ++group) {
      const Index open = task.data.kernels().tiles.rows_open_to(
          task.range.size(), task.tiles.group(group), leaders(task), task.bounds.lower_of(group),
          list_.data());
      scan(task, {list_.data(), open}, group);
    }
    return settle(task, rows);
  }

  /// A row's own group comes first, since a tight upper bound closes most of the others.
  void scan_own_groups(const Task& task, std::span<const std::int32_t> rows) {
    const Index active = std::ssize(rows);
    const Index groups = task.tiles.groups();
    const auto group_of = [&](std::int32_t row) {
      return task.tiles.group_of(task.bounds.slots[row]);
    };
    ends_.make_room(groups);
    std::fill_n(ends_.data(), groups, 0);
    for (const std::int32_t row : rows) ++ends_[group_of(row)];
    std::exclusive_scan(ends_.data(), ends_.data() + groups, ends_.data(), Index{0});
    for (const std::int32_t row : rows) {
      list_[ends_[group_of(row)]++] = row;
      task.bounds.upper[row] = unknown;
    }
    for (Index group = 0, first = 0; group < groups; first = ends_[group++]) {
      scan(task, {&list_[first], ends_[group] - first, true, active - ends_[group]}, group);
    }
  }

  /// Takes each leader out of its group's lower bound. A row that is still open then is a near tie.
  std::span<const std::int32_t> settle(const Task& task, std::span<const std::int32_t> rows) {
    if (task.tiles.groups() == 1 && std::ssize(rows) == task.range.size()) {
      std::copy_n(runner_up_.data(), rows.size(), task.bounds.lower_of(0));
    } else {
      for (const std::int32_t row : rows) {
        task.bounds.lower_of(task.tiles.group_of(task.bounds.slots[row]))[row] = runner_up_[row];
      }
    }
    const Index ties = task.data.kernels().tiles.open_rows(task.range.size(), task.bounds.upper,
                                                           task.bounds.lower, list_.data());
    for (Index i = 0; i < ties; ++i) {
      if (i + 1 < ties && task.data.has_points()) {
        prefetch(task.data.row(task.range.first + list_[i + 1]),
                 std::min<Index>(task.data.cols(), 128));
      }
      break_tie(task, list_[i]);
    }
    return rows;
  }

  void break_tie(const Task& task, std::int32_t row) {
    const HeldRows<T> point = task.data.read(task.range.first + row);
    prefetch(point.data, point.dims);
    const float upper = task.bounds.upper[row];
    const std::int32_t leader = task.bounds.slots[row];
    const Index leader_group = task.tiles.group_of(leader);

    const bool is_long = point.dims >= 256;
    near_slots_.make_room(task.tiles.size());
    near_labels_.make_room(task.tiles.size());
    Index count = 0;
    for (Index group = 0; group < task.tiles.groups(); ++group) {
      if (task.bounds.lower_of(group)[row] > upper) {
        if (group == leader_group) near_slots_[count++] = leader;
        continue;
      }
      const simd::Tiles tiles = task.tiles.group(group);
      if (is_long && tiles.last_slot - tiles.first_slot <= simd::tile_size / 2) {
        for (Index slot = tiles.first_slot; slot < tiles.last_slot; ++slot) {
          near_slots_[count++] = static_cast<std::int32_t>(slot);
        }
        continue;
      }
      count +=
          task.data.kernels().tiles.slots_within(rows_, row, tiles, upper, &near_slots_[count]);
    }
    distance_count_ += count;
    if (is_long) count = keep_roughly_nearest(task, point.data, count);
    for (Index i = 0; i < count; ++i) near_labels_[i] = task.tiles.label(near_slots_[i]);
    const std::span<const Label> near(near_labels_.data(), count);
    const Label nearest = task.data.nearest_of(point.data, task.centroids, near);

    if (nearest == task.tiles.label(leader)) return;
    task.bounds.slots[row] =
        near_slots_[std::find(near.begin(), near.end(), nearest) - near.begin()];
    task.bounds.lower_of(leader_group)[row] = 0;  // it left out the old leader
  }

  /// The tile screen's margin grows with the columns, and on long rows it leaves many near ties
  /// that T's own precision can settle.
  Index keep_roughly_nearest(const Task& task, const T* point, Index count) {
    using Limits = std::numeric_limits<T>;
    const Index dims = task.data.cols();
    rough_.make_room(count);
    T least = Limits::infinity();
    for (Index i = 0; i < count; ++i) {
      const T* centroid = &task.centroids(task.tiles.label(near_slots_[i]), 0);
      rough_[i] = task.data.row_kernels().rough_distance(point, centroid, dims);
      least = std::min(least, rough_[i]);
    }
    // The errors of two distances, with room to spare, and what underflow can take from the terms.
    const T error = (static_cast<T>(dims) / 8 + 32) * Limits::epsilon();
    const T limit = least * (1 + 3 * error) + static_cast<T>(4 * dims) * Limits::min();
    Index kept = 0;
    for (Index i = 0; i < count; ++i) {
      if (rough_[i] <= limit) near_slots_[kept++] = near_slots_[i];
    }
    return kept;
  }

  simd::QuantizedRows rows_{};  // of the block in hand; only the active ones need be there
  CoarseStore coarse_;
  bool coarse_pays_ = true;
  Buffer<std::int32_t> active_;
  Buffer<std::int32_t> list_;
  Buffer<Index> ends_;
  Buffer<float> runner_up_;
  Buffer<std::int32_t> near_slots_;
  Buffer<Label> near_labels_;
  Buffer<T> rough_;
  Index distance_count_ = 0;
};

/// Passes on the labels of the rows that a search returned.
template <Scalar T>
void write_labels(const typename TileSearch<T>::Task& task, std::span<const std::int32_t> rows,
                  Partition<T>& partition) {
  const Label* before = &partition.labels()[task.range.first];
  const std::int32_t* slots = task.bounds.slots;
  std::int32_t moved[max_block_rows];
  std::size_t count = 0;
  for (const std::int32_t row : rows) {  // which rows move cannot be predicted, so no branch asks
    moved[count] = row;
    count += task.tiles.label(slots[row]) != before[row] ? 1 : 0;
  }
  partition.write(task.worker, [&](auto& writer) {
    for (const std::int32_t row : std::span(moved, count)) {
      writer.set(task.range.first + row, task.tiles.label(slots[row]));
    }
  });
}

}  // namespace covey::detail
