#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "covey/core/index.hpp"
#include "covey/core/parallel.hpp"

namespace covey::detail {

/// The most rows that `list_differences` takes at once.
inline constexpr Index difference_block = 1024;

/// Lists the rows of a range on which two labelings differ, and returns their number.
///
/// They are mostly few, and at places that no branch predictor can learn. So it compares runs of
/// rows first and then the rows of the runs that differ, both without a branch.
[[gnu::noinline]] inline Index list_differences(const Label* a, const Label* b, Range range,
                                                Index* rows) {
  constexpr Index run = 8;
  Index starts[difference_block / run + 1];
  Index runs = 0;
  Index first = range.first;
  for (; first + run <= range.last; first += run) {
    std::uint64_t x[run / 2];
    std::uint64_t y[run / 2];
    std::memcpy(x, a + first, sizeof x);
    std::memcpy(y, b + first, sizeof y);
    starts[runs] = first;
    runs += ((x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) | (x[3] ^ y[3])) != 0 ? 1 : 0;
  }
  starts[runs++] = first;

  Index count = 0;
  for (Index i = 0; i < runs; ++i) {
    for (Index row = starts[i]; row < std::min(starts[i] + run, range.last); ++row) {
      rows[count] = row;
      count += a[row] != b[row] ? 1 : 0;
    }
  }
  return count;
}

}  // namespace covey::detail
