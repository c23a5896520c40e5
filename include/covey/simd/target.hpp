#pragma once

// The kernels are written once, in the `.inl` files, and included once for each instruction set in
// a namespace and a target region of its own. So users need no `-march`. Lambdas, standard
// algorithms, Eigen and OpenMP would be compiled for the wrong target there, and stay out.

#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "covey/core/index.hpp"
#include "covey/core/prefetch.hpp"
#include "covey/core/rounded.hpp"
#include "covey/simd/kernels.hpp"

#define COVEY_PRAGMA(text) _Pragma(#text)
#define COVEY_INLINE [[gnu::always_inline]] inline
#define COVEY_UNROLL COVEY_PRAGMA(GCC unroll 16)

#ifdef __clang__
#define COVEY_BEGIN_TARGET(features) \
  COVEY_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define COVEY_END_TARGET COVEY_PRAGMA(clang attribute pop)
#else
#define COVEY_BEGIN_TARGET(features) \
  COVEY_PRAGMA(GCC push_options) COVEY_PRAGMA(GCC target(features))
#define COVEY_END_TARGET COVEY_PRAGMA(GCC pop_options)
#endif

#define COVEY_BEGIN_AVX2 COVEY_BEGIN_TARGET("avx2,fma,bmi,popcnt")
#define COVEY_BEGIN_AVX512 \
  COVEY_BEGIN_TARGET("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
