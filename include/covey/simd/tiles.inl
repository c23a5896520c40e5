// Matrix-multiply distances in int16, |x|^2 - 2 x.c + |c|^2, fused with the search for the least.

inline constexpr Index tile_vectors = tile_size / lanes;

/// Rows in one pass over a tile: enough independent sums to hide the multiplier's latency.
inline constexpr Index pass_rows = 8 / tile_vectors;

/// A vector's worth of listed rows. The last row of a list is repeated to fill it.
struct RowBatch {
  const std::int16_t* values[lanes];
  std::int32_t rows[lanes];
  float steps[lanes];
  float squared_norms[lanes];
  Index count;
};

COVEY_INLINE void gather(const QuantizedRows& rows, RowList list, Index first, RowBatch& batch) {
  batch.count = min(lanes, list.count - first);
  COVEY_UNROLL
  for (Index i = 0; i < lanes; ++i) {
    const std::int32_t row = list.rows[first + min(i, batch.count - 1)];
    batch.values[i] = rows.values + 2 * rows.pairs * row;
    batch.rows[i] = row;
    batch.steps[i] = rows.steps[row];
    batch.squared_norms[i] = rows.squared_norms[row];
  }
}

COVEY_INLINE Floats to_distances(Ints products, const Tiles& tiles, Index slot, float step,
                                 float squared_norm) {
  const Floats scaled = to_floats(products) * load<Floats>(tiles.factors + slot);
  return scaled * step + load<Floats>(tiles.squared_norms + slot) + squared_norm;
}

/// The squared distances from each row of a batch to each slot of `Count` tiles.
template <Index Count>
using BatchDistances = Floats[Count][lanes][tile_vectors];

template <Index Count>
COVEY_INLINE void measure(const RowBatch& batch, Index pairs, const Tiles& tiles, Index slot,
                          BatchDistances<Count>& distances) {
  constexpr Index vectors = Count * tile_vectors;
  for (Index first = 0; first < batch.count; first += pass_rows) {
    Ints products[pass_rows][vectors];
    COVEY_UNROLL
    for (Index i = 0; i < pass_rows * vectors; ++i) products[i / vectors][i % vectors] = Ints{};
    const std::int16_t* tile = tiles.values + 2 * pairs * slot;
    for (Index col = 0; col < 2 * pairs; col += 2, tile += 2 * tile_size) {
      Ints centroids[vectors];
      COVEY_UNROLL
      for (Index v = 0; v < vectors; ++v) {
        centroids[v] = load<Ints>(
            tile + 2 * (v / tile_vectors * pairs * tile_size + v % tile_vectors * lanes));
      }
      COVEY_UNROLL
      for (Index r = 0; r < pass_rows; ++r) {
        const auto pair = broadcast<Ints>(load<std::int32_t>(batch.values[first + r] + col));
        COVEY_UNROLL
        for (Index v = 0; v < vectors; ++v) {
          products[r][v] = add_pair_products(products[r][v], centroids[v], pair);
        }
      }
    }
    COVEY_UNROLL
    for (Index i = 0; i < pass_rows * vectors; ++i) {
      const Index r = first + i / vectors;
      const Index v = i % vectors;
      distances[v / tile_vectors][r][v % tile_vectors] =
          to_distances(products[i / vectors][v], tiles, slot + v * lanes, batch.steps[r],
                       batch.squared_norms[r]);
    }
  }
}

/// The two least of some keys. A key is a distance with its place in the tile as the last four
/// bits. As integers keys order as the distances do, save among negative ones, which all mean 0.
struct TwoLeast {
  Ints first;
  Ints second;
};

COVEY_INLINE TwoLeast merge(TwoLeast a, TwoLeast b) {
  return {min(a.first, b.first), min(max(a.first, b.first), min(a.second, b.second))};
}

COVEY_INLINE Ints to_keys(Floats distances, Index first_place) {
  return (as<Ints>(distances) & -int{tile_size}) | counting_from(first_place);
}

