// Searches of a wide tree. They go breadth first, so that the boxes to test next are known long
// before, and few branches depend on the data.

COVEY_INLINE Floats squared_gaps(const float* boxes, Index dims, std::size_t branch,
                                 const float* point) {
  const std::size_t place = branch % branch_count;
  const float* sides = boxes + 2 * dims * (branch - place) + place;
  Floats squares = {};
  COVEY_PRAGMA(GCC unroll 2)
  for (Index col = 0; col < dims; ++col, sides += 2 * branch_count) {
    const auto value = broadcast<Floats>(point[col]);
    const Floats gap =
        value - min(max(value, load<Floats>(sides)), load<Floats>(sides + branch_count));
    squares += gap * gap;
  }
  return squares;
}

inline Index leaves_near(const WideNodes& shared_tree, const float* point, float limit,
                         const float* reaches, LeafRoom room) {
  const WideNodes tree = shared_tree;  // a copy stays in registers across the stores
  Index queued = 1;
  Index found = 0;
  room.queue[0] = tree.root;
  for (Index next = 0; next < queued; ++next) {
    const std::size_t first = static_cast<std::size_t>(room.queue[next]) * branch_count;
    for (std::size_t branch = first; branch < first + branch_count; branch += lanes) {
      const Floats gaps = squared_gaps(tree.boxes, tree.points.dims, branch, point);
      auto limits = broadcast<Floats>(limit);
      if (reaches != nullptr) limits = min(limits, load<Floats>(reaches + branch));
      const unsigned near = at_most(gaps, limits);
      const auto children = load<Ints>(tree.children + branch);
      const unsigned is_leaf = bits_of(children < 0);
      if (is_leaf != all_lanes) queued = append(room.queue, queued, children, near & ~is_leaf);
      found = append(room.leaves, found, ~children, near & is_leaf);
    }
  }
  return found;
}

/// Two vectors at once, since whether a leaf needs the second cannot be predicted.
struct VectorPair {
  std::int32_t firsts[2];
  Floats squares[2];
};

COVEY_INLINE VectorPair measure_pair(const Columns& points, LeafRange leaf, std::int32_t done,
                                     const float* point) {
  VectorPair pair = {{leaf.first + done, leaf.first + min<std::int32_t>(done + lanes, leaf.count)},
                     {}};
  for (Index col = 0; col < points.dims; ++col) {
    COVEY_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Floats difference = column(points, col, pair.firsts[half]) - point[col];
      pair.squares[half] += difference * difference;
    }
  }
  COVEY_UNROLL
  for (int half = 0; half < 2; ++half) {
    pair.squares[half] = counting_from(pair.firsts[half]) < leaf.first + leaf.count
                             ? pair.squares[half]
                             : broadcast<Floats>(infinity);
  }
  return pair;
}

COVEY_INLINE void fetch_leaf(const Columns& points, LeafRange leaf, const float* nearest) {
  for (Index col = -1; col < points.dims; ++col) {
    const float* values = (col < 0 ? nearest : points.values + col * points.stride) + leaf.first;
    __builtin_prefetch(values);
    __builtin_prefetch(values + leaf.count / 2);
    __builtin_prefetch(values + leaf.count);
  }
}

inline Index leaves_won(const WideNodes& shared_tree, const float* point, const float* nearest,
                        std::int32_t* leaves, Index count) {
  const WideNodes tree = shared_tree;
  const float offset = rival_limit(tree.margin, 0, size_of(point, tree.points.dims));
  const float slope = rival_limit(tree.margin).slope;
  Index kept = 0;
  constexpr Index ahead = 4;
  for (Index i = -ahead; i < count; ++i) {
    if (i + ahead < count) fetch_leaf(tree.points, tree.leaves[leaves[i + ahead]], nearest);
    if (i < 0) continue;
    const LeafRange leaf = tree.leaves[leaves[i]];
    unsigned won = 0;
    for (std::int32_t done = 0; done < leaf.count; done += 2 * lanes) {
      const VectorPair pair = measure_pair(tree.points, leaf, done, point);
      COVEY_UNROLL
      for (int half = 0; half < 2; ++half) {
        const auto limits = load<Floats>(nearest + pair.firsts[half]) * slope + offset;
        won |= at_most(pair.squares[half], limits);
      }
    }
    leaves[kept] = leaves[i];
    kept += won != 0 ? 1 : 0;
  }
  return kept;
}

