// Picks the least of some floats, without the branches of a heap.

/// The greatest value that fewer than `rank` others are below. It is quadratic, but has no branch.
COVEY_INLINE float rank_by_counting(const float* values, Index count, Index rank) {
  auto greatest = broadcast<Floats>(-infinity);
  for (Index first = 0; first < count; first += lanes) {
    const auto own = load<Floats>(values + first);
    Ints below = {};
    for (Index other = 0; other < count; ++other) below = values[other] < own ? below + 1 : below;
    const Floats eligible = below < static_cast<std::int32_t>(rank) ? own : greatest;
    greatest = counting_from(first) < static_cast<std::int32_t>(count) ? max(greatest, eligible)
                                                                       : greatest;
  }
  return reduce<Reduction::greatest>(greatest);
}

/// Bisects the bits of the non-negative floats, which order as they do. The cut is 0 at least.
COVEY_INLINE float rank_by_bisection(const float* values, Index count, Index rank) {
  std::int32_t low = 0;
  auto high = as<std::int32_t>(infinity);
  while (low < high) {
    const std::int32_t middle = low + (high - low) / 2;
    const auto limit = as<Floats>(broadcast<Ints>(middle));
    Index within = 0;
    Index first = 0;
    for (; first + lanes < count; first += lanes) {
      within += __builtin_popcount(at_most(load<Floats>(values + first), limit));
    }
    within += __builtin_popcount(at_most(load<Floats>(values + first), limit) &
                                 first_bits(count - first));
    if (within == rank) return as<float>(middle);
    low = within < rank ? middle + 1 : low;
    high = within < rank ? high : middle;
  }
  return as<float>(high);
}

/// Up to a few vectors, counting is the quicker.
inline float cut_at_rank(const float* values, Index count, Index rank) {
  return count <= 64 ? rank_by_counting(values, count, rank)
                     : rank_by_bisection(values, count, rank);
}

inline Index list_at_most(const float* values, Index count, float limit, std::int32_t* places) {
  Index listed = 0;
  for (Index first = 0; first < count; first += lanes) {
    const unsigned chosen = at_most(load<Floats>(values + first), broadcast<Floats>(limit));
    listed = append(places, listed, counting_from(first), chosen & first_bits(count - first));
  }
  return listed;
}
