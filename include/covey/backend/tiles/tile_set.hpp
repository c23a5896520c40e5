#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/frame.hpp"
#include "covey/data/quantized_blocks.hpp"
#include "covey/simd/dispatch.hpp"

namespace covey::detail {

/// Centroids prepared for the tile screen: rounded to int16, in tiles, and the tiles in groups.
class TileSet {
 public:
  /// Makes at most `most_groups` groups, each of `least_group_tiles` or more.
  TileSet(Index count, Index dims, Index most_groups, Index least_group_tiles = 1)
      : labels_(count),
        pairs_(simd::pair_count(dims)),
        slots_(round_up(count, simd::coarse_tile_size)),
        group_slots_(simd::tile_size *
                     std::max(least_group_tiles, divide_up(count, simd::tile_size * most_groups))),
        groups_by_tile_(slots_ / simd::tile_size),
        quantization_(dims),
        values_(slots_ * 2 * pairs_),
        factors_(slots_, 0),
        squared_norms_(slots_, 0x1p120F) {  // so that a slot with no centroid is never near
    // `load` writes all but the empty slots.
    std::fill(&values_[count / simd::tile_size * simd::tile_size * 2 * pairs_],
              &values_[values_.size()], 0);
    std::iota(labels_.begin(), labels_.end(), 0);
    for (Index tile = 0; tile < groups_by_tile_.size(); ++tile) {
      groups_by_tile_[tile] = static_cast<std::int32_t>(tile * simd::tile_size / group_slots_);
    }
  }

  /// For searches that keep no bounds: groups that stay in cache while the rows pass by.
  static TileSet for_dense_search(Index count, Index dims) {
    return {count, dims, 32, 2 * divide_up(256, dims)};
  }

  /// The coarse screen saves half of each product, but rounds a row again and repeats two groups.
  static bool suits_coarse(Index count, Index dims, const simd::Kernels& kernels) {
    return kernels.coarse.bound != nullptr && count >= 256 && dims >= 64 &&
           count * dims >= 1 << 15 && dims <= simd::most_coarse_dims;
  }

  /// For `TileSearch::search_once`.
  static TileSet for_one_search(Index count, Index dims, const simd::Kernels& kernels) {
    if (!suits_coarse(count, dims, kernels)) return for_dense_search(count, dims);
    // Small groups, of whole passes of two vectors.
    const Index tiles = divide_up(count, simd::tile_size);
    TileSet set(count, dims, tiles, round_up(divide_up(tiles, 64), kernels.lanes / 8));
    set.coarse_store_.make_room(set.slots_, dims);
    if (count < set.slots_) set.coarse_store_.clear();
    set.coarse_ = set.coarse_store_.view();
    return set;
  }

  /// Sets the label of each slot, for the next `load`.
  void reorder(Labels labels) { labels_ = std::move(labels); }

  template <class T>
  void load(const Matrix<T>& centroids, const Frame<T>& frame, const simd::Kernels& kernels,
            int threads) {
    const Index dims = centroids.cols();
    const Index block = simd::coarse_tile_size * divide_up(256, dims);
    parallel_blocks(size(), block, threads, [&](Range range, int) {
      Buffer<std::int16_t> row(2 * pairs_);
      for (Index slot = range.first; slot < range.last; ++slot) {
        float step = 0;
        const simd::QuantizedRows rounded = {row.data(), &step, &squared_norms_[slot], pairs_};
        simd::row_kernels_of<T>(kernels).quantize({&centroids(labels_[slot], 0), 1, dims, dims},
                                                  frame.map(), quantization_.norm, rounded);
        if (is_coarse()) kernels.coarse.pack_slot(rounded, slot, coarse_);
        factors_[slot] = -2 * step;
        kernels.tiles.pack_slot(row.data(), pairs_, slot, values_.data());
      }
    });
  }

  [[nodiscard]] Index size() const { return std::ssize(labels_); }
  [[nodiscard]] Label label(Index slot) const { return labels_[slot]; }
  [[nodiscard]] Index groups() const { return divide_up(size(), group_slots_); }

  [[nodiscard]] Index group_of(std::int32_t slot) const {
    return groups_by_tile_[static_cast<std::uint32_t>(slot) / std::uint32_t{simd::tile_size}];
  }

  /// Whether the slots are also there for the coarse screen.
  [[nodiscard]] bool is_coarse() const { return coarse_.words != nullptr; }
  [[nodiscard]] simd::CoarseRows coarse() const { return coarse_; }

  [[nodiscard]] simd::Tiles all() const { return between(0, size()); }
  [[nodiscard]] simd::Tiles group(Index group) const {
    return between(group * group_slots_, std::min(size(), (group + 1) * group_slots_));
  }

 private:
  [[nodiscard]] simd::Tiles between(Index first, Index last) const {
    return {values_.data(), factors_.data(),     squared_norms_.data(), first,
            last,           quantization_.margin};
  }

  Labels labels_;
  Index pairs_;
  Index slots_;
  Index group_slots_;
  Buffer<std::int32_t> groups_by_tile_;
  Quantization quantization_;
  Buffer<std::int16_t> values_;
  Buffer<float> factors_;
  Buffer<float> squared_norms_;
  CoarseStore coarse_store_;
  simd::CoarseRows coarse_{};
};

}  // namespace covey::detail
