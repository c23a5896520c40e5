// Widens narrow values, prepares bytes for the tile screen, and moves a centroid towards a target.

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
    __builtin_prefetch(bytes + min(done + 2048, count) * size);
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

template <std::int16_t... Lane>
COVEY_INLINE Shorts count_shorts(std::integer_sequence<std::int16_t, Lane...> /*lanes*/) {
  return Shorts{Lane...};
}

COVEY_INLINE Shorts centred(const ByteRows& rows, const std::uint8_t* row, Index col) {
  return (load_bytes(row + col) ^ rows.flip) - load<Shorts>(rows.origin + col);
}

/// Lane by lane. The last vector of a row overlaps the one before, and `fresh` marks the rest of
/// it.
COVEY_INLINE Ints centred_squares(const ByteRows& rows, const std::uint8_t* row,
                                  const std::uint8_t* later, Shorts fresh) {
  constexpr Index width = 2 * lanes;
  const auto last = as<Ints>(centred(rows, row, rows.dims - width) & fresh);
  Ints squares = add_pair_products(Ints{}, last, last);
  for (Index col = 0; col + width < rows.dims; col += width) {
    __builtin_prefetch(later + col / 2);
    const auto values = as<Ints>(centred(rows, row, col));
    squares += add_pair_products(Ints{}, values, values);
  }
  return squares;
}

/// Its looks at a batch share the fetching of the next, so that memory is never idle.
inline void quantize_bytes(const ByteRows& shared_rows, RowList list, float norm, ByteMemory memory,
                           QuantizedRows out) {
  constexpr Index width = 2 * lanes;
  const ByteRows rows = shared_rows;
  const Index cols = 2 * out.pairs;
  const Shorts fresh = count_shorts(std::make_integer_sequence<std::int16_t, width>{}) >=
                       static_cast<std::int16_t>(detail::round_up(rows.dims, width) - rows.dims);
  Ints squares[lanes] = {};
  for (Index first = 0; first < list.count; first += lanes) {
    const RowBatch batch = batch_at(list, first);
    float known[lanes] = {};
    if (memory.is_filled) gather(memory.squared_norms, batch, known);
    for (Index i = 0; i < batch.count && !memory.is_filled; ++i) {
      squares[i] = centred_squares(rows, rows.data + batch.rows[i] * rows.stride,
                                   rows.data + batch.rows[i + lanes] * rows.stride, fresh);
    }
    const Floats squared_norms =
        memory.is_filled ? load<Floats>(known) : to_floats(sum_each<lanes>(squares));
    if (memory.squared_norms != nullptr) scatter(squared_norms, batch, memory.squared_norms);
    const Ints factors = __builtin_convertvector(
        norm / square_root(max(squared_norms, broadcast<Floats>(1.0F))), Ints);
    scatter(rows.scale / to_floats(factors), batch, out.steps);
    scatter(squared_norms * rows.scale * rows.scale, batch, out.squared_norms);

    for (Index i = 0; i < batch.count; ++i) {
      const std::uint8_t* row = rows.data + batch.rows[i] * rows.stride;
      const std::uint8_t* later = rows.data + batch.rows[i + lanes] * rows.stride;
      std::int16_t* to = out.values + batch.rows[i] * cols;
      const auto factor = static_cast<std::int16_t>(factors[i]);
      for (Index col = 0; col + width < rows.dims; col += width) {
        __builtin_prefetch(later + (memory.is_filled ? col : (rows.dims + col) / 2));
        store(to + col, centred(rows, row, col) * factor);
      }
      __builtin_prefetch(later + rows.dims - 1);
      store(to + cols - 4, std::int64_t{0});  // the padding
      store(to + rows.dims - width, centred(rows, row, rows.dims - width) * factor);
    }
  }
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
