#pragma once

#include <vector>

#include "covey/core/index.hpp"

namespace covey {

struct DeviceOptions {
  /// The devices to use, by number; empty for all. A fit runs on the first, and shard r on device
  /// r modulo their count.
  std::vector<int> devices = {};
  /// The most of a device's memory that a fit or a graph takes; 0 for most of what the device has.
  /// The shards of one process on one device share it. Points that do not fit pass in chunks.
  Index max_bytes = 0;
  /// Screens points of 32 or more columns on tensor cores, which needs compute capability 8.0. It
  /// is off because its instructions have not yet run on a GPU. `OpenCl` does the same arithmetic
  /// slowly, for tests.
  bool tensor_cores = false;
};

}  // namespace covey
