#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/cpu.hpp"
#include "covey/backend/few/few_screen.hpp"
#include "covey/backend/tiles/dense_step.hpp"
#include "covey/data/directions.hpp"
#include "covey/kmeans/medians/step.hpp"
#include "covey/kmeans/neighbor_list.hpp"
#include "covey/kmeans/queries/distance_table.hpp"
#include "covey/kmeans/queries/ranking.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// The forms of its centroids that a `Codebook` searches, and the choice among them.
template <Scalar T>
class CentroidIndex {
 public:
  /// Queries may have coordinates as large as `reach`, and some way past the centroids'. They bring
  /// their own `Dataset::distance`.
  CentroidIndex(Matrix<T> centroids, const simd::Kernels& kernels, int threads, double reach = 0)
      : centroids_(std::move(centroids)),
        data_("centroids", centroids_, {}, kernels, assignment_threads(threads, centroids_, 0)),
        frame_(centroids_, std::max(reach, data_.magnitudes().largest)) {
    require(data_.rows() <= max_column_set_size, "centroids has ", data_.rows(),
            " rows; the most is ", max_column_set_size);
  }

  [[nodiscard]] const Matrix<T>& centroids() const { return centroids_; }
  [[nodiscard]] const simd::Kernels& kernels() const { return data_.kernels(); }
  [[nodiscard]] bool covers(double reach) const { return frame_.covers(reach); }

  [[nodiscard]] Labels nearest(const Dataset<T>& queries) const {
    Partition<T> partition(queries.rows());
    const bool is_manhattan = queries.metric() == Metric::manhattan();
    const bool is_small =
        queries.cols() <= 8 || data_.rows() <= FewStep<T>::most_clusters(queries, 1);
    if ((is_manhattan || is_small || uses_tree()) &&
        queries.rows() >= std::max<Index>(64, data_.rows() / 16)) {
      // Enough queries to repay a pass over all centroids go through a fit's own steps.
      Problem<T> problem(queries, data_.rows(), Algorithm::automatic, data_.magnitudes().largest,
                         1);
      if (is_manhattan) {
        ManhattanStep<T>(problem).assign(centroids_, partition);
      } else {
        CpuStep<T>(problem).assign(centroids_, partition);
      }
    } else if (is_manhattan || uses_tree()) {
      Labels labels(queries.rows());
      Buffer<double> distances(queries.rows());
      const NeighborRows found = {labels.data(), distances.data(), 1};
      uses_tree() ? search_tree(queries, found) : search_manhattan(queries, found);
      return labels;
    } else {
      QuantizedBlocks<T> blocks(queries, frame_, false);
      assign_densely(queries, blocks, centroids_, tiles(), partition);
    }
    return std::move(partition).labels();
  }

  /// Whether the centroids are so few that a pass to check or round these rows would cost as much
  /// as labelling them where they lie.
  [[nodiscard]] bool suits_in_place(Points<T> queries) const {
    const Index dims = data_.cols();
    // A row that is this large overflows in the frame, so it is found among the ties and checked.
    const double unseen = std::max(1.0, data_.magnitudes().largest) * 0x1p66;
    return data_.rows() <= FewScreen<T>::most_for_one_pass(dims) && queries.rows() >= 16 &&
           queries.cols() == dims && unseen < summable_limit(queries.rows(), dims, 1);
  }

  /// The labels of rows that are yet to be checked, by the Euclidean or the cosine metric, which
  /// is the same in each call. There are none if a row would be refused.
  [[nodiscard]] std::optional<Labels> nearest_in_place(Points<T> queries, Metric metric,
                                                       int threads) const {
    using Screen = FewScreen<T>;
    const Screen& screen = few_screen(metric);
    Labels labels(queries.rows());
    std::atomic<bool> is_refused = false;
    const Index block = Screen::block_rows_for(queries.rows(), threads);
    parallel_blocks(queries.rows(), block, threads, [&](Range range, int) {
      typename Screen::Found found;
      screen.measure(queries.middle_rows(range.first, range.size()), found.leads());
      Label* end = found.labels + range.size();
      Buffer<T> row;
      for (Label* tie = found.labels; (tie = std::find(tie, end, noise)) != end && !is_refused;) {
        *tie = nearest_exactly(queries, range.first + (tie - found.labels), metric, row);
        if (*tie == noise) is_refused = true;
      }
      std::copy(found.labels, end, &labels[range.first]);
    });
    return is_refused ? std::nullopt : std::optional(std::move(labels));
  }

