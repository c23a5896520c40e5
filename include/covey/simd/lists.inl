// Points and boxes against lists of candidate centroids, in few dimensions.

COVEY_INLINE Floats column(const Columns& points, Index col, Index first) {
  return load<Floats>(points.values + col * points.stride + first);
}

COVEY_INLINE RowMargins margins_of_points(const Columns& points, Index first, Margin margin) {
  Floats squares = {};
  for (Index col = 0; col < points.dims; ++col) {
    squares += column(points, col, first) * column(points, col, first);
  }
  return margins_for(margin, square_root(squares));
}

/// Margins that hold for every point of a box.
COVEY_INLINE RowMargins margins_of_box(Box box, Index dims, Margin margin) {
  float squares = 0;
  for (Index col = 0; col < dims; ++col) {
    squares += max(box.low[col] * box.low[col], box.high[col] * box.high[col]);
  }
  return margins_for(margin, square_root(broadcast<Floats>(squares)));
}

/// For each lane, the two least squared distances so far. As integers they compare faster.
struct NearestTwo {
  Ints first;
  Ints second;
  Ints ids;
};

COVEY_INLINE NearestTwo nothing_found() {
  const auto none = as<Ints>(broadcast<Floats>(infinity));
  return {none, none, Ints{}};
}

COVEY_INLINE void offer(NearestTwo& found, Floats squares, Ints ids) {
  const auto distances = as<Ints>(squares);
  found.ids = distances < found.first ? ids : found.ids;
  found.second = min(found.second, max(found.first, distances));
  found.first = min(found.first, distances);
}

/// The vectors of points that share each load of a candidate.
inline constexpr Index compared_vectors = 3;

/// Where each of those starts. The last vector of all is repeated to fill them.
using VectorStarts = Index[compared_vectors];

template <Index Count>
COVEY_INLINE void compare(const Columns& points, const VectorStarts& starts,
                          const Columns& candidates, Index candidate, NearestTwo* found) {
  Floats squares[Count * compared_vectors];
  COVEY_UNROLL
  for (Floats& square : squares) square = Floats{};
  for (Index col = 0; col < points.dims; ++col) {
    const float* centres = candidates.values + col * candidates.stride + candidate;
    COVEY_UNROLL
    for (Index i = 0; i < Count * compared_vectors; ++i) {
      const Floats difference = column(points, col, starts[i / Count]) - centres[i % Count];
      squares[i] += difference * difference;
    }
  }
  COVEY_UNROLL
  for (Index i = 0; i < Count * compared_vectors; ++i) {
    offer(found[i / Count], squares[i], broadcast<Ints>(candidates.ids[candidate + i % Count]));
  }
}

inline Index nearest(Columns points, const Label* labels, Columns candidates, Margin margin,
                     Label* found, std::int32_t* news) {
  const RivalLimit rivals = rival_limit(margin);
  const Index last_start = (points.count - 1) / lanes * lanes;
  Index listed = 0;
  for (Index first = 0; first < points.count; first += compared_vectors * lanes) {
    VectorStarts starts;
    NearestTwo two[compared_vectors];
    Floats squared_sizes[compared_vectors];
    COVEY_UNROLL
    for (Index v = 0; v < compared_vectors; ++v) {
      starts[v] = min(first + v * lanes, last_start);
      two[v] = nothing_found();
      squared_sizes[v] = Floats{};
    }
    for (Index col = 0; col < points.dims; ++col) {
      COVEY_UNROLL
      for (Index v = 0; v < compared_vectors; ++v) {
        if (v * lanes % 16 == 0) {
          __builtin_prefetch(points.values + col * points.stride + first + v * lanes + 128);
        }
        squared_sizes[v] += column(points, col, starts[v]) * column(points, col, starts[v]);
      }
    }
    Index next = 0;
    for (; next + 3 <= candidates.count; next += 3)
      compare<3>(points, starts, candidates, next, two);
    if (next + 2 == candidates.count) compare<2>(points, starts, candidates, next, two);
    if (next + 1 == candidates.count) compare<1>(points, starts, candidates, next, two);

    COVEY_UNROLL
    for (Index v = 0; v < compared_vectors; ++v) {
      const Index start = first + v * lanes;
      if (start > last_start) break;
      const Floats limit = as<Floats>(two[v].first) * rivals.slope +
                           (squared_sizes[v] * rivals.per_squared_size + rivals.least);
      const Ints ids = as<Floats>(two[v].second) <= limit ? broadcast<Ints>(noise) : two[v].ids;
      store(found + start, ids);
      const Index count = min(lanes, points.count - start);
      const Ints before =
          count == lanes ? load<Ints>(labels + start) : load_first(labels + start, count);
      listed = append(news, listed, counting_from(start),
                      bits_of((ids != before) | (ids < 0)) & first_bits(count));
    }
  }
  return listed;
}

