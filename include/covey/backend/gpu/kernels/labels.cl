R"kernel(
// From what the screen found to exact labels, and the bounds that spare it work.

typedef struct {
  int row;
  int from;
  int to;
} Move;

FUNCTION void relabel(Index row, int label, GLOBAL int* labels, GLOBAL Move* moves,
                      GLOBAL Index* counters) {
  const Move move = {(int)row, labels[row], label};
  if (move.from == label) return;
  labels[row] = label;
  moves[fetch_add(counters + MOVED, 1)] = move;
}

// The nearest of the centroids that have entered; of equally near ones, the lowest.
typedef struct {
  const GLOBAL Real* point;
  const GLOBAL Real* centroids;
  Index dims;
  int label;        // -1 before the first
  double squared;   // -1 until it is measured, which a lone entrant need never be
} Contest;

FUNCTION double measure_leader(Contest* contest) {
  if (contest->squared < 0) {
    const GLOBAL Real* leader = contest->centroids + contest->label * contest->dims;
    contest->squared = squared_distance(contest->point, leader, contest->dims);
  }
  return contest->squared;
}

FUNCTION void enter(Contest* contest, int label) {
  if (contest->label < 0) contest->label = label;
  if (contest->label == label) return;
  const double least = measure_leader(contest);
  const double squared =
      squared_distance(contest->point, contest->centroids + label * contest->dims, contest->dims);
  if (squared < least || (squared == least && label < contest->label)) {
    contest->label = label;
    contest->squared = squared;
  }
}

// What bounds know of a row. With it go `lowers`: for each group, a lower bound on the lengths to
// its members but the row's own centroid.
typedef struct {
  float upper;      // on the length to its own centroid
  float own_lower;  // on the same, if it needs any group
  unsigned needs;   // a bit for each group that the screen must measure
} Standing;

// Loosens the bounds by the lengths that the centroids have moved, and lists each row for the
// groups that they no longer rule out. `drifts` has each centroid's, and then each group's most.
KERNEL list_needs(const GLOBAL Real* points, Index start, Index rows, Index dims,
                  const GLOBAL Real* centroids, Index clusters, Index groups, double scale,
                  const GLOBAL float* drifts, const GLOBAL int* labels, GLOBAL Standing* standings,
                  GLOBAL float* lowers, GLOBAL int* lists, GLOBAL Index* counters) {
  const Index row = ITEM;
  if (row >= rows) return;
  Standing standing = {(standings[row].upper + drifts[labels[row]]) * (1 + 0x1p-22f), 0, 0};
  float least = FAR;
  for (int group = 0; group < groups; ++group) {
    const float lower = lowers[group * rows + row] - drifts[clusters + group];
    lowers[group * rows + row] = fmax(lower, 0.0f) * (1 - 0x1p-22f);
    least = fmin(least, lowers[group * rows + row]);
  }
  if (least <= standing.upper) {
    const double own =
        squared_distance(points + start + row * dims, centroids + labels[row] * dims, dims);
    standing.upper = length_above(own, scale);
    standing.own_lower = length_below(own, scale);
    for (int group = 0; group < groups; ++group) {
      if (lowers[group * rows + row] > standing.upper) continue;
      standing.needs |= 1u << group;
      lists[group * rows + fetch_add(counters + LISTED + group, 1)] = (int)row;
    }
  }
  standings[row] = standing;
}

// Enters the centroids of the rival lanes among the places from `first` up to `last`.
FUNCTION void enter_rivals(Contest* contest, int rivals, Index first, Index last,
                           const GLOBAL int* order) {
  for (int lane = 0; rivals >> lane != 0; ++lane) {
    if ((rivals >> lane & 1) == 0) continue;
    for (Index cell = first + lane * CELL; cell < last; cell += TILE) {
      const Index end = min(cell + CELL, last);
      for (Index place = cell; place < end; ++place) enter(contest, order[place]);
    }
  }
}

// Labels each row by the exact distance, among the centroids that the screen has not ruled out.
// `order` has the label at each place, and then each label's group. `standings` is null without
// bounds; `is_listed` says that `list_needs` has run.
KERNEL settle(const GLOBAL Real* points, Index start, Index rows, Index dims,
              const GLOBAL Size* sizes, const GLOBAL Real* centroids, Index clusters,
              const GLOBAL int* order, Index group_size, Index groups, Margin margin,
              const GLOBAL Leaders* leaders, Index is_listed, GLOBAL Standing* standings,
              GLOBAL float* lowers, GLOBAL int* labels, GLOBAL Move* moves,
              GLOBAL Index* counters) {
  const Index row = ITEM;
  if (row >= rows) return;
  Standing standing = {FAR, 0, ~0u};
  if (is_listed) standing = standings[row];
  if (standing.needs == 0) return;

  const float norm = sqrt(sizes[row].squared_norm);
  float best = FAR;
  for (int group = 0; group < groups; ++group) {
    if (standing.needs >> group & 1) best = fmin(best, leaders[group * rows + row].best);
  }
  const float reach = fmin(standing.upper, upper_bound(margin, best, norm));
  const float limit = most_measured(margin, reach, norm);

  Contest contest = {points + start + row * dims, centroids, dims, -1, -1};
  const int own = labels[row];
  const bool is_own_unseen = is_listed && (standing.needs >> order[clusters + own] & 1) == 0;
  if (is_own_unseen && standing.own_lower <= reach) enter(&contest, own);
  for (int group = 0; group < groups; ++group) {
    if ((standing.needs >> group & 1) == 0) continue;
    const Leaders found = leaders[group * rows + row];
    if (found.best <= limit) enter(&contest, order[found.place]);
    if (found.second > limit) continue;
    const Index first = group * group_size;
    enter_rivals(&contest, found.rivals, first, min(first + group_size, clusters), order);
  }
  relabel(row, contest.label, labels, moves, counters);
  if (!standings) return;

  standings[row].upper = reach;
  for (int group = 0; group < groups; ++group) {
    if ((standing.needs >> group & 1) == 0) continue;
    const Leaders found = leaders[group * rows + row];
    const float other = order[found.place] == contest.label ? found.second : found.best;
    lowers[group * rows + row] = lower_bound(margin, other, norm);
  }
  if (is_own_unseen && contest.label != own) {
    GLOBAL float* lower = lowers + order[clusters + own] * rows + row;
    *lower = fmin(*lower, standing.own_lower);
  }
}
)kernel"
