// A query's shortlist of centroids, and their order.

namespace ranking {

/// The values are dealt into about three piles for each rank, and only their least are ranked.
inline float cut_roughly(const float* values, Index count, Index rank, float* scratch) {
  const Index piles = detail::round_up(3 * rank, tile_size);
  if (count <= piles) return cut_at_rank(values, count, rank);
  for (Index pile = 0; pile < piles; pile += tile_size) {
    RowDistances least;
    COVEY_UNROLL
    for (Floats& vector : least) vector = broadcast<Floats>(infinity);
    for (Index first = pile; first < count; first += piles) {
      COVEY_UNROLL
      for (Index v = 0; v < tile_vectors; ++v) {
        least[v] = min(least[v], load<Floats>(values + first + v * lanes));
      }
    }
    COVEY_UNROLL
    for (Index v = 0; v < tile_vectors; ++v) store(scratch + pile + v * lanes, least[v]);
  }
  return cut_at_rank(scratch, piles, rank);
}

/// A candidate's place is the number of those before it in the order. Distances are not negative,
/// so their bits order as they do, and taking 1 from those turns "less" into "at most".
inline void order(const Candidates& candidates, const Candidates& nearest) {
  const auto [labels, distances, count] = candidates;
  std::int64_t sources[most_ordered + lanes];
  for (Index first = 0; first < count; first += lanes) {
    const Longs own[] = {load<Longs>(distances + first),
                         load<Longs>(distances + first + double_lanes)};
    const Longs numbers = (as<Longs>(counting_from(0)) >> 33) + first;
    Longs places[2] = {};
    for (Index other = 0; other < count; ++other) {
      const auto bits = as<std::int64_t>(distances[other]);
      COVEY_UNROLL
      for (Index half = 0; half < 2; ++half) {
        places[half] -= bits + (other < numbers + half * double_lanes) < own[half];
      }
    }
    COVEY_UNROLL
    for (Index half = 0; half < 2; ++half) {
      const Longs own_numbers = numbers + half * double_lanes;
      places[half] = own_numbers < count ? places[half] : own_numbers;
    }
    COVEY_UNROLL
    for (Index i = 0; i < lanes; ++i)
      sources[places[i / double_lanes][i % double_lanes]] = first + i;
  }
  for (Index i = 0; i < nearest.count; ++i) {
    nearest.labels[i] = labels[sources[i]];
    nearest.distances[i] = distances[sources[i]];
  }
}

inline constexpr RankingKernels kernels = {cut_at_rank, cut_roughly, list_at_most, order};

}  // namespace ranking
