// The vectors of one instruction set. The including namespace defines `lanes`.

inline constexpr Index double_lanes = lanes / 2;

using Floats [[gnu::vector_size(4 * lanes)]] = float;
using Ints [[gnu::vector_size(4 * lanes)]] = std::int32_t;
using Doubles [[gnu::vector_size(4 * lanes)]] = double;
using Longs [[gnu::vector_size(4 * lanes)]] = std::int64_t;
using Shorts [[gnu::vector_size(4 * lanes)]] = std::int16_t;
using HalfFloats [[gnu::vector_size(2 * lanes)]] = float;
using HalfShorts [[gnu::vector_size(2 * lanes)]] = std::int16_t;

template <class To, class From>
COVEY_INLINE To as(From from) {
  return __builtin_bit_cast(To, from);
}

template <class Vector>
COVEY_INLINE Vector load(const void* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
COVEY_INLINE void store(void* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}
