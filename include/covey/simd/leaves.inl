// The points of one leaf against a box, or against those of another leaf.

namespace leaves {

COVEY_INLINE LeafMask first_members(Index count) { return ~LeafMask{0} >> (leaf_capacity - count); }

COVEY_INLINE LeafMask members_at_most(Floats values, Floats limits, Index first) {
  return LeafMask{at_most(values, limits)} << first;
}

inline LeafMask near_box(const Columns& queries, LeafMask chosen, const float* limits, Box box) {
  LeafMask near = 0;
  for (LeafMask left = chosen; left != 0;) {
    const Index first = __builtin_ctzll(left) & -lanes;
    left &= ~(LeafMask{all_lanes} << first);
    Floats squares = {};
    for (Index col = 0; col < queries.dims; ++col) {
      const Floats values = column(queries, col, first);
      const Floats gap = values - min(max(values, broadcast<Floats>(box.low[col])),
                                      broadcast<Floats>(box.high[col]));
      squares += gap * gap;
    }
    near |= members_at_most(squares, load<Floats>(limits + first), first);
  }
  return near & chosen;
}

/// Records one query's distances to the `present` targets. Returns its bit if any may be in range.
template <Index Vectors>
COVEY_INLINE LeafMask record(const Floats (&measured)[Vectors], LeafMask present, int query,
                             const LeafLimits& limits, LeafHits& hits) {
  LeafMask maybe = 0;
  LeafMask surely = 0;
  COVEY_UNROLL
  for (Index v = 0; v < Vectors; ++v) {
    store(hits.measured[query] + v * lanes, measured[v]);
    maybe |= members_at_most(measured[v], broadcast<Floats>(limits.maybe[query]), v * lanes);
    surely |= members_at_most(measured[v], broadcast<Floats>(limits.surely[query]), v * lanes);
  }
  hits.maybe[query] = maybe & present;
  hits.surely[query] = surely & present;
  return LeafMask{(maybe & present) != 0} << query;
}

/// `Count` is the number of targets over `tile_size`, rounded up.
template <Index Count>
COVEY_INLINE LeafMask screen_columns_of(Columns queries, LeafMask chosen, const LeafLimits& limits,
                                        Columns targets, LeafHits& hits) {
  const LeafMask present = first_members(targets.count);
  LeafMask found = 0;
  for (; chosen != 0; chosen &= chosen - 1) {
    const int query = __builtin_ctzll(chosen);
    Floats squares[Count * tile_vectors];
    COVEY_UNROLL
    for (Floats& square : squares) square = Floats{};
    for (Index col = 0; col < targets.dims; ++col) {
      const float value = queries.values[col * queries.stride + query];
      COVEY_UNROLL
      for (Index v = 0; v < Count * tile_vectors; ++v) {
        const Floats difference = column(targets, col, v * lanes) - value;
        squares[v] += difference * difference;
      }
    }
    found |= record(squares, present, query, limits, hits);
  }
  return found;
}

template <Index Count>
COVEY_INLINE LeafMask screen_tiles_of(const QuantizedRows& queries, RowList list,
                                      const LeafLimits& limits, const Tiles& targets,
                                      LeafHits& hits) {
  const LeafMask present = first_members(targets.last_slot - targets.first_slot);
  LeafMask found = 0;
  for (Index first = 0; first < list.count; first += lanes) {
    const RowBatch batch = batch_at(list, first);
    TileDistances distances[Count];
    for (Index tile = 0; tile < Count;) {
      tile += measure(queries, batch, targets, targets.first_slot + tile * tile_size, false,
                      distances + tile);
    }
    for (Index i = 0; i < batch.count; ++i) {
      auto least = broadcast<Floats>(infinity);
      Floats squares[Count * tile_vectors];
      COVEY_UNROLL
      for (Index v = 0; v < Count * tile_vectors; ++v) {
        squares[v] = distances[v / tile_vectors][i][v % tile_vectors];
        least = min(least, squares[v]);
      }
      // In many dimensions nearly every query misses.
      if (at_most(least, broadcast<Floats>(limits.maybe[batch.rows[i]])) == 0) continue;
      found |= record(squares, present, batch.rows[i], limits, hits);
    }
  }
  return found;
}

inline LeafMask screen_columns(const Columns& queries, LeafMask chosen, const LeafLimits& limits,
                               const Columns& targets, LeafHits& hits) {
  if (targets.count <= 16) return screen_columns_of<1>(queries, chosen, limits, targets, hits);
  if (targets.count <= 32) return screen_columns_of<2>(queries, chosen, limits, targets, hits);
  if (targets.count <= 48) return screen_columns_of<3>(queries, chosen, limits, targets, hits);
  return screen_columns_of<4>(queries, chosen, limits, targets, hits);
}

inline LeafMask screen_tiles(const QuantizedRows& queries, LeafMask chosen,
                             const LeafLimits& limits, const Tiles& targets, LeafHits& hits) {
  std::int32_t rows[leaf_capacity + lanes];
  RowList list = {rows, 0};
  for (Index first = 0; first < leaf_capacity; first += lanes) {
    list.count = append(rows, list.count, counting_from(first), (chosen >> first) & all_lanes);
  }
  const Index count = targets.last_slot - targets.first_slot;
  if (count <= 16) return screen_tiles_of<1>(queries, list, limits, targets, hits);
  if (count <= 32) return screen_tiles_of<2>(queries, list, limits, targets, hits);
  if (count <= 48) return screen_tiles_of<3>(queries, list, limits, targets, hits);
  return screen_tiles_of<4>(queries, list, limits, targets, hits);
}

inline LeafMask equal_to(const std::int32_t* values, Index count, std::int32_t value) {
  LeafMask equal = 0;
  for (Index first = 0; first < count; first += lanes) {
    equal |= LeafMask{bits_of(load_first(values + first, min(lanes, count - first)) == value)}
             << first;
  }
  return equal & first_members(count);
}

/// Selection sort, with a target in each lane.
inline void cut_targets(const LeafHits& hits, Index count, Index rank, float* cuts) {
  for (Index first = 0; first < count; first += lanes) {
    Floats left[leaf_capacity];
    for (Index i = 0; i < count; ++i) left[i] = load<Floats>(hits.measured[i] + first);
    Floats least = {};
    for (Index taken = 0; taken < rank; ++taken) {
      least = left[taken];
      for (Index i = taken + 1; i < count; ++i) {
        const Floats value = left[i];
        left[i] = max(least, value);
        least = min(least, value);
      }
    }
    store(cuts + first, least);
  }
}

inline constexpr LeafKernels kernels = {near_box, screen_columns, screen_tiles,
                                        equal_to, cut_at_rank,    cut_targets};

}  // namespace leaves
