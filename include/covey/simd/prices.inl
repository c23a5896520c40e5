// Weighted squared distances plus prices, from the tile screen.

/// The least of 16 values that `count` of them do not exceed.
COVEY_INLINE float ranked(const RowDistances& values, int count) {
  auto found = broadcast<Floats>(infinity);
  for (const Floats vector : values) {
    Ints not_above = {};
    for (Index i = 0; i < tile_size; ++i) not_above -= values[i / lanes][i % lanes] <= vector;
    found = min(found, not_above >= count ? vector : found);
  }
  return reduce<Reduction::least>(found);
}

inline void price(QuantizedRows rows, const PricedBatch& priced, const Tiles& tiles,
                  const float* prices, int count) {
  TileDistances distances[most_pass_tiles];
  for (Index first = 0; first < priced.list.count; first += lanes) {
    const RowBatch batch = batch_at(priced.list, first);
    TileDistances least;  // of each place in a tile
    for (RowDistances& row : least) {
      for (Floats& vector : row) vector = broadcast<Floats>(infinity);
    }
    for (Index slot = 0; slot < tiles.last_slot;) {
      const Index measured = measure(rows, batch, tiles, slot, slot == 0, distances);
      for (Index tile = 0; tile < measured; ++tile, slot += tile_size) {
        for (Index v = 0; v < tile_vectors; ++v) {
          const auto slot_prices = load<Floats>(prices + slot + v * lanes);
          const float* weights = priced.weights + first;
          const Index stride = priced.stride;
          float* to = priced.costs + first * stride + slot + v * lanes;
          for (Index i = 0; i < batch.count; ++i, to += stride) {
            const Floats costs = distances[tile][i][v] * weights[i] + slot_prices;
            least[i][v] = min(least[i][v], costs);
            store(to, costs);
          }
        }
      }
    }
    for (Index i = 0; i < batch.count; ++i) priced.cutoffs[first + i] = ranked(least[i], count);
  }
}

inline Index list_cheap(const float* costs, Index count, float cutoff, std::int32_t* slots) {
  Index listed = 0;
  for (Index slot = 0; slot < count; slot += lanes) {
    const unsigned cheap = at_most(load<Floats>(costs + slot), broadcast<Floats>(cutoff));
    listed = append(slots, listed, counting_from(slot), cheap);
  }
  return listed;
}

inline constexpr PriceKernels price_kernels = {price, list_cheap, &kernels};
