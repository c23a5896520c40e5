#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/parallel.hpp"
#include "covey/core/points.hpp"
#include "covey/data/frame.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::detail {

/// Orders centroids so that those in a tile, and in a run of tiles, are near each other. A point
/// is then far from most tiles as a whole. Only speed depends on the order.
class TileOrder {
 public:
  template <class T>
  static Labels of(const Matrix<T>& centroids, const Frame<T>& frame, int threads) {
    TileOrder order(centroids.rows(), centroids.cols());
    for (Index row = 0; row < centroids.rows(); ++row) {
      frame.map_point(&centroids(row, 0), &order.points_(row, 0));
    }
    for (std::vector<Range> level = {{0, centroids.rows()}}; !level.empty();) {
      parallel_for(std::ssize(level), threads, [&](Index i, int) { order.bisect(level[i]); });
      level = halves(level);
    }
    Labels labels;
    labels.reserve(order.places_.size());
    for (const Place& place : order.places_) labels.push_back(place.label);
    return labels;
  }

 private:
  struct Place {
    float along;
    Label label;
  };

  TileOrder(Index count, Index dims) : points_(count, dims), places_(count) {
    for (Label label = 0; label < count; ++label) places_[label] = {0, label};
  }

  static Index middle(Range range) {
    return range.first + divide_up(range.size(), 2 * simd::tile_size) * simd::tile_size;
  }

  static std::vector<Range> halves(const std::vector<Range>& ranges) {
    std::vector<Range> halves;
    for (const Range range : ranges) {
      for (const Range half : {Range{range.first, middle(range)}, {middle(range), range.last}}) {
        if (half.size() > simd::tile_size && half.size() < range.size()) halves.push_back(half);
      }
    }
    return halves;
  }

  /// A few rounds of 2-means, with the halves held to whole tiles.
  void bisect(Range range) {
    if (range.size() <= simd::tile_size) return;
    const auto point = [&](Index place) { return points_.row(places_[place].label); };
    const Index middle = TileOrder::middle(range);
    Eigen::RowVectorXf direction(points_.cols());
    for (int round = 0; round < 4; ++round) {
      direction.setZero();
      for (Index i = range.first; i < range.last; ++i) {
        const Index half = i < middle ? range.first - middle : range.last - middle;
        direction += point(i) * (1 / static_cast<float>(half));
      }
      for (Index i = range.first; i < range.last; ++i) places_[i].along = point(i).dot(direction);
      std::nth_element(places_.data() + range.first, places_.data() + middle,
                       places_.data() + range.last,
                       [](Place a, Place b) { return a.along < b.along; });
    }
  }

  Matrix<float> points_;
  std::vector<Place> places_;
};

}  // namespace covey::detail
