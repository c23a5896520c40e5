#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "covey/kmeans/neighbor_list.hpp"
#include "covey/kmeans/queries/centroid_index.hpp"
#include "covey/kmeans/queries/ranking.hpp"

namespace covey::detail {

/// Writes the nearest few centroids of each query, in order. Every way gives the same.
template <Scalar T>
class NeighborSearch {
 public:
  NeighborSearch(const CentroidIndex<T>& index, const Dataset<T>& queries, NeighborRows found)
      : index_(index), centroids_(index.centroids()), queries_(queries), found_(found) {}

  /// Takes the quickest way.
  void run() const {
    const bool is_small = centroids_.rows() <= simd::tile_size && centroids_.size() <= 2048;
    if (is_small || centroids_.rows() <= 2 * found_.count) {
      by_table();  // a screen would save too little
    } else if (index_.suits_tree(found_.count)) {
      by_tree();
    } else if (queries_.metric() == Metric::manhattan()) {
      by_manhattan_screen();
    } else if (queries_.cols() <= most_column_dims) {
      by_columns();  // as quick as tiles, and far finer in distant groups
    } else {
      by_tiles();
    }
  }

  void by_tree() const {
    const KdTree& tree = index_.tree();
    parallel_blocks(queries_.rows(), 64, queries_.threads(), [&](Range range, int) {
      NeighborList list(found_.count);
      std::vector<float> point(queries_.cols());
      for (Index row = range.first; row < range.last; ++row) {
        const HeldRows<T> query = queries_.read(row);
        index_.frame().map_point(query.data, point.data());
        tree.visit_near(point.data(), HUGE_VALF,
                        [&](Label label) { return offer(list, query.data, label); });
        found_.set(row, list.finish());
      }
    });
  }

  void by_manhattan_screen() const {
    const ManhattanScreen<T>& screen = index_.manhattan_screen();
    const auto widen = [&](Index, float cutoff) { return screen.bound_of_rivals(cutoff); };
    in_batches([&](Ranking<T>& ranking, Index first, const HeldRows<T>& rows, float* bounds) {
      simd::ManhattanBatch<T> batch(bounds);
      for (Index i = 0; i < rows.count; ++i) batch.rows[i] = rows.data + i * rows.stride;
      screen.measure({0, ranking.slots()}, batch, rows.count);
      ranking.from_screen(first, rows, bounds, widen);
    });
  }

 private:
  static constexpr Index most_column_dims = 8;

  void by_table() const {
    const DistanceTable<T>& table = index_.table();
    const Index block = table.block_rows();
    for_each_run(block, [&](Range run, Ranking<T>& ranking) {
      Buffer<double> scratch;
      Buffer<double> distances(std::min(block, run.size()) * centroids_.rows() + simd::tile_size);
      for (Index first = run.first; first < run.last; first += block) {
        const Range range = {first, std::min(run.last, first + block)};
        table.measure(queries_, range, scratch, distances.data());
        for (Index i = 0; i < range.size(); ++i) {
          ranking.from_table(first + i, &distances[i * centroids_.rows()]);
        }
      }
    });
  }

  void by_tiles() const {
    constexpr Index batch = Ranking<T>::batch_rows;
    const simd::Tiles all = index_.tiles().all();
    QuantizedBlocks<T> blocks(queries_, index_.frame(), false);
    blocks.for_each([&](Range block, int worker) {
      const simd::QuantizedRows rows = blocks.rows(block, worker);
      Ranking<T> ranking(queries_, centroids_, found_);
      Buffer<float> measured(std::min(batch, block.size()) * ranking.slots());
      for (Index done = 0; done < block.size(); done += batch) {
        const Range range = {block.first + done, std::min(block.last, block.first + done + batch)};
        const auto widen = [&](Index i, float cutoff) {
          return simd::most_as_near(all.margin, cutoff, rows.steps[done + i]);
        };
        index_.kernels().tiles.measure_slots(rows, done, range.size(), all, measured.data());
        ranking.from_screen(range.first, queries_.read(range), measured.data(), widen);
      }
    });
  }

  void by_columns() const {
    const simd::Columns all = index_.columns();
    in_batches([&](Ranking<T>& ranking, Index first, const HeldRows<T>& rows, float* measured) {
      float sizes[simd::batch_rows];
      for (Index i = 0; i < rows.count; ++i) {
        float point[most_column_dims];
        index_.frame().map_point(rows.data + i * rows.stride, point);
        sizes[i] = simd::size_of(point, all.dims);
        float* own = measured + i * ranking.slots();
        index_.kernels().lists.measure(all, point, own);
        std::fill(own + all.count, own + ranking.slots(), HUGE_VALF);
      }
      ranking.from_screen(first, rows, measured, [&](Index i, float cutoff) {
        return simd::rival_limit(list_margin(all.dims), cutoff, sizes[i]);
      });
    });
  }

  /// Offers a centroid, and returns the length within which others may still enter the list. No
  /// Euclidean length exceeds the L1 distance, so the tree serves that too.
  float offer(NeighborList& list, const T* query, Label label) const {
    list.offer({queries_.distance(query, &centroids_(label, 0)), label});
    const double most = list.threshold();
    return index_.frame().length_above(queries_.metric() == Metric::manhattan() ? most * most
                                                                                : most);
  }

  /// Calls `search(ranking, first, rows, room for their measures)` for each few queries.
  void in_batches(FunctionRef<void(Ranking<T>&, Index, const HeldRows<T>&, float*)> search) const {
    constexpr Index batch = simd::batch_rows;
    for_each_run(batch, [&](Range run, Ranking<T>& ranking) {
      Buffer<float> measured(batch * ranking.slots());
      for (Index first = run.first; first < run.last; first += batch) {
        const Range range = {first, std::min(run.last, first + batch)};
        search(ranking, first, queries_.read(range), measured.data());
      }
    });
  }

  /// A run's queries share their scratch space. It has whole blocks, and a thread has several runs.
  void for_each_run(Index block, FunctionRef<void(Range, Ranking<T>&)> search) const {
    const Index rows = round_up(divide_up(queries_.rows(), Index{16} * queries_.threads()), block);
    parallel_blocks(queries_.rows(), rows, queries_.threads(), [&](Range run, int) {
      Ranking<T> ranking(queries_, centroids_, found_);
      search(run, ranking);
    });
  }

  const CentroidIndex<T>& index_;
  const Matrix<T>& centroids_;
  const Dataset<T>& queries_;
  NeighborRows found_;
};

}  // namespace covey::detail
