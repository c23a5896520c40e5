// The L1 distance, its screen, and the counting that finds medians.

template <class T>
using VectorOf = std::conditional_t<sizeof(T) == 4, Floats, Doubles>;

template <class T>
[[gnu::noinline]] double manhattan_distance(const T* a, const T* b, Index dims) {
  constexpr Index parts = 8 / double_lanes;
  const Index whole = dims - dims % 8;
  double total = 0;
  if (whole > 0) {
    Doubles sums[parts] = {};
    for (Index col = 0; col < whole; col += 8) {
      COVEY_UNROLL
      for (Index part = 0; part < parts; ++part) {
        const Index at = col + part * double_lanes;
        sums[part] += magnitude(load_doubles(a + at) - load_doubles(b + at));
      }
    }
    if constexpr (parts == 4) sums[0] = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    if constexpr (parts == 2) sums[0] += sums[1];
    total = reduce<Reduction::sum>(sums[0]);
  }
  for (Index col = whole; col < dims; ++col) total += __builtin_fabs(double{a[col]} - b[col]);
  return total;
}

/// Sums that overflowed still give lower bounds.
COVEY_INLINE void store_bounds(float* to, Floats sums, float scale) {
  store(to, min(sums, broadcast<Floats>(std::numeric_limits<float>::max())) * scale);
}

COVEY_INLINE void store_bounds(float* to, Doubles sums, double scale) {
  store(to, __builtin_convertvector(sums * scale, HalfFloats));
}

/// Makes one bound infinite, and returns the least.
COVEY_INLINE float skip_slot(float* bounds, Index slots, std::int32_t skipped) {
  const auto none = broadcast<Floats>(infinity);
  Floats least = none;
  for (Index slot = 0; slot < slots; slot += lanes) {
    const Floats kept = counting_from(slot) == skipped ? none : load<Floats>(bounds + slot);
    store(bounds + slot, kept);
    least = min(least, kept);
  }
  return reduce<Reduction::least>(least);
}

template <class T>
void manhattan_screen(const ManhattanTiles<T>& tiles, ManhattanBatch<T>& batch) {
  using Vector = VectorOf<T>;
  const auto [values, slots, dims, scale] = tiles;
  for (Index slot = 0; slot < slots; slot += sizeof(Vector) / sizeof(T)) {
    const T* columns = values + (slot - slot % tile_size) * dims + slot % tile_size;
    Vector sums[batch_rows] = {};
    for (Index col = 0; col < dims; ++col) {
      const auto column = load<Vector>(columns + col * tile_size);
      COVEY_UNROLL
      for (Index i = 0; i < batch_rows; ++i) sums[i] += magnitude(column - batch.rows[i][col]);
    }
    COVEY_UNROLL
    for (Index i = 0; i < batch_rows; ++i)
      store_bounds(batch.bounds + i * slots + slot, sums[i], scale);
  }
  for (Index i = 0; i < batch_rows; ++i)
    batch.least[i] = skip_slot(batch.bounds + i * slots, slots, batch.skipped[i]);
}

inline Index take_least(float* bounds, Index slots, float& least) {
  Index slot = 0;
  unsigned found = 0;
  for (; found == 0; slot += lanes)
    found = at_most(load<Floats>(bounds + slot), broadcast<Floats>(least));
  slot += __builtin_ctz(found) - lanes;
  least = skip_slot(bounds, slots, static_cast<std::int32_t>(slot));
  return slot;
}

/// Transposes a square of vectors, whose values are `Step` lanes wide.
template <int Step, int Run = lanes / 2>
COVEY_INLINE void transpose_square(Ints* square) {
  COVEY_UNROLL
  for (int i = 0; i < lanes / Step; ++i) {
    if ((i & Run / Step) != 0) continue;
    const Ints even = interleave<Run, false>(square[i], square[i + Run / Step]);
    square[i + Run / Step] = interleave<Run, true>(square[i], square[i + Run / Step]);
    square[i] = even;
  }
  if constexpr (Run > Step) transpose_square<Step, Run / 2>(square);
}

template <class T>
void to_columns(const T* const* rows, Index dims, T* columns, Index stride) {
  constexpr int step = sizeof(T) / 4;
  constexpr Index width = lanes / step;
  for (Index col = 0; col < dims; col += width) {
    const Index count = min(width, dims - col);
    for (Index first = 0; first < tile_size; first += width) {
      Ints square[width];
      for (Index i = 0; i < width; ++i) square[i] = load_first(rows[first + i] + col, count * step);
      transpose_square<step>(square);
      for (Index i = 0; i < count; ++i) store(columns + (col + i) * stride + first, square[i]);
    }
  }
}

template <class T>
Sides<T> sides_of(const T* values, const T* weights, Index count, T pivot) {
  using Vector = VectorOf<T>;
  auto least = broadcast<Vector>(std::numeric_limits<T>::infinity());
  Vector greatest = -least;
  decltype(least < pivot) below = {};
  decltype(least < pivot) above = {};
  for (Index i = 0; i < count; i += sizeof(Vector) / sizeof(T)) {
    const auto some = load<Vector>(values + i);
    below = some < pivot ? below + 1 : below;
    above = some > pivot ? above + 1 : above;
    greatest = some < pivot ? max(some, greatest) : greatest;
    least = some > pivot ? min(some, least) : least;
  }
  Sides<T> sides = {static_cast<double>(reduce<Reduction::sum>(below)),
                    static_cast<double>(reduce<Reduction::sum>(above)),
                    reduce<Reduction::greatest>(greatest), reduce<Reduction::least>(least)};
  if (weights == nullptr) return sides;

  Doubles weight_below = {};
  Doubles weight_above = {};
  for (Index i = 0; i < count; i += double_lanes) {
    const Doubles some = load_doubles(values + i);
    const Doubles weight = load_doubles(weights + i);
    weight_below += some < double{pivot} ? weight : Doubles{};
    weight_above += some > double{pivot} ? weight : Doubles{};
  }
  sides.below = reduce<Reduction::sum>(weight_below);
  sides.above = reduce<Reduction::sum>(weight_above);
  return sides;
}

template <class T>
inline constexpr ManhattanKernels<T> manhattan_kernels = {
    with_distance<manhattan_distance<T>>(row_kernels<T>), manhattan_screen<T>, take_least,
    to_columns<T>, sides_of<T>};
