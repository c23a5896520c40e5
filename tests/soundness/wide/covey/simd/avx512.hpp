#pragma once

// The `wide` port finds this in place of the library's header. Every kernel, those of single
// features too, then runs at AVX-512's width on a processor that has only AVX2.

#include "covey/simd/target.hpp"

#undef COVEY_BEGIN_AVX512
#define COVEY_BEGIN_AVX512 COVEY_BEGIN_AVX2

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {
#include "support/kmeans/generic_512.inl"
}  // namespace covey::simd::avx512
COVEY_END_TARGET
