R"kernel(
// The product of a tile of rows and a tile of centroids on tensor cores.
//
// An image's numbers have 16 bits and a norm below 2^15, and each is cut into signed bytes as
// 256 * high + low. Four products of bytes give the product of two images exactly, so the margin
// rests on nothing that a chip's maker has left unsaid about rounding.
//
// The eight warps are two by four, each with 64 rows and 32 centroids. A slab is 64 columns, and
// lies in shared memory as the high limbs of all rows, and then the low ones.

typedef int Product;

#define SLAB_COLUMNS 64
#define LOW_LIMBS (TILE * 4)
#define SLAB_QUADS (2 * LOW_LIMBS)

FUNCTION int lane_of(int thread) { return thread / 64 * 4 + thread % 4; }
FUNCTION int row_of(int thread, int i) { return thread / 32 % 2 * 64 + i * 8 + thread % 32 / 4; }

// The same for a whole warp, as `mma.sync` requires.
FUNCTION bool multiplies(int thread, int rows, int members) {
  return thread / 64 * 32 < members && thread / 32 % 2 * 64 < rows;
}

// Loads the columns from `first` on of the images that `numbers` lists.
FUNCTION void load_slab(IN_SHARED Quad* slab, const GLOBAL Quad* images,
                        const IN_SHARED int* numbers, int first, int dims) {
  UNROLL
  for (int pass = 0; pass < SLAB_QUADS / BLOCK_THREADS; ++pass) {
    const int at = pass * BLOCK_THREADS + THREAD;
    const int quad = first / 8 + at / LOW_LIMBS * 4 + at % 4;
    slab[at] = images[(Index)numbers[at % LOW_LIMBS / 4] * limb_quads(dims) + quad];
  }
}

// The quads that a thread brings to the warp's product of 16 rows, `band`, and 8 centroids, `pair`.
// As the order of the columns cannot matter, thread 4g + t takes 16 adjacent ones: of the rows g
// and g + 8, and of the product's centroid g.
FUNCTION int row_quad(int thread, int band, int side) {
  return row_of(thread, 2 * band + side) * 4 + thread % 4;
}
FUNCTION int centroid_quad(int thread, int pair) {
  const int g = thread % 32 / 4;
  return (thread / 64 * 32 + g / 2 * CELL + 2 * pair + g % 2) * 4 + thread % 4;
}

// Adds that product over a slab's limbs. Thread 4g + t gets the rows g and g + 8 by the centroids 2t
// and 2t + 1, as the PTX ISA lays out the fragments of mma.m16n8k32.
FUNCTION void multiply_limbs(int sums[4], const IN_SHARED Quad* rows, int band,
                             const IN_SHARED Quad* centroids, int pair) {
#ifdef __CUDA_ARCH__
  const Quad top = rows[row_quad(THREAD, band, 0)];
  const Quad bottom = rows[row_quad(THREAD, band, 1)];
  const Quad c = centroids[centroid_quad(THREAD, pair)];
  UNROLL
  for (int word = 0; word < 4; word += 2) {
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(top.at[word]), "r"(bottom.at[word]), "r"(top.at[word + 1]), "r"(bottom.at[word + 1]),
          "r"(c.at[word]), "r"(c.at[word + 1]));
  }
#else
  // Each thread fetches what the others of its warp would have brought.
  for (int i = 0; i < 4; ++i) {
    int16 sum = 0;
    for (int t = 0; t < 4; ++t) {
      const int with_row = THREAD / 4 * 4 + t;
      const int with_centroid = THREAD / 32 * 32 + (THREAD % 4 * 2 + i % 2) * 4 + t;
      sum += convert_int16(as_char16(vload4(0, rows[row_quad(with_row, band, i / 2)].at))) *
             convert_int16(as_char16(vload4(0, centroids[centroid_quad(with_centroid, pair)].at)));
    }
    const int4 folded = sum.lo.lo + sum.lo.hi + sum.hi.lo + sum.hi.hi;
    sums[i] += folded.x + folded.y + folded.z + folded.w;
  }
#endif
}

// The columns beyond the last are zeros.
FUNCTION void multiply_slabs(Product products[CELL][CELL], const IN_SHARED Quad* rows,
                             const IN_SHARED Quad* centroids, int columns) {
  UNROLL
  for (int band = 0; band < CELL / 2; ++band) {
    UNROLL
    for (int pair = 0; pair < CELL / 2; ++pair) {
      // Horner's rule. Each value is within 2^29 of a part of the whole product, which is below 2^30.
      int sums[4] = {0, 0, 0, 0};
      multiply_limbs(sums, rows, band, centroids, pair);
      UNROLL
      for (int i = 0; i < 4; ++i) sums[i] *= 256;
      multiply_limbs(sums, rows, band, centroids + LOW_LIMBS, pair);
      multiply_limbs(sums, rows + LOW_LIMBS, band, centroids, pair);
      UNROLL
      for (int i = 0; i < 4; ++i) {
        sums[i] = sums[i] * 256 + products[2 * band + i / 2][2 * pair + i % 2];
      }
      multiply_limbs(sums, rows + LOW_LIMBS, band, centroids + LOW_LIMBS, pair);
      UNROLL
      for (int i = 0; i < 4; ++i) products[2 * band + i / 2][2 * pair + i % 2] = sums[i];
    }
  }
}

FUNCTION float measured(Product product, Size row, Size centroid) {
  return fma((float)product * centroid.unit, -2 * row.unit,
             row.squared_norm + centroid.squared_norm);
}
)kernel"
