// Matrix-multiply distances in int16, |x|^2 - 2 x.c + |c|^2, from listed rows to a tile.

inline constexpr Index tile_vectors = tile_size / lanes;

/// Rows in one pass over a tile: enough independent sums to hide the multiplier's latency.
inline constexpr Index pass_rows = 8 / tile_vectors;

/// Where there are registers for twice the sums, each load of a row serves two vectors. Narrow rows
/// then pass over two tiles at once. Wide ones, for which bounds pick single tiles, are loaded four
/// columns at a time, and each slot takes two lanes.
inline constexpr Index most_pass_tiles = accumulators / 8;
inline constexpr Index wide_step = 2 * most_pass_tiles;

/// The columns in one step of a pass.
COVEY_INLINE Index step_for(Index pairs) { return pairs > 40 ? wide_step : 2; }

/// A tile holds the first step's columns of all its slots, then the next step's, and so on. With
/// four columns a step, the even slots come first.
inline void pack_slot(const std::int16_t* row, Index pairs, Index slot, std::int16_t* tiles) {
  const Index step = step_for(pairs);
  const Index place = slot % tile_size;
  const Index order = step == 2 ? place : place / 2 + place % 2 * (tile_size / 2);
  std::int16_t* to = tiles + 2 * pairs * (slot - place) + order * step;
  for (Index col = 0; col < 2 * pairs; col += 2) {
    const Index within = col & (step - 1);
    __builtin_memcpy(to + (col - within) * tile_size + within, row + col, 2 * sizeof *row);
  }
}

/// The products of one row with the slots of a tile.
template <Index Step>
struct Products {
  static constexpr Index count = tile_vectors * Step / 2;
  Ints sums[count];
};

/// Adds one step, at whose columns `tile` and `row` point.
template <Index Step>
COVEY_INLINE void add_step(Products<Step>& products, const std::int16_t* tile,
                           const std::int16_t* row) {
  const Ints values = Step == 2 ? broadcast<Ints>(load<std::int32_t>(row))
                                : as<Ints>(broadcast<Longs>(load<std::int64_t>(row)));
  COVEY_UNROLL
  for (Index v = 0; v < products.count; ++v) {
    products.sums[v] =
        add_pair_products(products.sums[v], load<Ints>(tile + 2 * lanes * v), values);
  }
}

/// The squared distances from one row to the slots of a tile.
using RowDistances = Floats[tile_vectors];

