// Turns rows, as the caller stores them, into columns in the frame with a row in each lane.

using Quad [[gnu::vector_size(16)]] = float;

/// Floats are mapped later, a whole vector at a time. Doubles have to be before they are rounded.
COVEY_INLINE Quad quad_at(const float* row, FrameMap<float> /*frame*/, Index col) {
  return load<Quad>(row + col);
}

COVEY_INLINE Quad quad_at(const double* row, FrameMap<double> frame, Index col) {
  using Four [[gnu::vector_size(32)]] = double;
  Four values;
  Four origin;
  __builtin_memcpy(&values, row + col, sizeof values);
  __builtin_memcpy(&origin, frame.origin + col, sizeof origin);
  return __builtin_convertvector(values * frame.scale - origin, Quad);
}

/// Four columns of every fourth row, side by side.
template <int Count, class T, int... Lane>
COVEY_INLINE auto quads_at(const T* const* rows, FrameMap<T> frame, Index col,
                           std::integer_sequence<int, Lane...> /*lanes*/) {
  if constexpr (Count == 1) {
    return quad_at(rows[0], frame, col);
  } else {
    constexpr auto half = std::make_integer_sequence<int, 2 * Count>{};
    return __builtin_shufflevector(quads_at<Count / 2>(rows, frame, col, half),
                                   quads_at<Count / 2>(rows + 2 * Count, frame, col, half),
                                   Lane...);
  }
}

/// Within each four lanes, those of two vectors in turn: their first two, or their last.
template <bool Last>
struct Zipped {
  static constexpr int source(int lane) {
    return lane / 4 * 4 + lane % 4 / 2 + (Last ? 2 : 0) + lane % 2 * int{lanes};
  }
};

template <class T>
COVEY_INLINE void transpose_quads(const T* const* rows, FrameMap<T> frame, Index col, float* to,
                                  Index stride) {
  Ints quads[4];
  COVEY_UNROLL
  for (Index i = 0; i < 4; ++i) {
    quads[i] = as<Ints>(quads_at<lanes / 4>(rows + i, frame, col, LaneNumbers{}));
  }
  const Ints pairs[] = {shuffle<Zipped<false>>(quads[0], quads[1], LaneNumbers{}),
                        shuffle<Zipped<false>>(quads[2], quads[3], LaneNumbers{}),
                        shuffle<Zipped<true>>(quads[0], quads[1], LaneNumbers{}),
                        shuffle<Zipped<true>>(quads[2], quads[3], LaneNumbers{})};
  const Ints columns[] = {
      interleave<2, false>(pairs[0], pairs[1]), interleave<2, true>(pairs[0], pairs[1]),
      interleave<2, false>(pairs[2], pairs[3]), interleave<2, true>(pairs[2], pairs[3])};
  COVEY_UNROLL
  for (Index i = 0; i < 4; ++i) {
    auto values = as<Floats>(columns[i]);
    if constexpr (sizeof(T) == 4) values = values * frame.scale - frame.origin[col + i];
    store(to + i * stride, values);
  }
}

/// Consecutive values of one column.
template <class T>
COVEY_INLINE Floats run_in_frame(const T* values, T scale, T origin) {
  if constexpr (sizeof(T) == 4) {
    return load<Floats>(values) * scale - origin;
  } else {
    const Doubles later = load_doubles(values + double_lanes);
    return join(__builtin_convertvector(load_doubles(values) * scale - origin, HalfFloats),
                __builtin_convertvector(later * scale - origin, HalfFloats), LaneNumbers{});
  }
}

/// Writes the columns from `first` up to `last` of a batch, `stride` apart.
template <class T>
[[gnu::noinline]] void transpose(const StridedRows<T>& from, const RowBatch& batch,
                                 FrameMap<T> frame, Index first, Index last, float* __restrict to,
                                 Index stride) {
  const T* rows[lanes];
  COVEY_UNROLL
  for (Index i = 0; i < lanes; ++i) rows[i] = from.data + batch.rows[i] * from.row_stride;
  if (from.col_stride == 1 && last - first >= 4) {
    for (Index next = first; next < last; next += 4) {
      const Index col = min(next, last - 4);  // the last four may overlap those before
      transpose_quads(rows, frame, col, to + (col - first) * stride, stride);
    }
    return;
  }
  const bool is_run = from.row_stride == 1 && batch.is_run;
  for (Index col = first; col < last; ++col, to += stride) {
    const Index at = col * from.col_stride;
    if (is_run) {
      __builtin_prefetch(rows[0] + at + 128 / sizeof(T) + 4 * lanes);  // past the next strip
      store(to, run_in_frame(rows[0] + at, frame.scale, frame.origin[col]));
      continue;
    }
    T run[lanes];
    COVEY_UNROLL
    for (Index i = 0; i < lanes; ++i) run[i] = rows[i][at];
    store(to, run_in_frame(run, frame.scale, frame.origin[col]));
  }
}

template <class T>
void to_columns(Rows<T> rows, FrameMap<T> frame, float* columns, Index stride) {
  const RowList all = first_rows(rows.count);
  for (Index first = 0; first < rows.count; first += lanes) {
    transpose<T>({rows.data, rows.dims, rows.stride, 1}, batch_at(all, first), frame, 0, rows.dims,
                 columns + first, stride);
  }
}