/// Reduces `Count` rows and transposes them on the way: with `Count == lanes`, lane `i` of the
/// result belongs to row `i`. That takes a quarter of the work of reducing each row alone.
template <int Count>
COVEY_INLINE TwoLeast two_least(const Floats (*rows)[tile_vectors]) {
  if constexpr (Count == 1) {
    TwoLeast least = {to_keys(rows[0][0], 0), as<Ints>(broadcast<Floats>(infinity))};
    COVEY_UNROLL
    for (Index v = 1; v < tile_vectors; ++v) {
      const Ints keys = to_keys(rows[0][v], v * lanes);
      least = {min(least.first, keys), min(least.second, max(least.first, keys))};
    }
    return least;
  } else {
    constexpr int run = Count / 2;
    const TwoLeast a = two_least<run>(rows);
    const TwoLeast b = two_least<run>(rows + run);
    const Ints even = interleave<run, false>(a.first, b.first);
    const Ints odd = interleave<run, true>(a.first, b.first);
    if constexpr (run == 1 && tile_vectors == 1) return {min(even, odd), max(even, odd)};
    return merge({even, interleave<run, false>(a.second, b.second)},
                 {odd, interleave<run, true>(a.second, b.second)});
  }
}

/// For each row of a batch, the two least keys so far and the tile of the first.
struct BatchLeaders {
  TwoLeast keys;
  Ints tile_slots;
};

template <Index Count>
COVEY_INLINE void scan_tiles(const RowBatch& batch, Index pairs, const Tiles& group, Index slot,
                             BatchLeaders& leaders) {
  BatchDistances<Count> distances;
  measure<Count>(batch, pairs, group, slot, distances);
  for (Index tile = 0; tile < Count; ++tile, slot += tile_size) {
    for (Index row = detail::round_up(batch.count, pass_rows); row < lanes; ++row) {
      for (Floats& unmeasured : distances[tile][row]) unmeasured = Floats{};
    }
    const TwoLeast least = two_least<lanes>(distances[tile]);
    leaders.tile_slots = least.first < leaders.keys.first
                             ? broadcast<Ints>(static_cast<std::int32_t>(slot))
                             : leaders.tile_slots;
    leaders.keys = merge(leaders.keys, least);
  }
}

inline void scan(QuantizedRows rows, RowList list, const Tiles& group, Leaders leaders,
                 float* lower) {
  for (Index first = 0; first < list.count; first += lanes) {
    RowBatch batch;
    gather(rows, list, first, batch);
    float upper_before[lanes];
    COVEY_UNROLL
    for (Index i = 0; i < lanes; ++i) upper_before[i] = leaders.upper[batch.rows[i]];

    const auto none = as<Ints>(broadcast<Floats>(infinity));
    BatchLeaders found = {{none, none}, Ints{}};
    Index slot = group.first_slot;
    if constexpr (accumulators >= 16) {
      for (; slot + tile_size < group.last_slot; slot += 2 * tile_size) {
        scan_tiles<2>(batch, rows.pairs, group, slot, found);
      }
    }
    for (; slot < group.last_slot; slot += tile_size) {
      scan_tiles<1>(batch, rows.pairs, group, slot, found);
    }

    const RowMargins margins = margins_for(group.margin, load<Floats>(batch.steps));
    const Floats least = lower_bound(as<Floats>(found.keys.first), margins);
    COVEY_UNROLL
    for (Index i = 0; i < lanes; ++i) lower[batch.rows[i]] = least[i];

    const Floats upper = upper_bound(as<Floats>(found.keys.first), margins);
    unsigned leading = ~at_most(load<Floats>(upper_before), upper) & first_bits(batch.count);
    if (leading == 0) continue;
    const Floats runner_up = lower_bound(as<Floats>(found.keys.second), margins);
    const Ints slots = found.tile_slots + (found.keys.first & int{tile_size - 1});
    for (; leading != 0; leading &= leading - 1) {
      const int i = __builtin_ctz(leading);
      leaders.slots[batch.rows[i]] = slots[i];
      leaders.upper[batch.rows[i]] = upper[i];
      leaders.runner_up[batch.rows[i]] = runner_up[i];
    }
  }
}

