#pragma once

#ifdef __x86_64__

#include <immintrin.h>

#include "covey/simd/baseline.hpp"
#include "covey/simd/target.hpp"

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {

inline constexpr Index lanes = 16;
inline constexpr Index accumulators = 16;

#include "covey/simd/vector_types.inl"

COVEY_INLINE Doubles rounded(Doubles product) {
  asm("" : "+v"(product));
  return product;
}

COVEY_INLINE Doubles fused(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }

// The unmasked forms of these two make GCC 12 warn of an uninitialised variable in its own header.
COVEY_INLINE Doubles widen(HalfFloats values) { return _mm512_maskz_cvtps_pd(0xff, values); }
COVEY_INLINE Floats square_root(Floats values) { return _mm512_maskz_sqrt_ps(0xffff, values); }

COVEY_INLINE Ints add_pair_products(Ints sums, Ints a, Ints b) {
  // Given the intrinsic, GCC copies and spills the accumulators.
  asm("vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}

COVEY_INLINE Ints add_byte_products(Ints sums, Ints a, Ints b) {
  asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}

COVEY_INLINE Ints byte_difference(Ints a, Ints b) { return a - b; }

COVEY_INLINE unsigned at_most(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }

COVEY_INLINE Ints compress(Ints values, unsigned chosen) {
  // Merging into the input avoids a false dependency that the zeroing form has on Zen 4 and 5.
  return as<Ints>(_mm512_mask_compress_epi32(as<__m512i>(values), static_cast<__mmask16>(chosen),
                                             as<__m512i>(values)));
}

COVEY_INLINE __mmask16 first_lanes(Index count) {
  return static_cast<__mmask16>(_bzhi_u32(0xffff, static_cast<unsigned>(count)));
}

COVEY_INLINE Ints load_first(const void* from, Index count) {
  return as<Ints>(_mm512_maskz_loadu_epi32(first_lanes(count), from));
}

COVEY_INLINE void store_first(void* to, Ints values, Index count) {
  _mm512_mask_storeu_epi32(to, first_lanes(count), as<__m512i>(values));
}

COVEY_INLINE Doubles double_root(Doubles values) { return _mm512_maskz_sqrt_pd(0xff, values); }

COVEY_INLINE Ints load_unsigned_bytes(const char* from) {
  return as<Ints>(_mm512_maskz_cvtepu8_epi32(0xffff, as<__m128i>(load<baseline::Ints>(from))));
}

COVEY_INLINE Ints load_unsigned_shorts(const char* from) {
  return as<Ints>(_mm512_maskz_cvtepu16_epi32(0xffff, as<__m256i>(load<HalfShorts>(from))));
}

COVEY_INLINE Shorts load_bytes(const std::uint8_t* from) {
  return as<Shorts>(_mm512_cvtepu8_epi16(as<__m256i>(load<HalfShorts>(from))));
}

#include "covey/simd/kernels.inl"

}  // namespace covey::simd::avx512
COVEY_END_TARGET

#endif
