// Operations on vectors that read the same on every instruction set.

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr unsigned all_lanes = (1U << lanes) - 1;

using LaneNumbers = std::make_integer_sequence<int, lanes>;

template <int... Lane>
COVEY_INLINE Ints count_lanes(std::integer_sequence<int, Lane...> /*lanes*/) {
  return Ints{Lane...};
}

/// `first`, `first + 1`, and so on.
COVEY_INLINE Ints counting_from(Index first) {
  return count_lanes(LaneNumbers{}) + static_cast<std::int32_t>(first);
}

template <class Vector, class Value>
COVEY_INLINE Vector broadcast(Value value) {
  return value - Vector{};  // adding zero would not be free: it changes -0
}

template <class Value>
COVEY_INLINE Value min(Value a, Value b) {
  return a < b ? a : b;
}

template <class Value>
COVEY_INLINE Value max(Value a, Value b) {
  return a > b ? a : b;
}

COVEY_INLINE Floats magnitude(Floats values) {
  return as<Floats>(as<Ints>(values) & std::numeric_limits<std::int32_t>::max());
}

COVEY_INLINE Doubles magnitude(Doubles values) {
  return as<Doubles>(as<Longs>(values) & std::numeric_limits<std::int64_t>::max());
}

COVEY_INLINE Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

/// One bit for each of the first `count` lanes, which may be more than there are.
COVEY_INLINE unsigned first_bits(Index count) { return all_lanes >> (lanes - min(count, lanes)); }

/// One bit for each lane in which a comparison held.
COVEY_INLINE unsigned bits_of(Ints comparison) {
  return at_most(as<Floats>(comparison & as<std::int32_t>(-2.0F)), broadcast<Floats>(-1.0F));
}

/// Appends the chosen lanes to a list of `count` elements, and returns its new length.
COVEY_INLINE Index append(void* list, Index count, Ints values, unsigned chosen) {
  store(static_cast<std::int32_t*>(list) + count, compress(values, chosen));
  return count + __builtin_popcount(chosen);
}

/// Lane `i` of the result is lane `Order::source(i)` of `a` followed by `b`.
template <class Order, int... Lane>
COVEY_INLINE Ints shuffle(Ints a, Ints b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, Order::source(Lane)...);
}

template <int... Lane>
COVEY_INLINE Floats join(HalfFloats a, HalfFloats b,
                         std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, Lane...);
}

/// Runs of `Run` lanes from two vectors in turn: their even runs, or with `Odd` their odd ones.
template <int Run, bool Odd>
struct Interleaved {
  static constexpr int source(int lane) {
    return (lane % (2 * Run) < Run ? lane : lane - Run + int{lanes}) + (Odd ? Run : 0);
  }
};

template <int Run, bool Odd, class Vector>
COVEY_INLINE Vector interleave(Vector a, Vector b) {
  return as<Vector>(shuffle<Interleaved<Run, Odd>>(as<Ints>(a), as<Ints>(b), LaneNumbers{}));
}

template <int Run>
struct Swapped {
  static constexpr int source(int lane) { return lane ^ Run; }
};

enum class Reduction { sum, least, greatest };

template <Reduction How, class Vector>
COVEY_INLINE Vector combine(Vector a, Vector b) {
  if constexpr (How == Reduction::sum) return a + b;
  return How == Reduction::least ? min(a, b) : max(a, b);
}

template <Reduction How, class Vector, int Run = lanes / 2>
COVEY_INLINE auto reduce(Vector values) {
  const auto others =
      as<Vector>(shuffle<Swapped<Run>>(as<Ints>(values), as<Ints>(values), LaneNumbers{}));
  values = combine<How>(values, others);
  if constexpr (Run * 4 > sizeof values[0]) {  // lanes of eight bytes stop one step sooner
    return reduce<How, Vector, Run / 2>(values);
  } else {
    return values[0];
  }
}

/// With `Count == lanes`, lane `i` of the result is the reduction of `vectors[i]`.
template <Reduction How, int Count, class Vector>
COVEY_INLINE Vector reduce_each(const Vector* vectors) {
  if constexpr (Count == 1) {
    return vectors[0];
  } else {
    const Vector a = reduce_each<How, Count / 2>(vectors);
    const Vector b = reduce_each<How, Count / 2>(vectors + Count / 2);
    return combine<How>(interleave<Count / 2, false>(a, b), interleave<Count / 2, true>(a, b));
  }
}

template <int Count, class Vector>
COVEY_INLINE Vector sum_each(const Vector* vectors) {
  return reduce_each<Reduction::sum, Count>(vectors);
}

COVEY_INLINE Doubles load_doubles(const double* from) { return load<Doubles>(from); }
COVEY_INLINE Doubles load_doubles(const float* from) { return widen(load<HalfFloats>(from)); }

/// Reads `count` values, at most a vector of doubles, and clears the other lanes.
COVEY_INLINE Doubles load_doubles(const double* from, Index count) {
  return as<Doubles>(load_first(from, 2 * count));
}

COVEY_INLINE Doubles load_doubles(const float* from, Index count) {
  const Ints values = load_first(from, count);
  return widen(load<HalfFloats>(&values));
}
