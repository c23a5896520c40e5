R"kernel(
// The passes of k-means++. A trial's gaps are its squared distances to the centres so far.

// A row's nearest centre.
typedef struct ALIGNED {
  double squared;
  Index centre;
} Nearest;

// A row that has come nearer to a centre.
typedef struct {
  double squared;
  Index row;
} Approach;

// `centres` holds `count` centres, and from row `first_trial` on the trials.
KERNEL measure_gaps(const GLOBAL Real* centres, Index count, Index first_trial, Index trials,
                    Index dims, GLOBAL double* gaps) {
  if (ITEM >= count * trials) return;
  gaps[ITEM] = squared_distance(centres + ITEM / trials * dims,
                                centres + (first_trial + ITEM % trials) * dims, dims);
}

// A trial over twice as far from a row's centre as the row is cannot be nearer (Raff, 2021).
// The exact distance errs by less than a factor of 2^-30, and by 2^-1050 in underflow.
FUNCTION bool is_out_of_reach(Nearest nearest, double gap) {
  return gap > 4 * (1 + 0x1p-20) * nearest.squared + 0x1p-1000;
}

// Adds a double that is not negative to `GAIN_DIGITS` digits of 32 bits, the first worth 2^-1074.
FUNCTION void add_exactly(GLOBAL Index* digits, double value) {
  const Index mask = 0xffffffff;
  const Index bits = double_bits(fabs(value));
  const int shift = max((int)(bits >> 52), 1) - 1;  // subnormals share exponent 1
  const Index mantissa = bits - ((Index)shift << 52);
  const Index high = mantissa >> (32 - shift % 32);
  fetch_add(digits + shift / 32, (mantissa & mask >> shift % 32) << shift % 32);
  fetch_add(digits + shift / 32 + 1, high & mask);
  fetch_add(digits + shift / 32 + 2, high >> 32);
}

// A thread for each trial of each row. `weights` may be null.
KERNEL score_trials(const GLOBAL Real* points, Index start, Index rows, Index dims,
                    const GLOBAL Real* weights, const GLOBAL Nearest* nearest,
                    const GLOBAL Real* centres, Index first_trial, Index trials,
                    const GLOBAL double* gaps, GLOBAL Index* gains) {
  if (ITEM >= rows * trials) return;
  const int row = (int)ITEM / (int)trials;
  const int trial = (int)ITEM % (int)trials;
  const Nearest known = nearest[row];
  if (is_out_of_reach(known, gaps[known.centre * trials + trial])) return;
  const double squared =
      squared_distance(points + start + row * dims, centres + (first_trial + trial) * dims, dims);
  if (squared >= known.squared) return;
  const double weight = weights ? (double)weights[row] : 1.0;
  add_exactly(gains + trial * GAIN_DIGITS, weight * (known.squared - squared));
}

// `gaps` are those of `centre`, as the only trial.
KERNEL accept_centre(const GLOBAL Real* points, Index start, Index rows, Index dims,
                     GLOBAL Nearest* nearest, const GLOBAL Real* centres, Index centre,
                     const GLOBAL double* gaps, GLOBAL Approach* approaches, GLOBAL Index* count) {
  const Index row = ITEM;
  if (row >= rows) return;
  if (centre > 0 && is_out_of_reach(nearest[row], gaps[nearest[row].centre])) return;
  const Nearest found = {
      squared_distance(points + start + row * dims, centres + centre * dims, dims), centre};
  if (centre > 0 && found.squared >= nearest[row].squared) return;
  nearest[row] = found;
  const Approach approach = {found.squared, row};
  approaches[fetch_add(count, 1)] = approach;
}
)kernel"