template <Index Step>
COVEY_INLINE void to_distances(const Products<Step>& products, const Tiles& tiles, Index slot,
                               const QuantizedRows& rows, Index row, RowDistances& distances) {
  COVEY_UNROLL
  for (Index v = 0; v < tile_vectors; ++v, slot += lanes) {
    Ints sums = products.sums[v];
    if constexpr (Step == 4) {
      const Ints odd_slots = products.sums[v + tile_vectors];
      sums = interleave<1, false>(sums, odd_slots) + interleave<1, true>(sums, odd_slots);
    }
    const Floats scaled = to_floats(sums) * load<Floats>(tiles.factors + slot);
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
  const Index known = left + list.following;
  const auto last = broadcast<Ints>(list.rows[first + known - 1]);
  COVEY_UNROLL
  for (Index at = 0; at < 2 * lanes; at += lanes) {
    // What follows the list may be another thread's.
    const Index from = min(at, known - 1);
    const std::int32_t* start = list.rows + first + from;
    const Ints rows = known - from >= lanes ? load<Ints>(start) : load_first(start, known - from);
    store(batch.rows + at, counting_from(at) < static_cast<std::int32_t>(known) ? rows : last);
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

/// The columns in a cache line.
inline constexpr Index line_cols = 32;

COVEY_INLINE void fetch_line(const QuantizedRows& rows, const std::int32_t* listed, Index col) {
  COVEY_UNROLL
  for (Index i = 0; i < pass_rows; ++i)
    __builtin_prefetch(rows.values + 2 * rows.pairs * listed[i] + col);
}

/// The processor cannot foresee listed rows, so if they are cold each pass fetches later ones.
template <Index Step, Index Count, bool IsCold>
[[gnu::noinline]] void measure_passes(const QuantizedRows& rows, const RowBatch& batch,
                                      const Tiles& tiles, Index slot,
                                      TileDistances* __restrict distances) {
  const Index cols = 2 * rows.pairs;
  for (Index first = 0; first < batch.count; first += pass_rows) {
    const std::int32_t* listed = batch.rows + first;
    const std::int16_t* values[pass_rows];
    Products<Step> products[pass_rows * Count];
    COVEY_UNROLL
    for (Index i = 0; i < pass_rows * Count; ++i) {
      values[i / Count] = rows.values + cols * listed[i / Count];
      COVEY_UNROLL
      for (Index v = 0; v < Products<Step>::count; ++v) products[i].sums[v] = Ints{};
    }

    const std::int16_t* tile = tiles.values + cols * slot;
    for (Index col = 0; col < cols;) {
      if constexpr (IsCold) fetch_line(rows, listed + lanes, col);
      for (const Index last = IsCold ? min(cols, col + line_cols) : cols; col < last;
           col += Step, tile += Step * tile_size) {
        COVEY_UNROLL
        for (Index i = 0; i < pass_rows * Count; ++i) {
          add_step(products[i], tile + i % Count * cols * tile_size, values[i / Count] + col);
        }
      }
    }
    if constexpr (IsCold) fetch_line(rows, listed + lanes, cols - 1);
    COVEY_UNROLL
    for (Index i = 0; i < pass_rows * Count; ++i) {
      to_distances(products[i], tiles, slot + i % Count * tile_size, rows, listed[i / Count],
                   distances[i % Count][first + i / Count]);
    }
  }
}

/// One row against one tile. With no neighbours to hide the multiplier's latency, its steps
/// take turns.
template <Index Step>
COVEY_INLINE void measure_steps(const QuantizedRows& rows, Index row, const Tiles& tiles,
                                Index slot, RowDistances& distances) {
  const Index cols = 2 * rows.pairs;
  const std::int16_t* values = rows.values + cols * row;
  const std::int16_t* tile = tiles.values + cols * slot;
  Products<Step> even = {};
  Products<Step> odd = {};
  for (Index col = 0; col < cols; col += 2 * Step) {
    add_step(even, tile + col * tile_size, values + col);
    if (col + Step < cols) add_step(odd, tile + (col + Step) * tile_size, values + col + Step);
  }
  COVEY_UNROLL
  for (Index v = 0; v < even.count; ++v) even.sums[v] += odd.sums[v];
  to_distances(even, tiles, slot, rows, row, distances);
}

[[gnu::noinline]] inline void measure_row(const QuantizedRows& rows, Index row, const Tiles& tiles,
                                          Index slot, RowDistances& distances) {
  if (step_for(rows.pairs) == 2) return measure_steps<2>(rows, row, tiles, slot, distances);
  measure_steps<wide_step>(rows, row, tiles, slot, distances);
}

/// Measures a batch against the tile at `slot`, and perhaps the next, if that starts before
/// `tiles.last_slot`. Returns how many tiles it measured. Rows past the batch's last pass are left
/// as they were.
COVEY_INLINE Index measure(const QuantizedRows& rows, const RowBatch& batch, const Tiles& tiles,
                           Index slot, bool is_cold, TileDistances* distances) {
  if (batch.count == 1 && !is_cold) {
    measure_row(rows, batch.rows[0], tiles, slot, distances[0][0]);
    return 1;
  }
  if (step_for(rows.pairs) == wide_step) {
    is_cold ? measure_passes<wide_step, 1, true>(rows, batch, tiles, slot, distances)
            : measure_passes<wide_step, 1, false>(rows, batch, tiles, slot, distances);
    return 1;
  }
  if (slot + tile_size >= tiles.last_slot) {
    measure_passes<2, 1, true>(rows, batch, tiles, slot, distances);
    return 1;
  }
  measure_passes<2, most_pass_tiles, true>(rows, batch, tiles, slot, distances);
  return most_pass_tiles;
}
