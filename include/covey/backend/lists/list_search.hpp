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
  using Writer = typename Partition<T>::Writer;

  /// The most points in one call.
  static constexpr Index block_size = 1024;

  /// `points` are the problem's, in any order.
  ListSearch(const Problem<T>& problem, simd::Columns points)
      : problem_(problem),
        kernels_(problem.data().kernels().lists),
        margin_(list_margin(points.dims)),
        points_(points),
        labels_(points.count, noise),
        workers_(problem.data().threads()) {}

  /// Begins an assignment, and returns the list of all candidates.
  simd::Columns start(const Matrix<T>& centroids, bool from_blank) {
    centroids_ = &centroids;
    if (from_blank) labels_.fill(noise);
    // Repeats come only with a start, and stay only until a refill.
    const int threads = problem_.data().threads();
    if (centroids.rows() > 16 && (from_blank || has_repeats_)) {
      const simd::Columns distinct = assign_distinct(all_, centroids, problem_.frame(), threads);
      has_repeats_ = distinct.count < centroids.rows();
      return distinct;
    }
    return all_.assign(Points<T>(centroids), problem_.frame(), threads);
  }

  /// Gives the points in `range` their nearest candidates as labels.
  void label(Range range, simd::Columns candidates, Writer& writer, int worker) {
    Worker& scratch = workers_[worker];
    for (const simd::Verdict verdict : screen(range, candidates, scratch)) {
      const Index position = range.first + verdict.point;
      set(position,
          verdict.label != noise
              ? verdict.label
              : break_tie(position, candidates, scratch.upper[verdict.point], scratch),
          writer);
    }
  }

  /// Gives all points in a range, of any size, one label.
  void label_all(Range range, Label label, Writer& writer) {
    for (Index position = range.first; position < range.last; ++position) {
      if (labels_[position] != label) set(position, label, writer);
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
    Buffer<float> upper;
    Buffer<simd::Verdict> verdicts;
    Buffer<float> point;
    ColumnSet near;
    Index distance_count = 0;
  };

  std::span<const simd::Verdict> screen(Range range, simd::Columns candidates, Worker& scratch) {
    scratch.upper.make_room(std::min(block_size, points_.count));
    scratch.verdicts.make_room(std::min(block_size, points_.count));
    scratch.distance_count += range.size() * candidates.count;
    const Index count = kernels_.nearest(slice(points_, range), &labels_[range.first], candidates,
                                         margin_, scratch.upper.data(), scratch.verdicts.data());
    return {scratch.verdicts.data(), static_cast<std::size_t>(count)};
  }

  Label break_tie(Index position, simd::Columns candidates, float upper, Worker& scratch) const {
    scratch.point.make_room(points_.dims);
    for (Index col = 0; col < points_.dims; ++col) {
      scratch.point[col] = points_.values[col * points_.stride + position];
    }
    const simd::Columns near = scratch.near.make_room(candidates.count, points_.dims);
    const simd::Box point = {scratch.point.data(), scratch.point.data()};
    const Index count = kernels_.keep_near(candidates, point, upper, margin_, near);
    scratch.distance_count += count;
    const Dataset<T>& data = problem_.data();
    return data.nearest_of(data.read(points_.ids[position]).data, *centroids_,
                           {near.ids, static_cast<std::size_t>(count)});
  }

  void set(Index position, Label label, Writer& writer) {
    labels_[position] = label;
    writer.set(points_.ids[position], label);
  }

  const Problem<T>& problem_;
  const simd::ListKernels& kernels_;
  simd::Margin margin_;
  simd::Columns points_;
  Buffer<Label> labels_;  // by position
  const Matrix<T>* centroids_ = nullptr;
  ColumnSet all_;
  bool has_repeats_ = true;
  PerWorker<Worker> workers_;
};

}  // namespace covey::detail