COVEY_INLINE Index nearest_branch(const WideNodes& tree, Index node, const float* point) {
  auto least = broadcast<Ints>(std::numeric_limits<std::int32_t>::max());
  for (Index place = 0; place < branch_count; place += lanes) {
    const Floats gaps =
        squared_gaps(tree.boxes, tree.points.dims, node * branch_count + place, point);
    least = min(least, to_keys(gaps, place));
  }
  return node * branch_count + (reduce<Reduction::least>(least) & (branch_count - 1));
}

inline float least_in_leaf(const WideNodes& tree, Index branch, const float* point) {
  const LeafRange leaf = tree.leaves[branch];
  auto least = broadcast<Floats>(infinity);
  for (std::int32_t done = 0; done < leaf.count; done += lanes) {
    const Floats measured = measure_lanes(tree.points, leaf.first + done, point);
    least = counting_from(done) < leaf.count ? min(least, measured) : least;
  }
  return reduce<Reduction::least>(least);
}

/// Follows the nearest boxes to a leaf. That is one long chain of dependent steps, so some points
/// take turns.
COVEY_INLINE void descend(const WideNodes& tree, const float* points, Index count,
                          Index* branches) {
  const Index dims = tree.points.dims;
  for (Index i = 0; i < count; ++i)
    branches[i] = nearest_branch(tree, tree.root, points + i * dims);
  for (bool descending = true; descending;) {
    descending = false;
    for (Index i = 0; i < count; ++i) {
      const Index child = tree.children[branches[i]];
      if (child < 0) continue;
      branches[i] = nearest_branch(tree, child, points + i * dims);
      descending = true;
    }
  }
}

inline void guess_nearest(const WideNodes& tree, const float* points, Index count, float* known) {
  constexpr Index abreast = 8;
  const Index dims = tree.points.dims;
  Index recent[3] = {-1, -1, -1};
  unsigned oldest = 0;
  for (Index first = 0; first < count; first += abreast) {
    const Index size = min(abreast, count - first);
    Index branches[abreast];
    descend(tree, points + first * dims, size, branches);
    for (Index i = 0; i < size; ++i) {
      const float* point = points + (first + i) * dims;
      float least = least_in_leaf(tree, branches[i], point);
      // A tighter bound repays itself many times, and the points before are neighbours.
      for (const Index leaf : recent) {
        if (least > 0 && leaf >= 0 && leaf != branches[i]) {
          least = min(least, least_in_leaf(tree, leaf, point));
        }
      }
      known[first + i] = least;
      if (branches[i] != recent[0] && branches[i] != recent[1] && branches[i] != recent[2]) {
        recent[oldest++ % 3] = branches[i];
      }
    }
  }
}

/// Queries whose searches take turns. One alone would mostly wait for its own last result.
inline constexpr Index query_batch = 32;

COVEY_INLINE void push(Visits& visits, Ints targets, Ints queries, unsigned chosen) {
  append(visits.queries, visits.count, queries, chosen);
  visits.count = append(visits.targets, visits.count, targets, chosen);
}

/// Tests the children of the pairs on top of the stack. Pushes those that are near and are nodes,
/// and lists those that are leaves.
COVEY_INLINE void expand(const WideNodes& tree, const Queries& queries, const float* limits,
                         Visits& stack, Visits& leaves) {
  const Index dims = tree.points.dims;
  const Index count = min(stack.count, visits_per_round);
  stack.count -= count;
  std::int32_t nodes[visits_per_round];
  std::int32_t owners[visits_per_round];
  __builtin_memcpy(nodes, stack.targets + stack.count, sizeof nodes);
  __builtin_memcpy(owners, stack.queries + stack.count, sizeof owners);
  // One list takes both kinds at first: a store costs as much for one entry as for a whole vector.
  for (Index i = 0; i < count; ++i) {
    const std::int32_t query = owners[i];
    const std::size_t first = static_cast<std::size_t>(nodes[i]) * branch_count;
    const unsigned allowed = queries.confined[query] ? queries.open_branches[nodes[i]] : ~0U;
    COVEY_UNROLL
    for (unsigned place = 0; place < branch_count; place += lanes) {
      const std::size_t branch = first + place;
      const Floats gaps = squared_gaps(tree.boxes, dims, branch, queries.points + query * dims);
      const unsigned near = at_most(gaps, broadcast<Floats>(limits[query])) & allowed >> place;
      store(leaves.queries + leaves.count, broadcast<Ints>(query));
      leaves.count = append(leaves.targets, leaves.count, load<Ints>(tree.children + branch), near);
    }
  }
  const Index listed = leaves.count;
  leaves.count = 0;
  for (Index first = 0; first < listed; first += lanes) {
    const auto children = load<Ints>(leaves.targets + first);
    const auto seekers = load<Ints>(leaves.queries + first);
    const unsigned is_node = bits_of(children >= 0);
    push(stack, children, seekers, is_node & first_bits(listed - first));
    push(leaves, ~children, seekers, ~is_node & first_bits(listed - first));
  }
}

