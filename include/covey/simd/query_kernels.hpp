#pragma once

#include "covey/simd/dispatch.hpp"
#include "covey/simd/query_types.hpp"

#define COVEY_KERNELS "covey/simd/ranking.inl"
#include "covey/simd/each_set.inl"

#define COVEY_KERNELS "covey/simd/table.inl"
#include "covey/simd/each_set.inl"  // NOLINT(readability-duplicate-include): other kernels

namespace covey::simd {

inline const RankingKernels& ranking_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), ranking::kernels);
}

template <class T>
const TableKernels<T>& table_kernels_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), table::kernels<T>);
}

}  // namespace covey::simd
