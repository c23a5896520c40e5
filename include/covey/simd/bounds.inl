// Triangle-inequality bounds, a vector of rows at a time.

inline Index loosen(Index count, const float* slot_drifts, const float* group_drifts,
                    Leaders leaders, LowerBounds lower) {
  constexpr float rounding = 0x1p-22F;  // outweighs the two roundings of each update
  float* upper = leaders.upper;
  COVEY_PRAGMA(GCC unroll 4)
  for (Index row = 0; row < count; ++row) upper[row] += slot_drifts[leaders.slots[row]];
  for (Index row = 0; row < count; row += lanes) {
    store(upper + row, load<Floats>(upper + row) * (1 + rounding));
  }
  Index open = 0;
  for (Index group = 0; group < lower.groups; ++group) {
    float* bounds = lower.values + group * lower.stride;
    const float drift = group_drifts[group];
    for (Index row = 0; row < count; row += lanes) {
      const Floats loosened = (load<Floats>(bounds + row) - drift) * (1 - rounding);
      store(bounds + row, loosened);
      open += __builtin_popcount(at_most(loosened, load<Floats>(upper + row)) &
                                 first_bits(count - row));
    }
  }
  return open;
}

inline Index open_rows(Index count, const float* upper, LowerBounds lower, std::int32_t* rows) {
  Index listed = 0;
  for (Index row = 0; row < count; row += lanes) {
    auto least = load<Floats>(lower.values + row);
    for (Index group = 1; group < lower.groups; ++group) {
      least = min(least, load<Floats>(lower.values + group * lower.stride + row));
    }
    const unsigned open = at_most(least, load<Floats>(upper + row));
    listed = append(rows, listed, counting_from(row), open & first_bits(count - row));
  }
  return listed;
}

inline Index rows_open_to(Index count, const Tiles& group, Leaders leaders, const float* lower,
                          std::int32_t* rows) {
  const auto first = static_cast<std::int32_t>(group.first_slot);
  const auto last = static_cast<std::int32_t>(group.last_slot);
  Index listed = 0;
  for (Index row = 0; row < count; row += lanes) {
    const auto slots = load<Ints>(leaders.slots + row);
    const unsigned led = bits_of(slots >= first) & bits_of(slots < last);
    const unsigned open = at_most(load<Floats>(lower + row), load<Floats>(leaders.upper + row));
    listed = append(rows, listed, counting_from(row), open & ~led & first_bits(count - row));
  }
  return listed;
}
