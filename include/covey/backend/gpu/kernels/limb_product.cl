R"kernel(
// The product of a tile of rows and a tile of centroids on tensor cores.
//
// An image's numbers have 16 bits and a norm below 2^15, and each is cut into signed bytes as
// 256 * high + low. Four products of bytes give the product of two images exactly, so the margin
// rests on nothing that a chip's maker has left unsaid about rounding.
//
// The eight warps are two by four, each with four bands of 16 rows and four strips of 8 centroids.
// A slab is 64 columns, and lies in shared memory as the high limbs of all rows and then the low.

typedef int Product;

#define SLAB_COLUMNS 64
#define LOW_LIMBS (TILE * 4)
#define SLAB_QUADS (2 * LOW_LIMBS)

// Of the product of a band and a strip, `mma` gives thread 4g + t of a warp the rows g and g + 8 by
// the centroids 2t and 2t + 1.
FUNCTION int lane_of(int thread) { return thread / 64 * 4 + thread % 4; }
FUNCTION int row_of(int thread, int i) { return thread / 32 % 2 * 64 + i * 8 + thread % 32 / 4; }

// The same for a whole warp, as its instructions require.
FUNCTION bool multiplies(int thread, int rows, int members) {
  return thread / 64 * 32 < members && thread / 32 % 2 * 64 < rows;
}

// Where a row's quad lies. The eight rows of a band's half, or of a strip, use different banks.
FUNCTION int quad_at(int row, int column) { return row * 4 + (column ^ (row / 2 + row / 8) % 4); }

// `ldmatrix` loads four matrices of eight quads, and thread 8m + r of a warp points to quad r of
// matrix m. For 32 columns of a band those are its upper and lower rows, and then both again.
FUNCTION int band_quad(int thread, int band, int columns) {
  return quad_at(thread / 32 % 2 * 64 + band * 16 + thread % 16, 2 * columns + thread % 32 / 16);
}

// The strips are interleaved, so that each thread gets a cell of adjacent centroids.
FUNCTION int strip_quad(int thread, int strip) {
  const int centroid = thread / 64 * 32 + thread % 8 / 2 * CELL + 2 * strip + thread % 2;
  return quad_at(centroid, thread % 32 / 8);
}

#ifndef __OPENCL_C_VERSION__

// One thread's part of a band or a strip: of each matrix, word t of quad g.
typedef struct {
  Quad columns[2];
} Band;
typedef Quad Strip;

FUNCTION unsigned shared_address(const Quad* place) { return __cvta_generic_to_shared(place); }

// It passes the registers by, of which the products leave too few.
FUNCTION void copy_quad(Quad* to, const Quad* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"(shared_address(to)), "l"(__cvta_generic_to_global(from))
               : "memory");
}

FUNCTION void await_slabs() {
  asm volatile("cp.async.wait_all;" : : : "memory");
  SYNC_BLOCK();
}

FUNCTION Quad load_matrices(const Quad* own) {
  Quad words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
               : "r"(shared_address(own))
               : "memory");
  return words;
}

FUNCTION Band load_band(const Quad* limbs, int band) {
  return {{load_matrices(limbs + band_quad(THREAD, band, 0)),
           load_matrices(limbs + band_quad(THREAD, band, 1))}};
}

FUNCTION Strip load_strip(const Quad* limbs, int strip) {
  return load_matrices(limbs + strip_quad(THREAD, strip));
}

FUNCTION void add_product(int sums[4], Band band, Strip strip) {
  UNROLL
  for (int columns = 0; columns < 2; ++columns) {
    const int* a = band.columns[columns].at;
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(strip.at[2 * columns]),
          "r"(strip.at[2 * columns + 1]));
  }
}

#else

// Without those instructions, each thread fetches the quads that its warp would have pointed to.
typedef struct {
  const IN_SHARED Quad* limbs;
  int number;
} Band;
typedef Band Strip;

FUNCTION void copy_quad(IN_SHARED Quad* to, const GLOBAL Quad* from) { *to = *from; }
FUNCTION void await_slabs(void) { SYNC_BLOCK(); }

FUNCTION Band load_band(const IN_SHARED Quad* limbs, int number) {
  const Band band = {limbs, number};
  return band;
}
#define load_strip load_band

FUNCTION void add_product(int sums[4], Band band, Strip strip) {
  const int warp = THREAD / 32 * 32;
  for (int i = 0; i < 4; ++i) {
    const int row = i / 2 * 8 + THREAD % 32 / 4;
    const int centroid = THREAD % 4 * 2 + i % 2;
    int16 sum = 0;
    for (int column = 0; column < 4; ++column) {
      const int a = band_quad(warp + column % 2 * 16 + row, band.number, column / 2);
      const int b = strip_quad(warp + column * 8 + centroid, strip.number);
      sum += convert_int16(as_char16(vload4(0, band.limbs[a].at))) *
             convert_int16(as_char16(vload4(0, strip.limbs[b].at)));
    }
    const int4 folded = sum.lo.lo + sum.lo.hi + sum.hi.lo + sum.hi.hi;
    sums[i] += folded.x + folded.y + folded.z + folded.w;
  }
}

#endif

// Loads the columns from `first` on of the images that `numbers` lists.
FUNCTION void load_slab(IN_SHARED Quad* slab, const GLOBAL Quad* images,
                        const IN_SHARED int* numbers, int first, int dims) {
  UNROLL
  for (int pass = 0; pass < TILE * 4 / BLOCK_THREADS; ++pass) {
    const int row = pass * (BLOCK_THREADS / 4) + THREAD / 4;
    const GLOBAL Quad* high = images + (Index)numbers[row] * limb_quads(dims) + first / 8;
    copy_quad(slab + quad_at(row, THREAD % 4), high + THREAD % 4);
    copy_quad(slab + quad_at(row, THREAD % 4) + LOW_LIMBS, high + THREAD % 4 + 4);
  }
}

// The columns beyond the last are zeros.
FUNCTION void multiply_slabs(Product products[CELL][CELL], const IN_SHARED Quad* rows,
                             const IN_SHARED Quad* centroids, int columns) {
  Strip high_strips[4], low_strips[4];
  UNROLL
  for (int strip = 0; strip < 4; ++strip) {
    high_strips[strip] = load_strip(centroids, strip);
    low_strips[strip] = load_strip(centroids + LOW_LIMBS, strip);
  }
  UNROLL
  for (int band = 0; band < 4; ++band) {
    const Band high = load_band(rows, band);
    const Band low = load_band(rows + LOW_LIMBS, band);
    UNROLL
    for (int strip = 0; strip < 4; ++strip) {
      // Horner's rule. A part of the product is below 2^30, and its low limbs add 2^20 at most.
      int sums[4] = {0, 0, 0, 0};
      add_product(sums, high, high_strips[strip]);
      UNROLL
      for (int i = 0; i < 4; ++i) sums[i] *= 256;
      add_product(sums, high, low_strips[strip]);
      add_product(sums, low, high_strips[strip]);
      UNROLL
      for (int i = 0; i < 4; ++i) {
        sums[i] = sums[i] * 256 + products[2 * band + i / 2][2 * strip + i % 2];
      }
      add_product(sums, low, low_strips[strip]);
      UNROLL
      for (int i = 0; i < 4; ++i) products[2 * band + i / 2][2 * strip + i % 2] = sums[i];
    }
  }
}

FUNCTION float measured(Product product, Size row, Size centroid) {
  return fma((float)product * centroid.unit, -2 * row.unit,
             row.squared_norm + centroid.squared_norm);
}
)kernel"
