R"kernel(
// A walk down a kd-tree by each thread, without a stack, and the labels that it gives.

// Nodes are in depth-first order, so a left child follows its parent.
typedef struct ALIGNED {
  int after;  // the first node that is not under this one
  int first;  // its points, in the tree's order
  int last;
  int is_leaf;
} Node;

typedef struct {
  const GLOBAL Node* nodes;
  const GLOBAL Quad* boxes;   // each node's low corner, and then its high one
  const GLOBAL Quad* images;  // of the points
  const GLOBAL Quad* query;
  int quads;
} Walk;

FUNCTION float squared_gap(const GLOBAL Quad* point, const GLOBAL Quad* low,
                           const GLOBAL Quad* high, int quads) {
  float sum = 0;
  for (int part = 0; part < quads; ++part) {
    const Quad x = point[part], lows = low[part], highs = high[part];
    UNROLL
    for (int i = 0; i < 4; ++i) {
      const float value = bits_float(x.at[i]);
      const float gap = value - fmin(fmax(value, bits_float(lows.at[i])), bits_float(highs.at[i]));
      sum = fma(gap, gap, sum);
    }
  }
  return sum;
}

FUNCTION float to_node(Walk walk, int node) {
  const GLOBAL Quad* low = walk.boxes + (Index)node * 2 * walk.quads;
  return squared_gap(walk.query, low, low + walk.quads, walk.quads);
}

FUNCTION float to_point(Walk walk, int position) {
  const GLOBAL Quad* image = walk.images + (Index)position * walk.quads;
  return squared_gap(walk.query, image, image, walk.quads);
}

// The first leaf from `node` on whose box is measured within `limit`, or -1.
FUNCTION int next_leaf(Walk walk, int node, float limit) {
  while (node < walk.nodes[0].after) {
    if (to_node(walk, node) > limit) {
      node = walk.nodes[node].after;
    } else if (walk.nodes[node].is_leaf) {
      return node;
    } else {
      ++node;
    }
  }
  return -1;
}

FUNCTION int near_leaf(Walk walk) {
  int node = 0;
  while (!walk.nodes[node].is_leaf) {
    const int right = walk.nodes[node + 1].after;
    node = to_node(walk, node + 1) <= to_node(walk, right) ? node + 1 : right;
  }
  return node;
}

// Labels the rows by a tree over the centroids, whose labels are `ids`. The row's own centroid and
// a near leaf come first, to make the limit small.
KERNEL search_tree(const GLOBAL Real* points, Index start, Index rows, Index dims,
                   const GLOBAL Quad* row_images, const GLOBAL Size* sizes,
                   const GLOBAL Real* centroids, const GLOBAL Node* nodes, const GLOBAL Quad* boxes,
                   const GLOBAL Quad* images, const GLOBAL int* ids, double scale, Margin margin,
                   GLOBAL int* labels, GLOBAL Move* moves, GLOBAL Index* counters) {
  const Index row = ITEM;
  if (row >= rows) return;
  const Walk walk = {nodes, boxes, images, row_images + row * float_quads(dims), float_quads(dims)};
  const float norm = sqrt(sizes[row].squared_norm);
  const int near = near_leaf(walk);
  Contest contest = {points + start + row * dims, centroids, dims, -1, -1};
  enter(&contest, labels[row] >= 0 ? labels[row] : ids[nodes[near].first]);
  float limit = most_measured(margin, length_above(measure_leader(&contest), scale), norm);

  Index count = 0;
  for (int leaf = near, next = 0; leaf >= 0;) {
    for (int position = nodes[leaf].first; position < nodes[leaf].last; ++position) {
      if (to_point(walk, position) > limit) continue;
      enter(&contest, ids[position]);
      limit = most_measured(margin, length_above(contest.squared, scale), norm);
    }
    count += nodes[leaf].last - nodes[leaf].first;
    do {
      leaf = next_leaf(walk, next, limit);
      next = leaf + 1;
    } while (leaf == near);
  }
  fetch_add(counters + MEASURED, count);
  relabel(row, contest.label, labels, moves, counters);
}
)kernel"
