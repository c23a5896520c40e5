// The operations that vector extensions lack, a lane at a time, for any `lanes`. Each instruction
// set has its own version of these.

using detail::rounded;

/// `a * b + c`, rounded once.
COVEY_INLINE Doubles fused(Doubles a, Doubles b, Doubles c) {
  for (int i = 0; i < double_lanes; ++i) c[i] = __builtin_fma(a[i], b[i], c[i]);
  return c;
}

COVEY_INLINE Doubles widen(HalfFloats values) { return __builtin_convertvector(values, Doubles); }

/// Each lane of `a` holds four bytes below 128, and of `b` four signed ones. Adds their products to
/// `sums`, which only `byte_difference` can read.
COVEY_INLINE Ints add_byte_products(Ints sums, Ints a, Ints b) {
  for (int shift = 0; shift < 32; shift += 8) sums += (a << shift >> 24) * (b << shift >> 24);
  return sums;
}

/// The difference of two such sums, if that of each half of the lane's bytes fits in int16.
COVEY_INLINE Ints byte_difference(Ints a, Ints b) { return a - b; }

/// Moves the lanes whose bit is set to the front.
COVEY_INLINE Ints compress(Ints values, unsigned chosen) {
  std::int32_t kept[lanes] = {};
  unsigned count = 0;
  for (int i = 0; i < lanes; ++i, chosen >>= 1U) {
    kept[count] = values[i];
    count += chosen & 1U;
  }
  return load<Ints>(kept);
}

/// Reads `count` lanes, at most a vector, and clears the others.
COVEY_INLINE Ints load_first(const void* from, Index count) {
  Ints values = {};
  for (Index i = 0; i < count; ++i) {
    values[i] = load<std::int32_t>(static_cast<const char*>(from) + 4 * i);
  }
  return values;
}

COVEY_INLINE void store_first(void* to, Ints values, Index count) {
  for (Index i = 0; i < count; ++i) store<std::int32_t>(static_cast<char*>(to) + 4 * i, values[i]);
}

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
