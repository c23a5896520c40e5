// Rounds rows to int16 for the tile screen.

/// Up to a vector of columns, mapped into the frame. `Whole` says that `count` is `lanes`.
template <bool Whole>
COVEY_INLINE Floats in_frame(const float* row, FrameMap<float> frame, Index col, Index count) {
  const Floats values = Whole ? load<Floats>(row + col) : as<Floats>(load_first(row + col, count));
  return values * frame.scale - load<Floats>(frame.origin + col);
}

template <bool Whole>
COVEY_INLINE Floats in_frame(const double* row, FrameMap<double> frame, Index col, Index count) {
  HalfFloats halves[2];
  COVEY_UNROLL
  for (Index half = 0; half < 2; ++half) {
    const Index skipped = min(half * double_lanes, count);
    const double* from = row + col + skipped;
    const Doubles values =
        Whole ? load_doubles(from) : load_doubles(from, min(count - skipped, double_lanes));
    halves[half] = __builtin_convertvector(
        values * frame.scale - load<Doubles>(frame.origin + col + half * double_lanes), HalfFloats);
  }
  return join(halves[0], halves[1], LaneNumbers{});
}

/// The low halves of the lanes of `a`, then of `b`.
template <int... Lane>
COVEY_INLINE Ints low_halves(Floats a, Floats b, std::integer_sequence<int, Lane...> /*lanes*/) {
  constexpr int low = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 1;
  return as<Ints>(__builtin_shufflevector(as<Shorts>(a), as<Shorts>(b), (2 * Lane + low)...));
}

/// Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
COVEY_INLINE Floats in_low_bits(Floats values, float factor) { return values * factor + 0x1.8p23F; }

/// Two vectors times `factor`, as int16. Adds their squares to `squares`.
COVEY_INLINE Ints to_shorts(Floats a, Floats b, float factor, Ints& squares) {
  const Ints shorts = low_halves(in_low_bits(a, factor), in_low_bits(b, factor),
                                 std::make_integer_sequence<int, 2 * lanes>{});
  squares += add_pair_products(Ints{}, shorts, shorts);
  return shorts;
}

template <class T>
COVEY_INLINE Floats sum_squares(const T* row, Index dims, FrameMap<T> frame) {
  constexpr Index turns = 4;
  Floats squares[turns] = {};
  Index col = 0;
  for (; col + turns * lanes <= dims; col += turns * lanes) {
    COVEY_UNROLL
    for (Index turn = 0; turn < turns; ++turn) {
      const Floats values = in_frame<true>(row, frame, col + turn * lanes, lanes);
      squares[turn] += values * values;
    }
  }
  for (; col < dims; col += lanes) {
    const Floats values = in_frame<false>(row, frame, col, min(lanes, dims - col));
    squares[0] += values * values;
  }
  return (squares[0] + squares[1]) + (squares[2] + squares[3]);
}

/// Rounds one row and fetches a later one. Returns the squares of the integers, lane by lane.
template <class T>
COVEY_INLINE Ints round_row(const T* row, const T* later, Index dims, FrameMap<T> frame,
                            float factor, std::int16_t* to) {
  Ints squares = {};
  Index col = 0;
  for (; col + 2 * lanes <= dims; col += 2 * lanes) {
    COVEY_UNROLL
    for (Index line = 0; line < 2 * lanes; line += 64 / Index{sizeof(T)})
      __builtin_prefetch(later + col + line);
    store(to + col, to_shorts(in_frame<true>(row, frame, col, lanes),
                              in_frame<true>(row, frame, col + lanes, lanes), factor, squares));
  }
  if (const Index rest = dims - col; rest > 0) {
    __builtin_prefetch(later + col);
    __builtin_prefetch(later + dims - 1);
    const Floats first = in_frame<false>(row, frame, col, min(lanes, rest));
    const Floats second =
        rest > lanes ? in_frame<false>(row, frame, col + lanes, rest - lanes) : Floats{};
    store_first(to + col, to_shorts(first, second, factor, squares), pair_count(rest));
  }
  return squares;
}

template <class T>
void quantize(Rows<T> rows, FrameMap<T> frame, float norm, QuantizedRows out) {
  // A few rows at a time, so that the second look at them is in cache and no row waits for a root.
  Floats squares[lanes] = {};
  Ints integer_squares[lanes] = {};
  for (Index first = 0; first < rows.count; first += lanes) {
    const Index count = min(lanes, rows.count - first);
    for (Index i = 0; i < count; ++i) {
      squares[i] = sum_squares(rows.data + (first + i) * rows.stride, rows.dims, frame);
    }
    const Floats steps = (square_root(sum_each<lanes>(squares)) + smallest_length) / norm;
    float factors[lanes];
    store(factors, 1.0F / steps);

    for (Index i = 0; i < count; ++i) {
      const T* row = rows.data + (first + i) * rows.stride;
      const T* later = first + i + lanes < rows.count ? row + lanes * rows.stride : row;
      integer_squares[i] = round_row(row, later, rows.dims, frame, factors[i],
                                     out.values + (first + i) * 2 * out.pairs);
    }
    store_first(out.steps + first, as<Ints>(steps), count);
    store_first(out.squared_norms + first,
                as<Ints>(to_floats(sum_each<lanes>(integer_squares)) * steps * steps), count);
  }
}