  /// Writes the nearest centroids of each query, in order.
  void find_nearest(const Dataset<T>& queries, NeighborRows found) const {
    const bool is_small = data_.rows() <= simd::tile_size && centroids_.size() <= 2048;
    if (is_small || data_.rows() <= 2 * found.count) {
      search_table(queries, found);  // a screen would save too little
    } else if (uses_tree(found.count)) {
      search_tree(queries, found);
    } else if (queries.metric() == Metric::manhattan()) {
      search_manhattan(queries, found);
    } else if (data_.cols() <= most_column_dims) {
      search_columns(queries, found);  // as quick as tiles, and far finer in distant groups
    } else {
      search_tiles(queries, found);
    }
  }

  const DistanceTable<T>& table() const {
    std::call_once(table_built_, [&] { table_.emplace(centroids_, kernels()); });
    return *table_;
  }

 private:
  static constexpr Index most_column_dims = 8;

  /// The label of one unchecked row, or `noise` if it would be refused.
  Label nearest_exactly(Points<T> queries, Index row, Metric metric, Buffer<T>& values) const {
    const Index dims = queries.cols();
    values.make_room(dims);
    Source<T>(queries).read(row, 1, values.data());
    if (metric == Metric::cosine()) {
      const Sphere<T> sphere(data_.row_kernels(), dims);
      const double factor = sphere.factor_of(values.data());
      if (factor == 0) return noise;
      sphere.scale(values.data(), factor, values.data());
    }
    const double largest = data_.row_kernels().magnitudes({values.data(), 1, dims, dims}).largest;
    if (largest > summable_limit(queries.rows(), dims, 1)) return noise;
    return data_.nearest_of(values.data(), centroids_);
  }

  /// The tree's cost grows with the number of nearest centroids that are wanted.
  [[nodiscard]] bool uses_tree(Index wanted = 1) const {
    return data_.rows() >= 512 * wanted && suits_tree(data_.cols(), data_.rows() / wanted, 1);
  }

  // Each screen is built by the first query that needs it, as a large `predict` needs neither.

  const FewScreen<T>& few_screen(Metric metric) const {
    std::call_once(few_built_, [&] {
      FewScreen<T>& screen = few_.emplace(frame_, data_.row_kernels());
      metric == Metric::cosine() ? screen.load_directions(centroids_) : screen.load(centroids_);
    });
    return *few_;
  }

  const TileSet& tiles() const {
    std::call_once(tiles_built_, [&] {
      tiles_ = TileSet::for_one_search(data_.rows(), data_.cols(), kernels());
      tiles_->load(centroids_, frame_, kernels(), data_.threads());
    });
    return *tiles_;
  }

  const ManhattanScreen<T>& manhattan_screen() const {
    std::call_once(manhattan_built_, [&] {
      manhattan_.emplace(data_, frame_, data_.rows());
      for (Label label = 0; label < data_.rows(); ++label)
        manhattan_->place(label, data_.row(label));
    });
    return *manhattan_;
  }

  simd::Columns columns() const {
    std::call_once(columns_built_, [&] { columns_ = column_set_.assign(data_, frame_); });
    return columns_;
  }

  const KdTree& tree() const {
    std::call_once(tree_built_, [&] { tree_.emplace(data_, frame_, 32); });
    return *tree_;
  }

  /// Offers a centroid, and returns the length within which others may still enter the list. No
  /// Euclidean length exceeds the L1 distance, so the tree serves that too.
  float offer(NeighborList& list, const Dataset<T>& queries, const T* query, Label label) const {
    list.offer({queries.distance(query, data_.row(label)), label});
    const double most = list.threshold();
    return frame_.length_above(queries.metric() == Metric::manhattan() ? most * most : most);
  }

  void search_tree(const Dataset<T>& queries, NeighborRows found) const {
    const KdTree& tree = this->tree();
    parallel_blocks(queries.rows(), 64, queries.threads(), [&](Range range, int) {
      NeighborList list(found.count);
      std::vector<float> point(queries.cols());
      for (Index row = range.first; row < range.last; ++row) {
        const HeldRows<T> query = queries.read(row);
        frame_.map_point(query.data, point.data());
        tree.visit_near(point.data(), std::numeric_limits<float>::infinity(),
                        [&](Label label) { return offer(list, queries, query.data, label); });
        found.set(row, list.finish());
      }
    });
  }

