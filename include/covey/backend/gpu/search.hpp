#pragma once

#include "covey/backend/gpu/chunks.hpp"
#include "covey/backend/gpu/programs.hpp"
#include "covey/core/points.hpp"

namespace covey::detail::gpu {

/// One chunk's part in an assignment.
struct Task {
  const Chunk& chunk;
  Address images;
  Address sizes;
  Address labels;    ///< -1 in a fresh run
  Address moves;     ///< takes the rows whose labels change
  Address counters;  ///< zeros
};

/// A way to find the nearest centroids on a device.
template <Scalar T>
class Search {
 public:
  virtual ~Search() = default;

  /// Begins an assignment. `on_device` holds the same centroids. A fresh one knows nothing of those
  /// before.
  virtual void load(const Matrix<T>& centroids, Address on_device, bool is_fresh) = 0;

  /// Launches the kernels that label a chunk.
  virtual void start(const Task& task) = 0;

  /// Is told that they have run, and returns how many distances they measured.
  virtual Index finish(const Chunk& chunk, const Counters& counters) = 0;
};

}  // namespace covey::detail::gpu
