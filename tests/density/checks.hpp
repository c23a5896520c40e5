#pragma once

#include <cstdint>
#include <vector>

#include "catch.hpp"
#include "covey/density.hpp"

namespace covey::test {

using Rows = std::vector<std::int32_t>;
using Values = std::vector<double>;

/// Each instruction set of this processor in turn.
inline Cpu some_cpu(Index turn) {
  return Cpu(static_cast<InstructionSet>(turn % (static_cast<int>(best_instruction_set()) + 1)));
}

inline void check_same(const DensityClustering& found, const DensityClustering& expected) {
  CHECK(found.clusters == expected.clusters);
  CHECK((found.is_core == expected.is_core));
  CHECK((found.labels == expected.labels));
}

inline void check_same(const ClusterOrdering& found, const ClusterOrdering& expected) {
  CHECK((found.core_distance == expected.core_distance));
  CHECK((found.order == expected.order));
  CHECK((found.reachability == expected.reachability));
  CHECK((found.predecessor == expected.predecessor));
}

}  // namespace covey::test
