// Weighted squared distances plus prices, from the tile screen.

inline void price(QuantizedRows rows, const PricedBatch& priced, const Tiles& tiles,
                  const float* prices, int rank) {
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
    for (Index i = 0; i < batch.count; ++i) {
      float values[tile_size];
      __builtin_memcpy(values, least[i], sizeof values);
      priced.cutoffs[first + i] = rank_by_counting(values, tile_size, rank);
    }
  }
}

inline constexpr PriceKernels price_kernels = {price, list_at_most, &kernels};
