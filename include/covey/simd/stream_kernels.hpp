#pragma once

// Each of these kernels is chosen alone, so a program compiles only those that it calls.

#include "covey/simd/dispatch.hpp"
#include "covey/simd/stream_types.hpp"

namespace covey::simd::baseline {

COVEY_INLINE Ints load_unsigned_bytes(const char* from) {
  using Bytes [[gnu::vector_size(lanes)]] = std::uint8_t;
  return __builtin_convertvector(__builtin_convertvector(load<Bytes>(from), HalfShorts), Ints);
}

COVEY_INLINE Ints load_unsigned_shorts(const char* from) {
  return __builtin_convertvector(load<HalfShorts>(from), Ints) & 0xffff;
}

COVEY_INLINE Shorts load_bytes(const std::uint8_t* from) {
  using Bytes [[gnu::vector_size(2 * lanes)]] = std::uint8_t;
  return __builtin_convertvector(load<Bytes>(from), Shorts);
}

#include "covey/simd/stream.inl"

}  // namespace covey::simd::baseline

#ifdef __x86_64__

COVEY_BEGIN_AVX2
namespace covey::simd::avx2 {

COVEY_INLINE Ints load_unsigned_bytes(const char* from) {
  return as<Ints>(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
}

COVEY_INLINE Ints load_unsigned_shorts(const char* from) {
  return as<Ints>(_mm256_cvtepu16_epi32(load<__m128i>(from)));
}

COVEY_INLINE Shorts load_bytes(const std::uint8_t* from) {
  return as<Shorts>(_mm256_cvtepu8_epi16(load<__m128i>(from)));
}

#include "covey/simd/stream.inl"  // NOLINT(readability-duplicate-include): another target

}  // namespace covey::simd::avx2
COVEY_END_TARGET

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {

COVEY_INLINE Ints load_unsigned_bytes(const char* from) {
  return as<Ints>(_mm512_maskz_cvtepu8_epi32(0xffff, as<__m128i>(load<baseline::Ints>(from))));
}

COVEY_INLINE Ints load_unsigned_shorts(const char* from) {
  return as<Ints>(_mm512_maskz_cvtepu16_epi32(0xffff, as<__m256i>(load<HalfShorts>(from))));
}

COVEY_INLINE Shorts load_bytes(const std::uint8_t* from) {
  return as<Shorts>(_mm512_cvtepu8_epi16(as<__m256i>(load<HalfShorts>(from))));
}

#include "covey/simd/stream.inl"  // NOLINT(readability-duplicate-include): another target

}  // namespace covey::simd::avx512
COVEY_END_TARGET

#endif

namespace covey::simd {

/// `set` must be one that `kernels_for` accepts.
template <Narrow Format, class T>
Widen<T> widen_for(InstructionSet set = best_instruction_set()) {
  return COVEY_FOR_SET(set, widen_values<Format, T>);
}

inline QuantizeBytes quantize_bytes_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), quantize_bytes);
}

template <class Target, class T>
Approach<Target, T> approach_for(const Kernels& kernels) {
  return COVEY_FOR_SET(set_of(kernels), approach<Target, T>);
}

}  // namespace covey::simd
