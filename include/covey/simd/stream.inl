// Widens narrow values, and moves a centroid towards a target.

/// Integer arithmetic builds the float, since a subnormal operand stalls some processors.
COVEY_INLINE Floats from_halves(Ints halves) {
  const Ints magnitude = halves & 0x7fff;
  const Ints normal = (magnitude << 13) + ((127 - 15) << 23);
  const auto subnormal = as<Ints>(to_floats(magnitude) * 0x1p-24F);
  const Ints not_finite = (magnitude >= 0x7c00) & 0x7f800000;
  const Ints sign = (halves > 0x7fff) & std::numeric_limits<std::int32_t>::min();
  return as<Floats>((magnitude < 0x400 ? subnormal : normal) | not_finite | sign);
}

template <Narrow Format>
COVEY_INLINE Floats load_narrow(const char* from) {
  if constexpr (Format == Narrow::uint8) return to_floats(load_unsigned_bytes(from));
  if constexpr (Format == Narrow::int8) return to_floats((load_unsigned_bytes(from) ^ 128) - 128);
  if constexpr (Format == Narrow::half) return from_halves(load_unsigned_shorts(from));
  if constexpr (Format == Narrow::bfloat16) return as<Floats>(load_unsigned_shorts(from) << 16);
}

template <Narrow Format, class T>
void widen_values(const void* from, Index count, T* to) {
  constexpr Index size = Format == Narrow::uint8 || Format == Narrow::int8 ? 1 : 2;
  const auto* bytes = static_cast<const char*>(from);
  Index done = 0;
  for (; done + lanes <= count; done += lanes) {
    const Floats values = load_narrow<Format>(bytes + done * size);
    if constexpr (sizeof(T) == 4) {
      store(to + done, values);
    } else {
      for (int lane = 0; lane < lanes; ++lane) to[done + lane] = values[lane];
    }
  }
  if (done == count) return;
  char rest[lanes * size] = {};
  __builtin_memcpy(rest, bytes + done * size, (count - done) * size);
  const Floats values = load_narrow<Format>(rest);
  for (int lane = 0; lane < count - done; ++lane) to[done + lane] = values[lane];
}

template <class Target, class T>
void approach(const Target* target, double step, Index dims, double* precise, T* centroid) {
  Index col = 0;
  for (; col + double_lanes <= dims; col += double_lanes) {
    const auto before = load<Doubles>(precise + col);
    const Doubles after = before + rounded((load_doubles(target + col) - before) * step);
    store(precise + col, after);
    if constexpr (sizeof(T) == 4) {
      store(centroid + col, __builtin_convertvector(after, HalfFloats));
    } else {
      store(centroid + col, after);
    }
  }
  for (; col < dims; ++col) {
    precise[col] += detail::rounded((target[col] - precise[col]) * step);
    centroid[col] = static_cast<T>(precise[col]);
  }
}