/// Compares each listed leaf's points, save the query's own, with the nearest two so far.
COVEY_INLINE Index measure_leaves(const WideNodes& tree, const Queries& queries, Visits leaves,
                                  NearestTwo* found) {
  Index measured = 0;
  for (Index i = 0; i < leaves.count; ++i) {
    const std::int32_t query = leaves.queries[i];
    const LeafRange leaf = tree.leaves[leaves.targets[i]];
    const float* point = queries.points + query * tree.points.dims;
    measured += leaf.count;
    NearestTwo two = found[query];
    for (std::int32_t done = 0; done < leaf.count; done += 2 * lanes) {
      const VectorPair pair = measure_pair(tree.points, leaf, done, point);
      COVEY_UNROLL
      for (int half = 0; half < 2; ++half) {
        const auto ids = load<Ints>(tree.points.ids + pair.firsts[half]);
        offer(two, ids != queries.labels[query] ? pair.squares[half] : broadcast<Floats>(infinity),
              ids);
      }
    }
    found[query] = two;
  }
  return measured;
}

/// The label for a query, given its nearest rivals and the distance `own` to its present centroid.
COVEY_INLINE Label judge(const NearestTwo& found, float own, Margin margin, float size) {
  const float least = reduce<Reduction::least>(as<Floats>(found.first));
  const float limit = rival_limit(margin, least, size);
  const unsigned near = at_most(as<Floats>(found.first), broadcast<Floats>(limit));
  const bool is_clear = own > limit && (near & (near - 1)) == 0 &&
                        at_most(as<Floats>(found.second), broadcast<Floats>(limit)) == 0;
  return is_clear ? found.ids[__builtin_ctz(near)] : noise;
}

COVEY_INLINE Queries batch_of(Queries queries, Index first, Index dims) {
  queries.points += first * dims;
  queries.known += first;
  queries.labels += first;
  queries.confined += first;
  queries.count = min(query_batch, queries.count - first);
  return queries;
}

inline Index nearest_points(const WideNodes& shared_tree, const Queries& all, Visits stack,
                            Verdict* verdicts, Index& distance_count) {
  const WideNodes tree = shared_tree;
  const Index dims = tree.points.dims;
  Index listed = 0;
  for (Index first = 0; first < all.count; first += query_batch) {
    const Queries queries = batch_of(all, first, dims);
    float sizes[query_batch];
    float limits[query_batch];
    NearestTwo found[query_batch];
    for (std::int32_t query = 0; query < queries.count; ++query) {
      sizes[query] = size_of(queries.points + query * dims, dims);
      limits[query] = rival_limit(tree.margin, queries.known[query], sizes[query]);
      found[query] = nothing_found();
      stack.targets[query] = tree.root;
      stack.queries[query] = query;
    }
    stack.count = queries.count;
    for (Index round = 0; stack.count > 0; ++round) {
      std::int32_t branches[(visits_per_round + 1) * branch_count];
      std::int32_t owners[(visits_per_round + 1) * branch_count];
      Visits leaves = {branches, owners, 0};
      expand(tree, queries, limits, stack, leaves);
      distance_count += measure_leaves(tree, queries, leaves, found);
      // A search this long has poor bounds, and what it has found so far gives better ones.
      for (Index query = 0; round >= 12 && query < queries.count; ++query) {
        const float least = reduce<Reduction::least>(as<Floats>(found[query].first));
        limits[query] = min(limits[query], rival_limit(tree.margin, least, sizes[query]));
      }
    }
    for (Index query = 0; query < queries.count; ++query) {
      if (at_most(as<Floats>(found[query].first), broadcast<Floats>(limits[query])) == 0) continue;
      const float own = queries.labels[query] == noise ? infinity : queries.known[query];
      verdicts[listed++] = {static_cast<std::int32_t>(first + query),
                            judge(found[query], own, tree.margin, sizes[query])};
    }
  }
  return listed;
}
