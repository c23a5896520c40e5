// Matrix-multiply distances in int16, |x|^2 - 2 x.c + |c|^2, from listed rows to a tile.

inline constexpr Index tile_vectors = tile_size / lanes;

/// Rows in one pass over a tile: enough independent sums to hide the multiplier's latency.
inline constexpr Index pass_rows = 8 / tile_vectors;

/// Tiles in one pass, where there are registers for their sums. Each row is then loaded once for
/// both.
inline constexpr Index most_pass_tiles = accumulators / 8;

/// A tile holds the first pair of columns of all its slots, then the next pair, and so on.
inline void pack_slot(const std::int16_t* row, Index pairs, Index slot, std::int16_t* tiles) {
  const Index place = slot % tile_size;
  std::int16_t* to = tiles + 2 * (pairs * (slot - place) + place);
  for (Index col = 0; col < 2 * pairs; col += 2) {
    __builtin_memcpy(to + col * tile_size, row + col, 2 * sizeof *row);
  }
}

/// The products of one row with the slots of a tile.
using Products = Ints[tile_vectors];

/// Adds one pair of columns, at which `tile` and `row` point.
COVEY_INLINE void add_pair(Products& products, const std::int16_t* tile, const std::int16_t* row) {
  const auto pair = broadcast<Ints>(load<std::int32_t>(row));
  COVEY_UNROLL
  for (Index v = 0; v < tile_vectors; ++v) {
    products[v] = add_pair_products(products[v], load<Ints>(tile + 2 * lanes * v), pair);
  }
}

/// The squared distances from one row to the slots of a tile.
using RowDistances = Floats[tile_vectors];

COVEY_INLINE void to_distances(const Products& products, const Tiles& tiles, Index slot,
                               const QuantizedRows& rows, Index row, RowDistances& distances) {
  COVEY_UNROLL
  for (Index v = 0; v < tile_vectors; ++v, slot += lanes) {
    const Floats scaled = to_floats(products[v]) * load<Floats>(tiles.factors + slot);
    distances[v] = scaled * rows.steps[row] + load<Floats>(tiles.squared_norms + slot) +
                   rows.squared_norms[row];
  }
}

/// A vector's worth of listed rows, and as many that follow them. The last row of a list is
/// repeated to fill it.
struct RowBatch {
  std::int32_t rows[2 * lanes];
  Index count;
  bool is_run;  ///< a whole vector of consecutive rows
};

COVEY_INLINE RowBatch batch_at(RowList list, Index first) {
  RowBatch batch;
  const Index left = list.count - first;
  const auto last = broadcast<Ints>(list.rows[list.count - 1]);
  COVEY_UNROLL
  for (Index at = 0; at < 2 * lanes; at += lanes) {
    const auto rows = load<Ints>(list.rows + first + min(at, left - 1));
    store(batch.rows + at, counting_from(at) < static_cast<std::int32_t>(left) ? rows : last);
  }
  batch.count = min(lanes, left);
  batch.is_run = left >= lanes && list.rows[first + lanes - 1] - list.rows[first] == lanes - 1;
  return batch;
}

/// Each row's entry of `values`. It is read as a vector only later, when the stores have landed.
COVEY_INLINE void gather(const float* values, const RowBatch& batch, float (&gathered)[lanes]) {
  if (batch.is_run) return store(gathered, load<Floats>(values + batch.rows[0]));
  COVEY_UNROLL
  for (Index i = 0; i < lanes; ++i) gathered[i] = values[batch.rows[i]];
}

using TileDistances = RowDistances[lanes];

/// Measures a batch against `Count` tiles from `slot` on. Rows past its last pass are left as they
/// were. The processor cannot foresee listed rows, so with `FetchesNext` a pass fetches later ones.
template <Index Count, bool FetchesNext>
[[gnu::noinline]] void measure(const QuantizedRows& rows, const RowBatch& batch, const Tiles& tiles,
                               Index slot, TileDistances* __restrict distances) {
  const Index cols = 2 * rows.pairs;
  for (Index first = 0; first < batch.count; first += pass_rows) {
    const std::int32_t* listed = batch.rows + first;
    const std::int16_t* values[pass_rows];
    Products products[pass_rows * Count];
    COVEY_UNROLL
    for (Index r = 0; r < pass_rows; ++r) values[r] = rows.values + cols * listed[r];
    COVEY_UNROLL
    for (Index i = 0; i < pass_rows * Count * tile_vectors; ++i) {
      products[i / tile_vectors][i % tile_vectors] = Ints{};
    }

    // The pairs come in twos, which halves the loop's own work.
    const std::int16_t* tile = tiles.values + cols * slot;
    for (Index col = 0; col < cols; col += 4, tile += 4 * tile_size) {
      if constexpr (FetchesNext) {
        const std::size_t turn = static_cast<std::size_t>(col) / 4 % pass_rows;
        __builtin_prefetch(rows.values + cols * listed[lanes + turn] + col);
      }
      COVEY_UNROLL
      for (Index pair = 0; pair < 4; pair += 2) {
        COVEY_UNROLL
        for (Index i = 0; i < pass_rows * Count; ++i) {
          add_pair(products[i], tile + (i % Count * cols + pair) * tile_size,
                   values[i / Count] + col + pair);
        }
      }
    }
    COVEY_UNROLL
    for (Index i = 0; i < pass_rows * Count; ++i) {
      to_distances(products[i], tiles, slot + i % Count * tile_size, rows, listed[i / Count],
                   distances[i % Count][first + i / Count]);
    }
  }
}

/// The same for one row and tile. With no neighbours to hide the multiplier's latency, its pairs of
/// columns take turns.
COVEY_INLINE void measure_row(const QuantizedRows& rows, Index row, const Tiles& tiles, Index slot,
                              RowDistances& distances) {
  const Index cols = 2 * rows.pairs;
  const std::int16_t* values = rows.values + cols * row;
  const std::int16_t* tile = tiles.values + cols * slot;
  Products even = {};
  Products odd = {};
  for (Index col = 0; col < cols; col += 4) {
    add_pair(even, tile + col * tile_size, values + col);
    add_pair(odd, tile + (col + 2) * tile_size, values + col + 2);
  }
  COVEY_UNROLL
  for (Index v = 0; v < tile_vectors; ++v) even[v] += odd[v];
  to_distances(even, tiles, slot, rows, row, distances);
}
