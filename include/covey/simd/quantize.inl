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

/// `values * factor` as int16. Adds their squares to `squares`.
COVEY_INLINE HalfShorts to_shorts(Floats values, float factor, Ints& squares) {
  // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
  const Ints integers = as<Ints>(values * factor + 0x1.8p23F) & 0xffff;
  squares += add_pair_products(Ints{}, integers, integers);
  return __builtin_convertvector(integers, HalfShorts);
}

template <class T>
COVEY_INLINE Floats sum_squares(const T* row, Index dims, FrameMap<T> frame) {
  Floats squares[2] = {};
  Index col = 0;
  for (; col + lanes <= dims; col += lanes) {
    const Floats values = in_frame<true>(row, frame, col, lanes);
    const Floats sum = squares[0] + values * values;
    squares[0] = squares[1];
    squares[1] = sum;
  }
  if (col < dims) {
    const Floats values = in_frame<false>(row, frame, col, dims - col);
    squares[0] += values * values;
  }
  return squares[0] + squares[1];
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
      std::int16_t* to = out.values + (first + i) * 2 * out.pairs;
      Ints sums = {};
      Index col = 0;
      for (; col + lanes <= rows.dims; col += lanes) {
        __builtin_prefetch(later + col);
        if constexpr (sizeof(T) * lanes > 64) __builtin_prefetch(later + col + double_lanes);
        store(to + col, to_shorts(in_frame<true>(row, frame, col, lanes), factors[i], sums));
      }
      if (col < rows.dims) {
        __builtin_prefetch(later + col);
        const Floats values = in_frame<false>(row, frame, col, rows.dims - col);
        const auto tail = as<HalfFloats>(to_shorts(values, factors[i], sums));
        store_first(to + col, as<Ints>(join(tail, tail, LaneNumbers{})), out.pairs - col / 2);
      }
      integer_squares[i] = sums;
    }
    store_first(out.steps + first, as<Ints>(steps), count);
    store_first(out.squared_norms + first,
                as<Ints>(to_floats(sum_each<lanes>(integer_squares)) * steps * steps), count);
  }
}
