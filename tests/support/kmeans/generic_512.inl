// The kernels at AVX-512's width, on the compiler's generic vectors.

inline constexpr Index lanes = 16;
inline constexpr Index accumulators = 16;

// clang-format off
#include "covey/simd/vector_types.inl"
#include "covey/simd/portable_arithmetic.inl"
#include "covey/simd/portable_primitives.inl"
#include "covey/simd/kernels.inl"
// clang-format on
