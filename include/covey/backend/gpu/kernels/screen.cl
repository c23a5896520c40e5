R"kernel(
// The fused product and search. A block takes a tile of rows through the tiles of one group of
// centroids, and only the leaders of each row leave it.

// A key is the bits of a measured squared distance, with the centroid's place in its cell in the
// last three. Keys order as the distances do, but for negative ones, which all stand for 0.
#define NO_KEY 0x7f000000
#define LANES (TILE / CELL)

// A thread's leaders for its rows, among the centroids of its lane.
typedef struct {
  int best[CELL];
  int second[CELL];
  int tile[CELL];  // the first place of the best's tile
} LaneLeaders;

FUNCTION void rank_cell(LaneLeaders* found, Product products[CELL][CELL],
                        const IN_SHARED Size* rows, const IN_SHARED Size* centroids, int tile) {
  UNROLL
  for (int i = 0; i < CELL; ++i) {
    const Size row = rows[row_of(THREAD, i)];
    const int before = found->best[i];
    UNROLL
    for (int j = 0; j < CELL; ++j) {
      const float squared = measured(products[i][j], row, centroids[lane_of(THREAD) * CELL + j]);
      const int key = (float_bits(squared) & -CELL) | j;
      found->second[i] = min(found->second[i], max(found->best[i], key));
      found->best[i] = min(found->best[i], key);
    }
    if (found->best[i] != before) found->tile[i] = tile;
  }
}

// Where a member of `LaneLeaders` lies in shared memory.
FUNCTION IN_SHARED int* slot(IN_SHARED Quad* room, int member, int lane, int row) {
  return &room[(member * LANES + lane) * (TILE / 4) + row / 4].at[row % 4];
}

FUNCTION Leaders merge_lanes(IN_SHARED Quad* room, int row, int lanes, Margin margin, float norm) {
  int best = NO_KEY;
  int second = NO_KEY;
  int leader = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    const int key = *slot(room, 0, lane, row);
    second = min(min(second, *slot(room, 1, lane, row)), max(best, key));
    if (key < best) leader = lane;
    best = min(best, key);
  }
  Leaders leaders;
  leaders.best = bits_float(best);
  leaders.second = bits_float(second);
  leaders.place = *slot(room, 2, leader, row) + leader * CELL + (best & (CELL - 1));
  leaders.rivals = 0;
  const float limit = most_measured(margin, upper_bound(margin, leaders.best, norm), norm);
  for (int lane = 0; leaders.second <= limit && lane < lanes; ++lane) {
    const int key = *slot(room, lane == leader ? 1 : 0, lane, row);
    if (bits_float(key) <= limit) leaders.rivals |= 1 << lane;
  }
  return leaders;
}

#define SLOT_QUADS (3 * LANES * TILE / 4)

// With `lists`, group g takes the `counters[LISTED + g]` rows from `lists[g * rows]` on, and
// otherwise all. Neighbouring blocks take the same rows, which then come from the cache.
TILE_KERNEL screen(const GLOBAL Quad* row_images, const GLOBAL Size* row_sizes, Index rows,
                   const GLOBAL int* lists, const GLOBAL Index* counters,
                   const GLOBAL Quad* centroid_images, const GLOBAL Size* centroid_sizes,
                   Index clusters, Index group_size, Index groups, Index dims, Margin margin,
                   GLOBAL Leaders* leaders) {
  SHARED Quad room[2 * SLAB_QUADS > SLOT_QUADS ? 2 * SLAB_QUADS : SLOT_QUADS];
  SHARED int tile_rows[TILE];
  SHARED int tile_places[TILE];
  SHARED Size tile_row_sizes[TILE];
  SHARED Size tile_centroid_sizes[TILE];

  const int group = (int)BLOCK % (int)groups;
  const int first = (int)BLOCK / (int)groups * TILE;
  const int count = min(TILE, (int)(lists ? counters[LISTED + group] : rows) - first);
  if (count <= 0) return;
  const Index first_place = group * group_size;
  const int members = (int)min(group_size, clusters - first_place);

  // Beyond their ends, the last row repeats, and the last centroid repeats far away.
  if (THREAD < TILE) {
    const int at = first + min(THREAD, count - 1);
    tile_rows[THREAD] = lists ? lists[group * rows + at] : at;
    tile_row_sizes[THREAD] = row_sizes[tile_rows[THREAD]];
  }
  LaneLeaders found;
  UNROLL
  for (int i = 0; i < CELL; ++i) found.best[i] = found.second[i] = found.tile[i] = NO_KEY;

  for (int tile = 0; tile < members; tile += TILE) {
    SYNC_BLOCK();
    if (THREAD < TILE) {
      tile_places[THREAD] = (int)first_place + min(tile + THREAD, members - 1);
      tile_centroid_sizes[THREAD] = centroid_sizes[tile_places[THREAD]];
      if (tile + THREAD >= members) tile_centroid_sizes[THREAD].squared_norm = FAR;
    }
    const bool is_busy = multiplies(THREAD, count, members - tile);
    Product products[CELL][CELL] = {{0}};
    for (int col = 0; col < (int)dims; col += SLAB_COLUMNS) {
      SYNC_BLOCK();
      if (tile == 0 || dims > SLAB_COLUMNS) load_slab(room, row_images, tile_rows, col, (int)dims);
      load_slab(room + SLAB_QUADS, centroid_images, tile_places, col, (int)dims);
      await_slabs();
      if (is_busy) {
        multiply_slabs(products, room, room + SLAB_QUADS, min(SLAB_COLUMNS, (int)dims - col));
      }
    }
    if (is_busy) {
      rank_cell(&found, products, tile_row_sizes, tile_centroid_sizes, (int)first_place + tile);
    }
  }

  SYNC_BLOCK();
  if (multiplies(THREAD, count, members)) {
    UNROLL
    for (int i = 0; i < CELL; ++i) {
      *slot(room, 0, lane_of(THREAD), row_of(THREAD, i)) = found.best[i];
      *slot(room, 1, lane_of(THREAD), row_of(THREAD, i)) = found.second[i];
      *slot(room, 2, lane_of(THREAD), row_of(THREAD, i)) = found.tile[i];
    }
  }
  SYNC_BLOCK();
  if (THREAD < count) {
    const int lanes = min(LANES, (members + CELL - 1) / CELL);
    leaders[group * rows + tile_rows[THREAD]] =
        merge_lanes(room, THREAD, lanes, margin, sqrt(tile_row_sizes[THREAD].squared_norm));
  }
}
)kernel"
