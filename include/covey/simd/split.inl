// Splits the columns of a kd-tree node. These touch nothing outside the node, so that threads can
// split its neighbours meanwhile.

inline Index choose_sides(const float* values, Index count, float pivot, std::uint16_t* sides) {
  Index chosen = 0;
  for (Index first = 0; first < count; first += lanes) {
    const Index present = min(lanes, count - first);
    const unsigned bits =
        at_most(as<Floats>(load_first(values + first, present)), broadcast<Floats>(pivot)) &
        first_bits(present);
    sides[first / lanes] = static_cast<std::uint16_t>(bits);
    chosen += __builtin_popcount(bits);
  }
  return chosen;
}

inline void split(void* values, Index count, const std::uint16_t* sides, std::int32_t* scratch) {
  auto* words = static_cast<std::int32_t*>(values);
  Index front = 0;
  Index back = 0;
  Index first = 0;
  for (; first + lanes <= count; first += lanes) {
    const auto vector = load<Ints>(words + first);
    const unsigned chosen = sides[first / lanes];
    front = append(words, front, vector, chosen);
    back = append(scratch, back, vector, chosen ^ all_lanes);
  }
  if (first < count) {
    const Ints vector = load_first(words + first, count - first);
    const unsigned chosen = sides[first / lanes];
    store_first(words + front, compress(vector, chosen), __builtin_popcount(chosen));
    front += __builtin_popcount(chosen);
    back = append(scratch, back, vector, chosen ^ first_bits(count - first));
  }
  __builtin_memcpy(words + front, scratch, static_cast<std::size_t>(back) * sizeof *scratch);
}

inline Interval interval(const float* values, Index count) {
  auto low = broadcast<Floats>(values[0]);
  Floats high = low;
  Index first = 0;
  for (; first + lanes <= count; first += lanes) {
    low = min(low, load<Floats>(values + first));
    high = max(high, load<Floats>(values + first));
  }
  const Floats tail = counting_from(0) < static_cast<std::int32_t>(count - first)
                          ? as<Floats>(load_first(values + first, count - first))
                          : low;
  return {reduce<Reduction::least>(min(low, tail)), reduce<Reduction::greatest>(max(high, tail))};
}