inline Index slots_within(QuantizedRows rows, Index row, const Tiles& group, float upper,
                          std::int32_t* slots) {
  const std::int16_t* values = rows.values + 2 * rows.pairs * row;
  const Floats limit = most_measured(broadcast<Floats>(upper),
                                     margins_for(group.margin, broadcast<Floats>(rows.steps[row])));
  Index count = 0;
  for (Index slot = group.first_slot; slot < group.last_slot; slot += lanes) {
    const std::int16_t* tile =
        group.values + 2 * (slot / tile_size * tile_size * rows.pairs + slot % tile_size);
    // One row has no neighbours to hide the multiplier's latency, so its columns take turns.
    constexpr Index turns = 4;
    Ints products[turns] = {};
    Index pair = 0;
    for (; pair + turns <= rows.pairs; pair += turns) {
      COVEY_UNROLL
      for (Index turn = 0; turn < turns; ++turn) {
        products[turn] =
            add_pair_products(products[turn], load<Ints>(tile + 2 * tile_size * (pair + turn)),
                              broadcast<Ints>(load<std::int32_t>(values + 2 * (pair + turn))));
      }
    }
    Ints total = (products[0] + products[1]) + (products[2] + products[3]);
    for (; pair < rows.pairs; ++pair) {
      total = add_pair_products(total, load<Ints>(tile + 2 * tile_size * pair),
                                broadcast<Ints>(load<std::int32_t>(values + 2 * pair)));
    }
    const Floats measured =
        to_distances(total, group, slot, rows.steps[row], rows.squared_norms[row]);
    count = append(slots, count, counting_from(slot), at_most(measured, limit));
  }
  return count;
}

inline void lower_bounds(QuantizedRows rows, Index first, Index count, const Tiles& tiles,
                         float* lower) {
  const Index slots = detail::round_up(tiles.last_slot - tiles.first_slot, tile_size);
  for (Index done = 0; done < count; done += lanes) {
    std::int32_t list[lanes];
    store(list, counting_from(first + done));
    RowBatch batch;
    gather(rows, {list, count - done}, 0, batch);
    for (Index slot = 0; slot < slots; slot += tile_size) {
      BatchDistances<1> distances;
      measure<1>(batch, rows.pairs, tiles, tiles.first_slot + slot, distances);
      for (Index i = 0; i < batch.count; ++i) {
        const RowMargins margins = margins_for(tiles.margin, broadcast<Floats>(batch.steps[i]));
        for (Index v = 0; v < tile_vectors; ++v) {
          store(lower + (done + i) * slots + slot + v * lanes,
                lower_bound(distances[0][i][v], margins));
        }
      }
    }
  }
}

inline void score_trials(QuantizedRows rows, RowList list, const Tiles& trials,
                         const float* nearest, const float* weights, TrialGains& gains,
                         std::uint16_t* closer) {
  Floats low[tile_vectors] = {};
  Floats high[tile_vectors] = {};
  for (Index first = 0; first < list.count; first += lanes) {
    RowBatch batch;
    gather(rows, list, first, batch);
    float batch_nearest[lanes];
    COVEY_UNROLL
    for (Index i = 0; i < lanes; ++i) batch_nearest[i] = nearest[batch.rows[i]];
    BatchDistances<1> distances;
    measure<1>(batch, rows.pairs, trials, 0, distances);

    const SavingLimits limits = saving_limits(
        load<Floats>(batch_nearest), margins_for(trials.margin, load<Floats>(batch.steps)));
    for (Index i = 0; i < batch.count; ++i) {
      const float weight = weights == nullptr ? 1.0F : weights[batch.rows[i]];
      unsigned bits = 0;
      COVEY_UNROLL
      for (Index v = 0; v < tile_vectors; ++v) {
        const Floats measured = distances[0][i][v];
        low[v] += max(limits.low[i] - measured, Floats{}) * weight;
        high[v] += max(limits.high[i] - measured, Floats{}) * weight;
        bits |= at_most(measured, broadcast<Floats>(limits.high[i])) << (v * lanes);
      }
      closer[first + i] = static_cast<std::uint16_t>(bits);
    }
  }
  __builtin_memcpy(gains.low, low, sizeof low);
  __builtin_memcpy(gains.high, high, sizeof high);
}
