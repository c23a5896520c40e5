#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/index.hpp"

namespace covey::detail {

struct Neighbor {
  double distance;
  Label label;

  friend bool operator<(Neighbor a, Neighbor b) {
    return a.distance < b.distance || (a.distance == b.distance && a.label < b.label);
  }
};

/// The least few of the neighbours offered to it.
class NeighborList {
 public:
  explicit NeighborList(Index count) : heap_(count) {}

  void offer(Neighbor neighbor) {
    if (neighbor.distance > threshold_) return;
    if (size_ == heap_.size()) {
      if (heap_.front() < neighbor) return;
      std::pop_heap(heap_.data(), heap_.data() + size_--);
    }
    heap_[size_++] = neighbor;
    std::push_heap(heap_.data(), heap_.data() + size_);
    if (size_ == heap_.size()) threshold_ = heap_.front().distance;
  }

  /// No neighbour further than this can enter.
  [[nodiscard]] double threshold() const { return threshold_; }

  /// The neighbours in order, valid until the next offer, which starts a new list.
  std::span<const Neighbor> finish() {
    std::sort_heap(heap_.data(), heap_.data() + size_);
    threshold_ = std::numeric_limits<double>::infinity();
    return {heap_.data(), std::exchange(size_, 0)};
  }

 private:
  std::vector<Neighbor> heap_;
  std::size_t size_ = 0;
  double threshold_ = std::numeric_limits<double>::infinity();
};

}  // namespace covey::detail
