R"kernel(
// The product of a tile of rows and a tile of centroids in float, 8 by 8 in each thread's
// registers. A slab is 16 columns, and lies in shared memory a column at a time.

typedef float Product;

#define SLAB_COLUMNS 16
#define PITCH (TILE / 4 + 1)  // quads in a column; the spare one spreads the stores over the banks
#define SLAB_QUADS (SLAB_COLUMNS * PITCH)

// A warp shares two lanes, so few centroids keep few warps busy.
FUNCTION int lane_of(int thread) { return thread / 16; }
FUNCTION int row_of(int thread, int i) { return i / 4 * (TILE / 2) + thread % 16 * 4 + i % 4; }

FUNCTION bool multiplies(int thread, int rows, int members) {
  return lane_of(thread) * CELL < members && row_of(thread, 0) < rows;
}

// Loads the columns from `first` on of the images that `numbers` lists.
FUNCTION void load_slab(IN_SHARED Quad* slab, const GLOBAL Quad* images,
                        const IN_SHARED int* numbers, int first, int dims) {
  const int quads = float_quads(dims);
  const int part = THREAD % 4;
  if (first / 4 + part >= quads) return;
  UNROLL
  for (int pass = 0; pass < TILE * 4 / BLOCK_THREADS; ++pass) {
    const int row = pass * (BLOCK_THREADS / 4) + THREAD / 4;
    const Quad values = images[(Index)numbers[row] * quads + first / 4 + part];
    UNROLL
    for (int i = 0; i < 4; ++i) slab[(part * 4 + i) * PITCH + row / 4].at[row % 4] = values.at[i];
  }
}

FUNCTION void await_slabs(void) { SYNC_BLOCK(); }

FUNCTION void multiply_slabs(Product products[CELL][CELL], const IN_SHARED Quad* rows,
                             const IN_SHARED Quad* centroids, int columns) {
  for (int col = 0; col < columns; ++col) {
    Quad x[2], c[2];
    UNROLL
    for (int part = 0; part < 2; ++part) {
      x[part] = rows[col * PITCH + row_of(THREAD, 4 * part) / 4];
      c[part] = centroids[col * PITCH + lane_of(THREAD) * 2 + part];
    }
    UNROLL
    for (int i = 0; i < CELL; ++i) {
      UNROLL
      for (int j = 0; j < CELL; ++j) {
        products[i][j] =
            fma(bits_float(x[i / 4].at[i % 4]), bits_float(c[j / 4].at[j % 4]), products[i][j]);
      }
    }
  }
}

FUNCTION float measured(Product product, Size row, Size centroid) {
  return fma(product, -2.0f, row.squared_norm + centroid.squared_norm);
}
)kernel"
