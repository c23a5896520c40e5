#pragma once

// What the vector kernels take and do. Only pointers and sizes cross their edge.

#include "covey/core/index.hpp"
#include "covey/simd/coarse_types.hpp"
#include "covey/simd/list_types.hpp"
#include "covey/simd/row_types.hpp"
#include "covey/simd/tile_types.hpp"
#include "covey/simd/tree_types.hpp"

namespace covey::simd {

/// The kernels, compiled for one instruction set.
///
/// Those that read rows are found by `row_kernels_of`, so that a program compiles them only for the
/// scalars that it uses. A table from outside the library brings its own.
struct Kernels {
  SumKernels sums;
  TileKernels tiles;
  CoarseKernels coarse;
  FewKernels few;
  ListKernels lists;
  TreeKernels trees;
  const RowKernels<float>* float_rows = nullptr;
  const RowKernels<double>* double_rows = nullptr;
  /// Tells the instruction set. The address cannot, as each shared library has its own tables.
  Index lanes = 0;
};

}  // namespace covey::simd
