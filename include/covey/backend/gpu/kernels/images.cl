R"kernel(
// The images of rows, for the screens. Image i is that of row `order[i]`, or without an order of
// row i. `images.hpp` derives their errors.

// `Frame::map_point`. The columns beyond the last are zeros.
FUNCTION float in_frame(const GLOBAL Real* row, int col, Index dims, const GLOBAL Real* origin,
                        double scale) {
  return col < dims ? (float)(row[col] * (Real)scale - origin[col]) : 0.0f;
}

KERNEL float_images(const GLOBAL Real* points, Index start, Index rows, Index dims,
                    const GLOBAL int* order, const GLOBAL Real* origin, double scale,
                    GLOBAL Quad* images, GLOBAL Size* sizes) {
  if (ITEM >= rows) return;
  const GLOBAL Real* row = points + start + (order ? order[ITEM] : ITEM) * dims;
  double squares = 0;
  for (int part = 0; part < float_quads(dims); ++part) {
    Quad values;
    UNROLL
    for (int i = 0; i < 4; ++i) {
      const float value = in_frame(row, 4 * part + i, dims, origin, scale);
      squares += (double)value * value;
      values.at[i] = float_bits(value);
    }
    images[ITEM * float_quads(dims) + part] = values;
  }
  const Size size = {(float)squares, 1};
  sizes[ITEM] = size;
}

// Scales each row to a norm of `norm`, and rounds it. One shorter than 2^-60 becomes zeros.
KERNEL limb_images(const GLOBAL Real* points, Index start, Index rows, Index dims,
                   const GLOBAL int* order, const GLOBAL Real* origin, double scale, double norm,
                   GLOBAL Quad* images, GLOBAL Size* sizes) {
  if (ITEM >= rows) return;
  const GLOBAL Real* row = points + start + (order ? order[ITEM] : ITEM) * dims;
  double squares = 0;
  for (int col = 0; col < dims; ++col) {
    const double value = in_frame(row, col, dims, origin, scale);
    squares += value * value;
  }
  const float unit = (float)(sqrt(squares) / norm);
  const double factor = squares < 0x1p-120 ? 0 : 1 / (double)unit;

  int whole_squares = 0;
  for (int part = 0; part < limb_quads(dims) / 2; ++part) {
    Quad high = {{0, 0, 0, 0}};
    Quad low = high;
    UNROLL
    for (int i = 0; i < 16; ++i) {
      const int whole = (int)rint(in_frame(row, 16 * part + i, dims, origin, scale) * factor);
      whole_squares += whole * whole;
      // The low byte, read as signed, is `whole` less 256 times the high one.
      high.at[i / 4] |= (int)(((unsigned)(whole + 128) >> 8 & 255) << i % 4 * 8);
      low.at[i / 4] |= (int)(((unsigned)whole & 255) << i % 4 * 8);
    }
    GLOBAL Quad* to = images + ITEM * limb_quads(dims) + part / 4 * 8 + part % 4;
    to[0] = high;
    to[4] = low;
  }
  const Size size = {(float)((double)unit * unit * whole_squares), unit};
  sizes[ITEM] = size;
}
)kernel"
