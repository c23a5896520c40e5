#pragma once

// The kernels for 128-bit vectors: SSE2 on x86-64, NEON on AArch64, and plain code elsewhere.

#if defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "covey/simd/target.hpp"

namespace covey::simd::baseline {

inline constexpr Index lanes = 4;
inline constexpr Index accumulators = 8;

#include "covey/simd/vector_types.inl"

#if defined(__x86_64__)

COVEY_INLINE Floats square_root(Floats values) { return _mm_sqrt_ps(values); }
COVEY_INLINE Doubles double_root(Doubles values) { return _mm_sqrt_pd(values); }

COVEY_INLINE Ints add_pair_products(Ints sums, Ints a, Ints b) {
  sums += as<Ints>(_mm_madd_epi16(as<__m128i>(a), as<__m128i>(b)));
  asm("" : "+x"(sums));  // or GCC copies and spills the accumulators
  return sums;
}

COVEY_INLINE unsigned at_most(Floats a, Floats b) { return _mm_movemask_ps(_mm_cmple_ps(a, b)); }

#elif defined(__aarch64__)

COVEY_INLINE Floats square_root(Floats values) { return vsqrtq_f32(values); }
COVEY_INLINE Doubles double_root(Doubles values) { return vsqrtq_f64(values); }

COVEY_INLINE Ints add_pair_products(Ints sums, Ints a, Ints b) {
  // The unzipping is shared by all products of one operand, which leaves two instructions.
  return vmlal_s16(vmlal_s16(sums, vmovn_s32(a), vmovn_s32(b)), vshrn_n_s32(a, 16),
                   vshrn_n_s32(b, 16));
}

COVEY_INLINE unsigned at_most(Floats a, Floats b) {
  return vaddvq_u32(vcleq_f32(a, b) & uint32x4_t{1, 2, 4, 8});
}

#else
#include "covey/simd/portable_arithmetic.inl"
#endif

#include "covey/simd/portable_primitives.inl"
// The kernels come last.
#include "covey/simd/kernels.inl"

}  // namespace covey::simd::baseline
