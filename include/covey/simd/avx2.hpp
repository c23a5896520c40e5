#pragma once

#ifdef __x86_64__

#include <immintrin.h>

#include "covey/simd/target.hpp"

namespace covey::simd {

/// For each set of eight lanes, their numbers in order, a byte each.
struct LaneOrders {
  std::uint64_t of[256] = {};

  constexpr LaneOrders() {
    for (unsigned set = 0; set < 256; ++set) {
      for (unsigned lane = 8; lane-- > 0;) {
        if ((set >> lane & 1U) != 0) of[set] = of[set] << 8U | lane;
      }
    }
  }
};
inline constexpr LaneOrders lane_orders;

}  // namespace covey::simd

COVEY_BEGIN_AVX2
namespace covey::simd::avx2 {

inline constexpr Index lanes = 8;
inline constexpr Index accumulators = 8;

#include "covey/simd/vector_types.inl"

COVEY_INLINE Doubles rounded(Doubles product) {
  asm("" : "+x"(product));
  return product;
}

COVEY_INLINE Doubles fused(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
COVEY_INLINE Doubles widen(HalfFloats values) { return _mm256_cvtps_pd(values); }
COVEY_INLINE Floats square_root(Floats values) { return _mm256_sqrt_ps(values); }

COVEY_INLINE Ints add_pair_products(Ints sums, Ints a, Ints b) {
  sums += as<Ints>(_mm256_madd_epi16(as<__m256i>(a), as<__m256i>(b)));
  asm("" : "+x"(sums));  // or GCC copies and spills the accumulators
  return sums;
}

/// The sums are two of 16 bits in each lane, which wrap round.
COVEY_INLINE Ints add_byte_products(Ints sums, Ints a, Ints b) {
  const __m256i pairs = _mm256_maddubs_epi16(as<__m256i>(a), as<__m256i>(b));
  asm("vpaddw {%1, %0, %0|%0, %0, %1}" : "+x"(sums) : "x"(pairs));  // for the same reason
  return sums;
}

COVEY_INLINE Ints byte_difference(Ints a, Ints b) {
  const __m256i halves = _mm256_sub_epi16(as<__m256i>(a), as<__m256i>(b));
  return as<Ints>(_mm256_madd_epi16(halves, _mm256_set1_epi16(1)));
}

COVEY_INLINE unsigned at_most(Floats a, Floats b) {
  return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
}

COVEY_INLINE Ints compress(Ints values, unsigned chosen) {
  const __m128i order = _mm_cvtsi64_si128(as<std::int64_t>(lane_orders.of[chosen]));
  return as<Ints>(_mm256_permutevar8x32_epi32(as<__m256i>(values), _mm256_cvtepu8_epi32(order)));
}

COVEY_INLINE __m256i first_lanes(Index count) {
  return as<__m256i>(Ints{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<std::int32_t>(count));
}

COVEY_INLINE Ints load_first(const void* from, Index count) {
  return as<Ints>(_mm256_maskload_ps(static_cast<const float*>(from), first_lanes(count)));
}

COVEY_INLINE void store_first(void* to, Ints values, Index count) {
  _mm256_maskstore_ps(static_cast<float*>(to), first_lanes(count), as<__m256>(values));
}

COVEY_INLINE Doubles double_root(Doubles values) { return _mm256_sqrt_pd(values); }

COVEY_INLINE Ints load_unsigned_bytes(const char* from) {
  return as<Ints>(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
}

COVEY_INLINE Ints load_unsigned_shorts(const char* from) {
  return as<Ints>(_mm256_cvtepu16_epi32(load<__m128i>(from)));
}

COVEY_INLINE Shorts load_bytes(const std::uint8_t* from) {
  return as<Shorts>(_mm256_cvtepu8_epi16(load<__m128i>(from)));
}

#include "covey/simd/kernels.inl"

}  // namespace covey::simd::avx2
COVEY_END_TARGET

#endif
