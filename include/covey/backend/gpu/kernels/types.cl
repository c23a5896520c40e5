R"kernel(
// What the screen and the kernels around it share. The names in capitals that no kernel file
// defines come from `programs.hpp`.

// A squared length beyond any in a frame. It stands for "no centroid".
#define FAR 0x1p100f

// A row's image, its form in a screen, is a run of these: four floats, or sixteen limbs.
typedef struct ALIGNED {
  int at[4];
} Quad;

// An image is `unit` times its numbers.
typedef struct {
  float squared_norm;
  float unit;
} Size;

// What the screen found for one row in one group of centroids. A centroid's place is its number in
// the screen's order. A cell is `CELL` adjacent places, and lane `l` is cell `l` of each tile.
typedef struct ALIGNED {
  float best;    // the least squared distance that it measured
  float second;  // and the next
  int place;     // of the best
  int rivals;    // a bit for each lane in which another centroid may be as near as the best
} Leaders;

// `simd::Margin`. It is the same for all centroids, given the norm of the row's image.
typedef struct {
  float relative;
  float linear;
  float squared;
} Margin;

FUNCTION float upper_bound(Margin margin, float measured, float norm) {
  return sqrt(fmax(measured, 0.0f) + margin.squared * norm * norm) * (1 + margin.relative) +
         margin.linear * norm + SMALLEST_LENGTH;
}

FUNCTION float lower_bound(Margin margin, float measured, float norm) {
  return sqrt(fmax(measured - margin.squared * norm * norm, 0.0f)) * (1 - margin.relative) -
         margin.linear * norm - SMALLEST_LENGTH;
}

// The most that a screen can measure for a true distance of `reach`. As `relative` is below 1 / 2,
// the factor is above 1 / (1 - relative).
FUNCTION float most_measured(Margin margin, float reach, float norm) {
  const float most = (reach + margin.linear * norm + SMALLEST_LENGTH) * (1 + 2 * margin.relative);
  return most * most + margin.squared * norm * norm;
}

FUNCTION int float_quads(Index dims) { return (int)((dims + 3) / 4); }

// Each slab of 64 columns has four quads of high limbs, and then four of low ones.
FUNCTION int limb_quads(Index dims) { return (int)((dims + 63) / 64 * 8); }
)kernel"
