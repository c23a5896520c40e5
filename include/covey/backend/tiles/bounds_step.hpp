#pragma once

#include <algorithm>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/backend/tiles/dense_step.hpp"
#include "covey/backend/tiles/tile_order.hpp"
#include "covey/backend/tiles/tile_search.hpp"
#include "covey/backend/tiles/tile_set.hpp"

namespace covey::detail {

/// Skips distances by the triangle inequality, with one lower bound for each row and group of
/// centroids (as in Yinyang k-means, Ding et al., 2015). A group is one or more whole tiles, so
/// what is not skipped runs at the speed of the matrix multiplication.
template <Scalar T>
class BoundsStep {
 public:
  explicit BoundsStep(Problem<T>& problem)
      : problem_(problem),
        blocks_(problem.quantized()),
        tiles_(problem.clusters(), problem.data().cols(), most_groups(problem.data()),
               least_group_tiles(problem.data())),
        slot_drifts_(problem.clusters()),
        group_drifts_(tiles_.groups()),
        searches_(problem.data().threads()) {
    bounds_.make_room(divide_up(problem.data().rows(), blocks_.block_rows()), blocks_.block_rows(),
                      tiles_.groups());
  }

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const Dataset<T>& data = problem_.data();
    if (partition.is_blank()) passes_ = 0;
    // The first update moves the centroids so far that no bound survives it. After it they are
    // close to where they will stay, which is the time to group them.
    const bool has_bounds = passes_ > (tiles_.groups() > 1 ? 1 : 0);
    if (passes_ == 0 && tiles_.groups() > 1 &&
        TileSet::suits_coarse(centroids.rows(), data.cols(), data.kernels())) {
      ++passes_;  // this pass need leave no bounds
      return {Algorithm::bounds,
              DenseStep<T>(problem_).assign(centroids, partition).distance_count};
    }
    if (has_bounds) {
      measure_drifts(centroids);
    } else if (passes_ == 1) {
      tiles_.reorder(TileOrder::of(centroids, problem_.frame(), data.threads()));
    }
    ++passes_;
    previous_ = centroids;
    tiles_.load(centroids, problem_.frame(), data.kernels(), data.threads());

    blocks_.for_each([&](Range range, int worker) {
      const typename TileSearch<T>::Task task = {
          data,      range, blocks_, worker, bounds_.block(range.first / blocks_.block_rows()),
          centroids, tiles_};
      TileSearch<T>& search = searches_[worker];
      const auto rows = has_bounds
                            ? search.search_open(task, slot_drifts_.data(), group_drifts_.data())
                            : search.search_all(task);
      write_labels<T>(task, rows, partition);
    });
    StepReport report = {Algorithm::bounds, 0};
    searches_.for_each(
        [&](auto& search) { report.distance_count += search.take_distance_count(); });
    return report;
  }

 private:
  /// The int16 copy takes up to half the input's size, and the bounds may have a quarter.
  static Index most_groups(const Dataset<T>& data) {
    const Index groups = std::max<Index>(16, data.cols() / 4);
    if (!data.is_streamed()) return groups;
    return std::clamp<Index>(streamed_index_size / data.rows(), 8, groups);
  }

  /// In few dimensions, one tile is measured faster than its bound is looked after.
  static Index least_group_tiles(const Dataset<T>& data) {
    return data.cols() <= 24 ? 4 : data.cols() <= 80 ? 2 : 1;
  }

  void measure_drifts(const Matrix<T>& centroids) {
    const Dataset<T>& data = problem_.data();
    parallel_for(tiles_.groups(), centroids.size() > (1 << 16) ? data.threads() : 1,
                 [&](Index group, int) {
                   const simd::Tiles tiles = tiles_.group(group);
                   float furthest = 0;
                   for (Index slot = tiles.first_slot; slot < tiles.last_slot; ++slot) {
                     const Label label = tiles_.label(slot);
                     slot_drifts_[slot] = problem_.frame().length_above(
                         data.distance(&previous_(label, 0), &centroids(label, 0)));
                     furthest = std::max(furthest, slot_drifts_[slot]);
                   }
                   group_drifts_[group] = furthest;
                 });
  }

  Problem<T>& problem_;
  QuantizedBlocks<T>& blocks_;
  TileSet tiles_;
  BoundsStore bounds_;
  Matrix<T> previous_;
  std::vector<float> slot_drifts_;
  std::vector<float> group_drifts_;
  PerWorker<TileSearch<T>> searches_;
  Index passes_ = 0;
};

}  // namespace covey::detail
