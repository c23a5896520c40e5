#pragma once

// What the vector kernels take and do. Only pointers and sizes cross their edge.

#include <cstdint>
#include <type_traits>

#include "covey/core/index.hpp"
#include "covey/simd/list_types.hpp"
#include "covey/simd/row_types.hpp"
#include "covey/simd/tile_types.hpp"
#include "covey/simd/tree_types.hpp"

namespace covey::simd {

/// Every kernel, compiled for one instruction set.
struct Kernels {
  RowKernels<float> float_rows;
  RowKernels<double> double_rows;
  SumKernels sums;
  TileKernels tiles;
  ListKernels lists;
  TreeKernels trees;

  template <class T>
  [[nodiscard]] const RowKernels<T>& rows() const {
    if constexpr (std::is_same_v<T, float>) {
      return float_rows;
    } else {
      return double_rows;
    }
  }
};

}  // namespace covey::simd