  void search_table(const Dataset<T>& queries, NeighborRows found) const {
    const DistanceTable<T>& table = this->table();
    const Index block = table.block_rows();
    parallel_blocks(queries.rows(), run_of(queries, block), queries.threads(), [&](Range run, int) {
      Ranking<T> ranking(queries, centroids_, found);
      Buffer<double> scratch;
      Buffer<double> distances(std::min(block, run.size()) * data_.rows() + simd::tile_size);
      for (Index first = run.first; first < run.last; first += block) {
        const Range range = {first, std::min(run.last, first + block)};
        table.measure(queries, range, scratch, distances.data());
        for (Index i = 0; i < range.size(); ++i) {
          ranking.from_table(first + i, &distances[i * data_.rows()]);
        }
      }
    });
  }

  void search_tiles(const Dataset<T>& queries, NeighborRows found) const {
    constexpr Index batch = Ranking<T>::batch_rows;
    const simd::Tiles all = tiles().all();
    QuantizedBlocks<T> blocks(queries, frame_, false);
    blocks.for_each([&](Range block, int worker) {
      const simd::QuantizedRows rows = blocks.rows(block, worker);
      Ranking<T> ranking(queries, centroids_, found);
      Buffer<float> measured(std::min(batch, block.size()) * ranking.slots());
      for (Index done = 0; done < block.size(); done += batch) {
        const Range range = {block.first + done, std::min(block.last, block.first + done + batch)};
        kernels().tiles.measure_slots(rows, done, range.size(), all, measured.data());
        ranking.from_screen(range.first, queries.read(range), measured.data(),
                            [&](Index i, float cutoff) {
                              return simd::most_as_near(all.margin, cutoff, rows.steps[done + i]);
                            });
      }
    });
  }

  void search_columns(const Dataset<T>& queries, NeighborRows found) const {
    const simd::Columns all = columns();
    in_batches(queries, found,
               [&](Ranking<T>& ranking, Index first, simd::Rows<T> rows, float* measured) {
                 float sizes[simd::batch_rows];
                 for (Index i = 0; i < rows.count; ++i) {
                   float point[most_column_dims];
                   frame_.map_point(rows.data + i * rows.stride, point);
                   sizes[i] = simd::size_of(point, all.dims);
                   float* own = measured + i * ranking.slots();
                   kernels().lists.measure(all, point, own);
                   std::fill(own + all.count, own + ranking.slots(), HUGE_VALF);
                 }
                 ranking.from_screen(first, rows, measured, [&](Index i, float cutoff) {
                   return simd::rival_limit(list_margin(all.dims), cutoff, sizes[i]);
                 });
               });
  }

  void search_manhattan(const Dataset<T>& queries, NeighborRows found) const {
    const ManhattanScreen<T>& screen = manhattan_screen();
    in_batches(
        queries, found, [&](Ranking<T>& ranking, Index first, simd::Rows<T> rows, float* bounds) {
          simd::ManhattanBatch<T> batch(bounds);
          for (Index i = 0; i < rows.count; ++i) batch.rows[i] = rows.data + i * rows.stride;
          screen.measure({0, ranking.slots()}, batch, rows.count);
          ranking.from_screen(first, rows, bounds,
                              [&](Index, float cutoff) { return screen.bound_of_rivals(cutoff); });
        });
  }

  /// Calls `search(ranking, first, rows, room for their measures)` for each few queries.
  void in_batches(const Dataset<T>& queries, NeighborRows found,
                  FunctionRef<void(Ranking<T>&, Index, simd::Rows<T>, float*)> search) const {
    constexpr Index batch = simd::batch_rows;
    parallel_blocks(queries.rows(), run_of(queries, batch), queries.threads(), [&](Range run, int) {
      Ranking<T> ranking(queries, centroids_, found);
      Buffer<float> measured(batch * ranking.slots());
      for (Index first = run.first; first < run.last; first += batch) {
        search(ranking, first, queries.read({first, std::min(run.last, first + batch)}),
               measured.data());
      }
    });
  }

  /// Rows that share their scratch space: whole blocks, yet several runs for each thread.
  static Index run_of(const Dataset<T>& queries, Index block) {
    return round_up(divide_up(queries.rows(), 16 * queries.threads()), block);
  }

  Matrix<T> centroids_;
  Dataset<T> data_;
  Frame<T> frame_;
  mutable std::once_flag table_built_;
  mutable std::once_flag columns_built_;
  mutable std::once_flag few_built_;
  mutable std::once_flag tiles_built_;
  mutable std::once_flag tree_built_;
  mutable std::once_flag manhattan_built_;
  mutable std::optional<ManhattanScreen<T>> manhattan_;
  mutable std::optional<DistanceTable<T>> table_;
  mutable ColumnSet column_set_;
  mutable simd::Columns columns_{};
  mutable std::optional<FewScreen<T>> few_;
  mutable std::optional<TileSet> tiles_;
  mutable std::optional<KdTree> tree_;
};

}  // namespace covey::detail
