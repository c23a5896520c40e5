// The operations for which even the baseline has instructions on x86-64 and AArch64.

COVEY_INLINE Floats square_root(Floats values) {
  for (int i = 0; i < lanes; ++i) values[i] = __builtin_sqrtf(values[i]);
  return values;
}

COVEY_INLINE Doubles double_root(Doubles values) {
  for (int i = 0; i < double_lanes; ++i) values[i] = __builtin_sqrt(values[i]);
  return values;
}

/// Each lane of `a` and `b` holds two int16. Adds the two products to that lane of `sums`.
COVEY_INLINE Ints add_pair_products(Ints sums, Ints a, Ints b) {
  return sums + (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
}

/// One bit for each lane in which `a <= b`.
COVEY_INLINE unsigned at_most(Floats a, Floats b) {
  unsigned bits = 0;
  for (unsigned i = 0; i < lanes; ++i) bits |= (a[i] <= b[i] ? 1U : 0U) << i;
  return bits;
}
