#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/backend/lists/distinct_rows.hpp"
#include "covey/data/column_set.hpp"

namespace covey::detail {

/// Labels points in few dimensions from lists of candidate centroids.
template <Scalar T>
class ListSearch {
 public:
  /// The most points in one call.
  static constexpr Index block_size = 1024;

  /// `points` are the problem's, in any order.
  ListSearch(const Problem<T>& problem, simd::Columns points)
      : problem_(problem),
        kernels_(problem.data().kernels().lists),
        margin_(list_margin(points.dims)),
        points_(points),
        workers_(problem.data().threads()) {}

  /// Begins an assignment, and returns the list of all candidates.
  simd::Columns start(const Matrix<T>& centroids, bool from_blank) {
    centroids_ = &centroids;
    // Repeats come only with a start, and stay only until a refill.
    const int threads = problem_.data().threads();
    if (centroids.rows() > 16 && (from_blank || has_repeats_)) {
      const simd::Columns distinct = assign_distinct(all_, centroids, problem_.frame(), threads);
      has_repeats_ = distinct.count < centroids.rows();
      return distinct;
    }
    return all_.assign(Points<T>(centroids), problem_.frame(), threads);
  }

  /// Finds the nearest candidates of the points in `range`, and calls `set(position, label)` for at
  /// least those whose entry in `labels`, which is by position, is another.
  template <class Setter>
  void label(Range range, simd::Columns candidates, const Label* labels, int worker,
             const Setter& set) {
    Worker& scratch = workers_[worker];
    scratch.distance_count += range.size() * candidates.count;
    Label found[block_size + 16];
    std::int32_t news[block_size + 16];
    const Index count = kernels_.nearest(slice(points_, range), labels + range.first, candidates,
                                         margin_, found, news);
    for (const std::int32_t place : std::span(news, count)) {
      const Index position = range.first + place;
      set(position,
          found[place] != noise ? found[place] : break_tie(position, candidates, scratch));
    }
  }

  void count_distances(Index count, int worker) { workers_[worker].distance_count += count; }

  /// The distances measured since the last call.
  Index take_distance_count() {
    Index count = 0;
    workers_.for_each([&](Worker& worker) { count += std::exchange(worker.distance_count, 0); });
    return count;
  }

 private:
  struct Worker {
    Buffer<float> point;
    Buffer<float> measured;
    Buffer<Label> near;
    Index distance_count = 0;
  };

  [[gnu::noinline]] Label break_tie(Index position, simd::Columns candidates,
                                    Worker& scratch) const {
    scratch.point.make_room(points_.dims);
    scratch.measured.make_room(candidates.count);
    scratch.near.make_room(candidates.count);
    for (Index col = 0; col < points_.dims; ++col) {
      scratch.point[col] = points_.values[col * points_.stride + position];
    }
    kernels_.measure(candidates, scratch.point.data(), scratch.measured.data());
    const float limit =
        simd::rival_limit(margin_, kernels_.interval(scratch.measured.data(), candidates.count).low,
                          simd::size_of(scratch.point.data(), points_.dims));
    std::size_t count = 0;
    for (Index i = 0; i < candidates.count; ++i) {
      if (scratch.measured[i] <= limit)
        scratch.near[static_cast<Index>(count++)] = candidates.ids[i];
    }
    scratch.distance_count += static_cast<Index>(count);
    const Dataset<T>& data = problem_.data();
    return data.nearest_of(data.read(points_.ids[position]).data, *centroids_,
                           {scratch.near.data(), count});
  }

  const Problem<T>& problem_;
  const simd::ListKernels& kernels_;
  simd::Margin margin_;
  simd::Columns points_;
  const Matrix<T>* centroids_ = nullptr;
  ColumnSet all_;
  bool has_repeats_ = true;
  PerWorker<Worker> workers_;
};

}  // namespace covey::detail
