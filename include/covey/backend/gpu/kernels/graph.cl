R"kernel(
// The neighbour graph of G-OPTICS (Melo et al., 2016): count, scan, fill and sort. Each thread
// walks a tree over the points, and neighbouring threads walk alike.

// Takes the rows from `first_row` up to `last_row`. Without `neighbors` it writes their degrees to
// `offsets`. With them it fills their lists, the first of which starts at 0. `reach` is
// `max_length` in the frame.
KERNEL find_neighbors(const GLOBAL Real* points, Index rows, Index dims, const GLOBAL Node* nodes,
                      const GLOBAL Quad* boxes, const GLOBAL Quad* images, const GLOBAL int* ids,
                      const GLOBAL Size* sizes, double max_length, double reach, Margin margin,
                      Index first_row, Index last_row, GLOBAL Index* offsets, GLOBAL int* neighbors,
                      GLOBAL double* lengths) {
  if (ITEM >= rows) return;
  const int row = ids[ITEM];
  if (row < first_row || row >= last_row) return;
  const Walk walk = {nodes, boxes, images, images + ITEM * float_quads(dims), float_quads(dims)};
  const float limit = most_measured(margin, (float)reach, sqrt(sizes[ITEM].squared_norm));

  Index next = neighbors ? offsets[row] - offsets[first_row] : 0;
  for (int leaf = next_leaf(walk, 0, limit); leaf >= 0; leaf = next_leaf(walk, leaf + 1, limit)) {
    for (int position = nodes[leaf].first; position < nodes[leaf].last; ++position) {
      if (position == ITEM || to_point(walk, position) > limit) continue;
      const double exact =
          sqrt(squared_distance(points + row * dims, points + ids[position] * dims, dims));
      if (exact > max_length) continue;
      if (neighbors) {
        neighbors[next] = ids[position];
        lengths[next] = exact;
      }
      ++next;
    }
  }
  if (!neighbors) offsets[row] = next;
}

KERNEL sum_runs(const GLOBAL Index* values, Index count, GLOBAL Index* sums) {
  if (ITEM * SCAN_RUN >= count) return;
  Index sum = 0;
  for (Index i = ITEM * SCAN_RUN; i < min((ITEM + 1) * SCAN_RUN, count); ++i) sum += values[i];
  sums[ITEM] = sum;
}

// Replaces each value with the sum of those before it. `starts` has that for each run, or is null
// if there is one run.
KERNEL scan_runs(GLOBAL Index* values, Index count, const GLOBAL Index* starts) {
  if (ITEM * SCAN_RUN >= count) return;
  Index sum = starts ? starts[ITEM] : 0;
  for (Index i = ITEM * SCAN_RUN; i < min((ITEM + 1) * SCAN_RUN, count); ++i) {
    const Index value = values[i];
    values[i] = sum;
    sum += value;
  }
}

FUNCTION bool comes_before(double a_length, int a, double b_length, int b) {
  return a_length < b_length || (a_length == b_length && a < b);
}

// Puts an entry in the hole at `at` of a heap of `size`, whose top comes last.
FUNCTION void sift(GLOBAL int* neighbors, GLOBAL double* lengths, Index size, Index at,
                   int neighbor, double its_length) {
  for (Index child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
    if (child + 1 < size &&
        comes_before(lengths[child], neighbors[child], lengths[child + 1], neighbors[child + 1])) {
      ++child;
    }
    if (!comes_before(its_length, neighbor, lengths[child], neighbors[child])) break;
    neighbors[at] = neighbors[child];
    lengths[at] = lengths[child];
  }
  neighbors[at] = neighbor;
  lengths[at] = its_length;
}

// Heapsort, which needs no room and has no bad case.
KERNEL sort_lists(Index first_row, Index last_row, const GLOBAL Index* offsets,
                  GLOBAL int* neighbors, GLOBAL double* lengths) {
  const Index row = first_row + ITEM;
  if (row >= last_row) return;
  neighbors += offsets[row] - offsets[first_row];
  lengths += offsets[row] - offsets[first_row];
  const Index size = offsets[row + 1] - offsets[row];
  for (Index at = size / 2 - 1; at >= 0; --at) {
    sift(neighbors, lengths, size, at, neighbors[at], lengths[at]);
  }
  for (Index last = size - 1; last > 0; --last) {
    const int neighbor = neighbors[last];
    const double its_length = lengths[last];
    neighbors[last] = neighbors[0];
    lengths[last] = lengths[0];
    sift(neighbors, lengths, last, 0, neighbor, its_length);
  }
}
)kernel"
