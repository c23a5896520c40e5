// What the tile screen makes of its distances, while they are still in the nearest cache.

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
COVEY_INLINE TwoLeast two_least(const RowDistances* rows) {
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

template <class Vector, class Value>
COVEY_INLINE void scatter(Vector values, const RowBatch& batch, Value* to) {
  if (batch.is_run) return store(to + batch.rows[0], values);
  for (Index i = 0; i < batch.count; ++i) to[batch.rows[i]] = values[i];
}

/// Makes `slots` the leaders of the rows for which they have the least upper bound so far.
COVEY_INLINE void promote(const RowBatch& batch, TwoLeast keys, Ints slots,
                          const RowMargins& margins, Floats upper_before, Leaders leaders) {
  const Floats upper = upper_bound(as<Floats>(keys.first), margins);
  const Ints leads = upper < upper_before;
  const unsigned leading = bits_of(leads) & first_bits(batch.count);
  if (leading == 0) return;
  const Floats runner_up = lower_bound(as<Floats>(keys.second), margins);
  if (batch.is_run) {
    const std::int32_t row = batch.rows[0];
    store(leaders.slots + row, leads ? slots : load<Ints>(leaders.slots + row));
    store(leaders.upper + row, min(upper, upper_before));
    store(leaders.runner_up + row, leads ? runner_up : load<Floats>(leaders.runner_up + row));
    return;
  }
  for (unsigned bits = leading; bits != 0; bits &= bits - 1) {
    const int i = __builtin_ctz(bits);
    leaders.slots[batch.rows[i]] = slots[i];
    leaders.upper[batch.rows[i]] = upper[i];
    leaders.runner_up[batch.rows[i]] = runner_up[i];
  }
}

inline void scan(QuantizedRows rows, RowList list, const Tiles& group, Leaders leaders,
                 float* lower) {
  TileDistances distances[most_pass_tiles] = {};
  for (Index first = 0; first < list.count; first += lanes) {
    const RowBatch batch = batch_at(list, first);
    float steps[lanes];
    float upper_before[lanes];
    gather(rows.steps, batch, steps);
    gather(leaders.upper, batch, upper_before);

    const auto none = as<Ints>(broadcast<Floats>(infinity));
    TwoLeast keys = {none, none};
    Ints tile_slots = {};
    for (Index slot = group.first_slot; slot < group.last_slot;) {
      const bool is_cold = list.is_cold && slot == group.first_slot;
      const Index tiles = measure(rows, batch, group, slot, is_cold, distances);
      for (Index tile = 0; tile < tiles; ++tile, slot += tile_size) {
        const TwoLeast least = two_least<lanes>(distances[tile]);
        tile_slots =
            least.first < keys.first ? broadcast<Ints>(static_cast<int>(slot)) : tile_slots;
        keys = merge(keys, least);
      }
    }

    const RowMargins margins = margins_for(group.margin, load<Floats>(steps));
    scatter(lower_bound(as<Floats>(keys.first), margins), batch, lower);
    const Ints slots = tile_slots + (keys.first & int{tile_size - 1});
    promote(batch, keys, slots, margins, load<Floats>(upper_before), leaders);
  }
}

inline Index slots_within(QuantizedRows rows, Index row, const Tiles& group, float upper,
                          std::int32_t* slots) {
  const auto limit = broadcast<Floats>(simd::most_measured(group.margin, upper, rows.steps[row]));
  Index count = 0;
  for (Index slot = group.first_slot; slot < group.last_slot; slot += tile_size) {
    RowDistances distances;
    measure_row(rows, row, group, slot, distances);
    for (Index v = 0; v < tile_vectors; ++v) {
      count = append(slots, count, counting_from(slot + v * lanes), at_most(distances[v], limit));
    }
  }
  return count;
}

inline void measure_slots(QuantizedRows rows, Index first, Index count, const Tiles& tiles,
                          float* measured) {
  const Index slots = detail::round_up(tiles.last_slot, tile_size);
  TileDistances distances[most_pass_tiles];
  for (Index done = 0; done < count; done += lanes) {
    const RowBatch batch = batch_at(first_rows(first + count), first + done);
    for (Index slot = 0; slot < slots;) {
      const Index tile_count = measure(rows, batch, tiles, slot, false, distances);
      for (Index tile = 0; tile < tile_count; ++tile, slot += tile_size) {
        for (Index i = 0; i < batch.count; ++i) {
          COVEY_UNROLL
          for (Index v = 0; v < tile_vectors; ++v) {
            store(measured + (done + i) * slots + slot + v * lanes, distances[tile][i][v]);
          }
        }
      }
    }
  }
}

inline void score_trials(QuantizedRows rows, RowList list, const Tiles& trials, SeededRows seeded,
                         TrialGains& gains) {
  Floats low[tile_vectors] = {};
  Floats high[tile_vectors] = {};
  for (Index first = 0; first < list.count; first += lanes) {
    const RowBatch batch = batch_at(list, first);
    float steps[lanes];
    float batch_nearest[lanes];
    gather(rows.steps, batch, steps);
    gather(seeded.nearest, batch, batch_nearest);
    TileDistances distances;
    measure(rows, batch, trials, 0, true, &distances);

    const SavingLimits limits =
        saving_limits(load<Floats>(batch_nearest), margins_for(trials.margin, load<Floats>(steps)));
    for (Index i = 0; i < batch.count; ++i) {
      const float weight = seeded.weights == nullptr ? 1.0F : seeded.weights[batch.rows[i]];
      unsigned bits = 0;
      COVEY_UNROLL
      for (Index v = 0; v < tile_vectors; ++v) {
        const Floats measured = distances[i][v];
        low[v] += max(limits.low[i] - measured, Floats{}) * weight;
        high[v] += max(limits.high[i] - measured, Floats{}) * weight;
        bits |= at_most(measured, broadcast<Floats>(limits.high[i])) << (v * lanes);
      }
      seeded.closer[first + i] = static_cast<std::uint16_t>(bits);
    }
  }
  __builtin_memcpy(gains.low, low, sizeof low);
  __builtin_memcpy(gains.high, high, sizeof high);
}
