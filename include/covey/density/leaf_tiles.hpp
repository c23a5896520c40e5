#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/prefetch.hpp"
#include "covey/data/quantized_blocks.hpp"
#include "covey/simd/leaf_types.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// The leaves of a kd-tree prepared for the tile screen, each in whole tiles of its own.
template <Scalar T>
class LeafTiles {
 public:
  LeafTiles(const Dataset<T>& data, const Frame<T>& frame, const KdTree& tree,
            std::span<const KdTree::Node> leaves)
      : data_(data),
        frame_(frame),
        tree_(tree),
        quantization_(data.cols()),
        first_slots_(tree.node_limit()) {
    Index slots = 0;
    for (const KdTree::Node leaf : leaves) {
      first_slots_[leaf] = slots;
      slots += round_up(tree.range(leaf).size(), simd::tile_size);
    }
    values_ = Buffer<std::int16_t>(slots * 2 * simd::pair_count(data.cols()));
    factors_ = Buffer<float>(slots, 0);
    squared_norms_ = Buffer<float>(slots, 0);
    PerWorker<QuantizedStore> stores(data.threads());
    parallel_for(std::ssize(leaves), data.threads(),
                 [&](Index task, int worker) { fill(leaves[task], stores[worker]); });
  }

  [[nodiscard]] simd::Margin margin() const { return quantization_.margin; }

  /// A leaf as targets.
  [[nodiscard]] simd::Tiles tiles(KdTree::Node leaf) const {
    return {values_.data(),
            factors_.data(),
            squared_norms_.data(),
            first_slots_[leaf],
            first_slots_[leaf] + tree_.range(leaf).size(),
            margin()};
  }

  /// A leaf as queries, written to `store`.
  simd::QuantizedRows rows(KdTree::Node leaf, QuantizedStore& store) const {
    store.make_room(simd::leaf_capacity, data_.cols());
    const simd::Columns points = tree_.points(leaf);
    // A leaf's rows lie all over the data. The processor follows a long one once it has begun.
    for (Index i = 0; i < points.count; ++i) {
      prefetch(data_.row(points.ids[i]), std::min<Index>(data_.cols(), 64));
    }
    for (Index i = 0; i < points.count; ++i) {
      data_.row_kernels().quantize(data_.block({points.ids[i], points.ids[i] + 1}), frame_.map(),
                                   quantization_.norm, store.from(i));
    }
    return store.from(0);
  }

 private:
  void fill(KdTree::Node leaf, QuantizedStore& store) {
    const simd::QuantizedRows from = rows(leaf, store);
    const Index count = tree_.range(leaf).size();
    const Index first = first_slots_[leaf];
    std::int16_t* tiles = &values_[2 * from.pairs * first];
    std::fill_n(tiles, 2 * from.pairs * round_up(count, simd::tile_size), 0);
    for (Index i = 0; i < count; ++i) {
      factors_[first + i] = -2 * from.steps[i];
      squared_norms_[first + i] = from.squared_norms[i];
      data_.kernels().tiles.pack_slot(from.values + 2 * from.pairs * i, from.pairs, i, tiles);
    }
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  const KdTree& tree_;
  Quantization quantization_;
  Buffer<Index> first_slots_;
  Buffer<std::int16_t> values_;
  Buffer<float> factors_;
  Buffer<float> squared_norms_;
};

}  // namespace covey::detail
