#pragma once

#include "covey/core/index.hpp"

namespace covey::test {

/// Which allocations are to fail. They are numbered from 0, over all threads.
struct Shortage {
  Index first = 0;
  Index count = 0;
  /// Whether to pass over, and leave unnumbered, those outside parallel regions.
  bool is_parallel_only = false;
};

/// While it lives, it counts this program's calls of `new` and of `malloc`, which Eigen uses, and
/// fails some. The linker sends them here: see targets.cmake.
class AllocationWatch {
 public:
  explicit AllocationWatch(Shortage shortage = {});
  ~AllocationWatch();
  AllocationWatch(const AllocationWatch&) = delete;
  AllocationWatch& operator=(const AllocationWatch&) = delete;

  /// How many the latest watch has numbered.
  static Index count();
};

}  // namespace covey::test
