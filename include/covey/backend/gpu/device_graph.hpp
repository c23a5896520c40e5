#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "covey/backend/gpu/device_tree.hpp"

namespace covey::detail::gpu {

/// A `GraphBuilder` on a device. The points and a tree over them must fit there. The lists need
/// not: they are filled, sorted and fetched for as many rows at a time as there is room for.
template <Scalar T>
class DeviceGraph {
 public:
  DeviceGraph(std::shared_ptr<Queue> queue, const Dataset<T>& data, double max_length)
      : queue_(std::move(queue)),
        rows_(data.rows()),
        dims_(data.cols()),
        max_length_(max_length),
        points_(*queue_, rows_ * dims_),
        tree_(*queue_, rows_, {dims_, false}),
        offsets_(*queue_, rows_ + 1) {
    upload(data, {0, rows_}, points_);
    const Frame<T> frame(data.source(), data.magnitudes().largest);
    const Imager<T> imager(*queue_, frame, {dims_, false});
    tree_.load(KdTree(data, frame, DeviceTree::leaf_size), imager, points_.address());
    reach_ = frame.length_above(max_length * max_length);
  }

  /// Writes where each row's list starts, and then where the last ends.
  void count_and_scan(std::span<Index> offsets) {
    offsets_.fill(0);
    find({0, rows_}, Address::none, Address::none);
    scan(offsets_, rows_ + 1);
    offsets_.read(offsets.data(), rows_ + 1);
  }

  void fill(std::span<const Index> offsets, std::span<std::int32_t> neighbors,
            std::span<double> lengths) {
    const MemoryLimits room = queue_->room();
    const Index most =
        std::min(room.total / bytes_of<std::int32_t, double>, room.largest / bytes_of<double>);
    for (Range part; part.last < rows_;) {
      part.first = part.last;
      const Index first = offsets[part.first];
      const auto beyond = std::upper_bound(offsets.begin(), offsets.end(), first + most);
      part.last = std::max(part.first + 1, beyond - offsets.begin() - 1);
      const Index count = offsets[part.last] - first;
      if (count == 0) continue;

      const Array<std::int32_t> found(*queue_, count);
      const Array<double> measured(*queue_, count);
      find(part, found.address(), measured.address());
      queue_->launch(rows_program<T>, "sort_lists", part.size(), part.first, part.last,
                     offsets_.address(), found.address(), measured.address());
      found.read(&neighbors[first], count);
      measured.read(&lengths[first], count);
    }
  }

 private:
  void find(Range part, Address neighbors, Address lengths) {
    queue_->launch(rows_program<T>, "find_neighbors", rows_, points_.address(), rows_, dims_,
                   tree_.nodes(), tree_.boxes(), tree_.images(), tree_.ids(), tree_.sizes(),
                   max_length_, reach_, list_margin(dims_), part.first, part.last,
                   offsets_.address(), neighbors, lengths);
  }

  /// Replaces each value with the sum of those before it.
  void scan(const Array<Index>& values, Index count) {
    const Index runs = divide_up(count, scan_run);
    const Array<Index> starts(*queue_, runs > 1 ? runs : 0);
    if (runs > 1) {
      queue_->launch(rows_program<T>, "sum_runs", runs, values.address(), count, starts.address());
      scan(starts, runs);
    }
    queue_->launch(rows_program<T>, "scan_runs", runs, values.address(), count, starts.address());
  }

  std::shared_ptr<Queue> queue_;
  Index rows_;
  Index dims_;
  double max_length_;
  double reach_ = 0;  // `max_length_` in the frame, rounded up
  Array<T> points_;
  DeviceTree tree_;
  Array<Index> offsets_;
};

}  // namespace covey::detail::gpu
