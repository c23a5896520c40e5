R"kernel(
// The exact distance, and plain passes over the rows. `Real` is the points' type. A kernel's rows
// start `start` values into `points`, as OpenCL has no pointer into the middle of a buffer.

typedef struct ALIGNED {
  Real at[8];
} Eight;

// Where it may, it takes whole sectors: neighbouring threads read different rows.
FUNCTION Eight load_eight(const GLOBAL Real* values) {
  if ((size_t)values % 16 == 0) return *(const GLOBAL Eight*)values;
  Eight eight;
  UNROLL
  for (int i = 0; i < 8; ++i) eight.at[i] = values[i];
  return eight;
}

// A product that no compiler can fuse with a later sum, at the same cost. Clang's "fast"
// contraction overrides the pragma, so no bit of a result may rest on that.
FUNCTION double rounded_product(double a, double b) { return fma(a, b, 0.0); }

// `Dataset::distance`, bit for bit.
FUNCTION double squared_distance(const GLOBAL Real* a, const GLOBAL Real* b, Index dims) {
  double s[8] = {0, 0, 0, 0, 0, 0, 0, 0};
  int col = 0;
  for (; col + 8 <= (int)dims; col += 8) {
    const Eight x = load_eight(a + col);
    const Eight y = load_eight(b + col);
    UNROLL
    for (int i = 0; i < 8; ++i) {
      const double difference = (double)x.at[i] - (double)y.at[i];
      s[i] += rounded_product(difference, difference);
    }
  }
  double sum = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  for (; col < (int)dims; ++col) {
    const double difference = (double)a[col] - (double)b[col];
    sum += rounded_product(difference, difference);
  }
  return sum;
}

// Bounds on the length, in a frame, that an exact squared distance stands for.
FUNCTION float length_above(double squared, double scale) {
  return (float)(sqrt(squared) * scale) * (1 + 0x1p-20f) + SMALLEST_LENGTH;
}
FUNCTION float length_below(double squared, double scale) {
  return (float)(sqrt(squared) * scale) * (1 - 0x1p-20f) - SMALLEST_LENGTH;
}

KERNEL label_distances(const GLOBAL Real* points, Index start, Index rows, Index dims,
                       const GLOBAL int* labels, const GLOBAL Real* centroids,
                       GLOBAL double* distances) {
  const Index row = ITEM;
  if (row >= rows) return;
  distances[row] =
      squared_distance(points + start + row * dims, centroids + labels[row] * dims, dims);
}

KERNEL gather_rows(const GLOBAL Real* points, Index dims, const GLOBAL Index* listed, Index count,
                   GLOBAL Real* gathered) {
  if (ITEM < count * dims) gathered[ITEM] = points[listed[ITEM / dims] * dims + ITEM % dims];
}

// Each of `threads` writes the `simd::Magnitudes` of its share of the values.
KERNEL magnitudes(const GLOBAL Real* values, Index count, Index threads, double infinite,
                  GLOBAL double* found) {
  if (ITEM >= threads) return;
  double largest = 0;
  double smallest = infinite;
  for (Index i = ITEM; i < count; i += threads) {
    const double value = fabs((double)values[i]);
    if (!(value <= largest)) largest = value < infinite ? value : infinite;
    if (value != 0 && value < smallest) smallest = value;
  }
  found[2 * ITEM] = largest;
  found[2 * ITEM + 1] = smallest;
}
)kernel"
