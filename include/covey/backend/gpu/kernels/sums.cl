R"kernel(
// Exact sums on a `SumGrid`. A cluster has `bins` runs of `dims + 1` integers, the coordinates and
// then the weight, each a count of its bin's quantum. Integers add in any order, and atomically.

// Cuts a value as the CPU does. Beside 1.5 * 2^52 quanta, a double's last bit is one quantum.
FUNCTION void deposit(double value, const GLOBAL double* quanta, Index bins, Index width,
                      GLOBAL Index* sums, Move move) {
  for (int bin = 0; bin < bins && value != 0; ++bin) {
    const double splitter = quanta[bin] * 0x1.8p52;
    const double shifted = value + splitter;
    const Index count = double_bits(shifted) - double_bits(splitter);
    if (count == 0) continue;
    value -= shifted - splitter;
    fetch_add(sums + (move.to * bins + bin) * width, count);
    if (move.from >= 0) fetch_add(sums + (move.from * bins + bin) * width, -count);
  }
}

// A thread for each column of each move. `weights` may be null.
KERNEL move_rows(const GLOBAL Real* points, Index start, Index dims, const GLOBAL Real* weights,
                 const GLOBAL Move* moves, Index count, const GLOBAL double* quanta, Index bins,
                 double unit, GLOBAL Index* sums) {
  const Index width = dims + 1;
  if (ITEM >= count * width) return;
  const Move move = moves[ITEM / width];
  const Index col = ITEM % width;
  const double value = col < dims ? (double)points[start + move.row * dims + col] : unit;
  const double weight = weights ? (double)weights[move.row] : 1.0;
  const double product = rounded_product(value, weight);
  deposit(product, quanta, bins, width, sums + col, move);
  // The product of two floats is exact in double. That of two doubles leaves a remainder.
  if (sizeof(Real) == 4) return;
  deposit(fma(value, weight, -product), quanta, bins, width, sums + col, move);
}

// Writes the listed clusters' sums as the CPU holds them, in runs of `stride` doubles.
KERNEL list_sums(const GLOBAL Index* sums, Index dims, const GLOBAL double* quanta, Index bins,
                 Index stride, const GLOBAL int* listed, Index count, GLOBAL double* found) {
  if (ITEM >= count * bins * stride) return;
  const Index col = ITEM % stride;
  const Index bin = ITEM / stride % bins;
  const Index run = listed[ITEM / stride / bins] * bins + bin;
  found[ITEM] = col <= dims ? (double)sums[run * (dims + 1) + col] * quanta[bin] : 0.0;
}

typedef struct {
  double high;
  double low;
} Wide;

FUNCTION Wide two_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const Wide wide = {sum, (a - (sum - b_part)) + (b - b_part)};
  return wide;
}

FUNCTION Wide sum_bins(const GLOBAL Index* sums, Index width, const GLOBAL double* quanta,
                       Index bins) {
  Wide total = {(double)sums[0] * quanta[0], 0};
  for (int bin = 1; bin < bins; ++bin) {
    const Wide next = two_sum(total.high, (double)sums[bin * width] * quanta[bin]);
    total.high = next.high;
    total.low += next.low;
  }
  return two_sum(total.high, total.low);
}

// Writes each listed cluster's mean and then its weight, by the steps of `simd::SumKernels::mean`.
KERNEL list_means(const GLOBAL Index* sums, Index dims, const GLOBAL double* quanta, Index bins,
                  double unit, const GLOBAL int* listed, Index count, GLOBAL double* found) {
  const Index width = dims + 1;
  if (ITEM >= count * width) return;
  const GLOBAL Index* own = sums + listed[ITEM / width] * bins * width;
  const Wide weight = sum_bins(own + dims, width, quanta, bins);
  const double high = weight.high / unit;
  if (ITEM % width == dims || high == 0) {
    found[ITEM] = high;
    return;
  }
  const Wide sum = sum_bins(own + ITEM % width, width, quanta, bins);
  const double quotient = sum.high / high;
  const double rest = fma(-quotient, high, sum.high) + fma(-quotient, weight.low / unit, sum.low);
  found[ITEM] = quotient + rest / high;
}
)kernel"