/// Appends the chosen ones of a vector of candidates to `out`.
COVEY_INLINE void keep(const Columns& candidates, Index first, unsigned chosen, Columns& out) {
  chosen &= first_bits(candidates.count - first);
  for (Index col = 0; col < candidates.dims; ++col) {
    append(out.values + col * out.stride, out.count, as<Ints>(column(candidates, col, first)),
           chosen);
  }
  out.count = append(out.ids, out.count, load<Ints>(candidates.ids + first), chosen);
}

COVEY_INLINE Index nearest_to_centre(const Columns& candidates, Box box) {
  auto least = broadcast<Floats>(infinity);
  Ints places = {};
  for (Index first = 0; first < candidates.count; first += lanes) {
    Floats squares = {};
    for (Index col = 0; col < candidates.dims; ++col) {
      const Floats difference = column(candidates, col, first) - (box.low[col] + box.high[col]) / 2;
      squares += difference * difference;
    }
    squares = counting_from(first) < static_cast<std::int32_t>(candidates.count) ? squares : least;
    places = squares < least ? counting_from(first) : places;
    least = min(least, squares);
  }
  return places[__builtin_ctz(at_most(least, broadcast<Floats>(reduce<Reduction::least>(least))))];
}

// The difference f of the squared distances to a candidate and to the favourite is linear, so over
// the box it is least at a corner. With R the candidate's distance to that corner plus the box's
// diagonal, the distances themselves differ by f / 2R or more anywhere in the box. That must exceed
// two margins, relative * R + linear, and f carries a rounding error below 2 * relative * R^2.
inline Index keep_undominated(Columns candidates, Box box, Margin margin, Columns out) {
  const Index favourite = nearest_to_centre(candidates, box);
  const RowMargins margins = margins_of_box(box, candidates.dims, margin);
  float squared_diagonal = 0;
  for (Index col = 0; col < candidates.dims; ++col) {
    squared_diagonal += (box.high[col] - box.low[col]) * (box.high[col] - box.low[col]);
  }
  const Floats diagonal = square_root(broadcast<Floats>(squared_diagonal));

  out.count = 0;
  for (Index first = 0; first < candidates.count; first += lanes) {
    Floats own = {};
    Floats rival = {};
    for (Index col = 0; col < candidates.dims; ++col) {
      const Floats values = column(candidates, col, first);
      const float favoured = candidates.values[col * candidates.stride + favourite];
      const Floats corner =
          values > favoured ? broadcast<Floats>(box.high[col]) : broadcast<Floats>(box.low[col]);
      own += (corner - values) * (corner - values);
      rival += (corner - favoured) * (corner - favoured);
    }
    const Floats reach = square_root(own) + diagonal + smallest_length;
    const Floats slack = reach * (reach * (6 * margins.relative) + 4 * margins.linear);
    keep(candidates, first, at_most(own - rival, slack), out);
  }
  return out.count;
}

COVEY_INLINE Floats measure_lanes(const Columns& points, Index first, const float* centre) {
  Floats squares = {};
  for (Index col = 0; col < points.dims; ++col) {
    const Floats difference = column(points, col, first) - centre[col];
    squares += difference * difference;
  }
  return squares;
}

inline void measure_points(Columns points, const float* centre, float* measured) {
  for (Index first = 0; first < points.count; first += lanes) {
    store(measured + first, measure_lanes(points, first, centre));
  }
}

inline Index score_trial(const Columns& points, const Trial& trial, Interval& gain,
                         std::int32_t* closer) {
  Floats low = {};
  Floats high = {};
  Index listed = 0;
  for (Index first = 0; first < points.count; first += lanes) {
    const Index count = min(lanes, points.count - first);
    Floats measured = measure_lanes(points, first, trial.centre);
    if ((at_most(measured, broadcast<Floats>(trial.reach)) & first_bits(count)) == 0) continue;
    measured = counting_from(0) < static_cast<int>(count) ? measured : broadcast<Floats>(infinity);
    const SavingLimits limits = saving_limits(as<Floats>(load_first(trial.nearest + first, count)),
                                              margins_of_points(points, first, trial.margin));
    const Floats weight = trial.weights == nullptr
                              ? broadcast<Floats>(1.0F)
                              : as<Floats>(load_first(trial.weights + first, count));
    low += max(limits.low - measured, Floats{}) * weight;
    high += max(limits.high - measured, Floats{}) * weight;
    listed = append(closer, listed, counting_from(first),
                    at_most(measured, limits.high) & first_bits(count));
  }
  if (listed > 0) gain = {reduce<Reduction::sum>(low), reduce<Reduction::sum>(high)};
  return listed;
}
