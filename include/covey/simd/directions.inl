// Scales a row to unit length.

template <class T>
void scale_row(const T* row, Index dims, double factor, T* to) {
  Index col = 0;
  for (; col + double_lanes <= dims; col += double_lanes) {
    const Doubles scaled = load_doubles(row + col) * factor;
    if constexpr (sizeof(T) == 4) {
      store(to + col, __builtin_convertvector(scaled, HalfFloats));
    } else {
      store(to + col, scaled);
    }
  }
  for (; col < dims; ++col) to[col] = static_cast<T>(row[col] * factor);
}
