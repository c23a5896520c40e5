// The exact distance, and the range of the values that it is taken of.

template <class A, class B>
COVEY_INLINE double distance_inline(const A* a, const B* b, Index dims) {
  constexpr Index abreast = 8;
  double sum = 0;
  Index col = 0;
  if (dims >= abreast) {
    Doubles sums[abreast / double_lanes] = {};
    for (; col + abreast <= dims; col += abreast) {
      COVEY_UNROLL
      for (Index part = 0; part < abreast / double_lanes; ++part) {
        const Index at = col + part * double_lanes;
        const Doubles difference = load_doubles(a + at) - load_doubles(b + at);
        sums[part] += rounded(difference * difference);
      }
    }
    double s[abreast];
    __builtin_memcpy(s, sums, sizeof s);
    sum = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  }
  for (; col < dims; ++col) {
    const double difference = static_cast<double>(a[col]) - static_cast<double>(b[col]);
    sum += detail::rounded(difference * difference);
  }
  return sum;
}

template <class A, class B>
double distance(const A* a, const B* b, Index dims) {
  return distance_inline(a, b, dims);
}

template <class T>
T rough_distance(const T* a, const T* b, Index dims) {
  using Vector = std::conditional_t<sizeof(T) == 4, Floats, Doubles>;
  constexpr Index width = sizeof(Vector) / sizeof(T);
  constexpr Index turns = 4;
  Vector sums[turns] = {};
  Index col = 0;
  for (; col + turns * width <= dims; col += turns * width) {
    COVEY_UNROLL
    for (Index turn = 0; turn < turns; ++turn) {
      const Index at = col + turn * width;
      const Vector difference = load<Vector>(a + at) - load<Vector>(b + at);
      sums[turn] += difference * difference;
    }
  }
  for (; col < dims; col += width) {
    const Index count = min(width, dims - col) * (lanes / width);
    const auto difference =
        as<Vector>(load_first(a + col, count)) - as<Vector>(load_first(b + col, count));
    sums[0] += difference * difference;
  }
  const Vector sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  T total = 0;
  for (int lane = 0; lane < width; ++lane) total += sum[lane];
  return total;
}

template <class T, class Centroid>
void label_distances(Rows<T> rows, const Label* labels, const Centroid* centroids,
                     double* distances) {
  for (Index row = 0; row < rows.count; ++row) {
    distances[row] = distance_inline(rows.data + row * rows.stride,
                                     centroids + labels[row] * rows.dims, rows.dims);
  }
}

/// How many rows ahead to fetch, when they are visited in no order that the processor can foresee.
template <class T>
COVEY_INLINE Index rows_ahead(Rows<T> rows) {
  return 1 + 4096 / max<Index>(rows.dims * Index{sizeof(T)}, 256);
}

template <class T>
void distances_to(Rows<T> rows, const Index* listed, Index count, const T* point,
                  double* distances) {
  const Index ahead = rows_ahead(rows);
  for (Index i = 0; i < count; ++i) {
    if (i + ahead < count) detail::prefetch(rows.data + listed[i + ahead] * rows.stride, rows.dims);
    distances[i] = distance_inline(rows.data + listed[i] * rows.stride, point, rows.dims);
  }
}

/// Compares bit patterns as integers, which order as the magnitudes do and put NaN above infinity.
template <class T>
Magnitudes magnitudes(Rows<T> rows) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  using Vector = std::conditional_t<sizeof(T) == 4, Ints, Longs>;
  constexpr Index width = sizeof(Vector) / sizeof(T);
  constexpr Bits all_but_sign = std::numeric_limits<Bits>::max();
  constexpr Bits infinite = __builtin_bit_cast(Bits, std::numeric_limits<T>::infinity());
  if (rows.stride == rows.dims) rows = {rows.data, 1, rows.count * rows.dims, 0};

  Vector largest = {};
  auto below_smallest = broadcast<Vector>(infinite - 1);
  for (Index row = 0; row < rows.count; ++row) {
    const T* values = rows.data + row * rows.stride;
    for (Index col = 0; col < rows.dims; col += width) {
      const Vector bits =
          col + width <= rows.dims
              ? load<Vector>(values + col)
              : as<Vector>(load_first(values + col, (rows.dims - col) * (lanes / width)));
      largest = max(largest, bits & all_but_sign);
      // Zero wraps round to the greatest value.
      below_smallest = min(below_smallest, ((bits & all_but_sign) - 1) & all_but_sign);
    }
  }
  Bits high = 0;
  Bits low = infinite;
  for (int i = 0; i < width; ++i) {
    high = max<Bits>(high, largest[i]);
    low = min<Bits>(low, below_smallest[i] + 1);
  }
  return {as<T>(min(high, infinite)), as<T>(low)};
}
