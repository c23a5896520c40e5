// Float products of the caller's rows with a few centroids. For so few, rounding the rows to int16
// would cost more than it saves, and most of a tile would be empty.

/// The rows that are measured together.
inline constexpr Index strip_vectors = 4;
inline constexpr Index strip_rows = strip_vectors * lanes;

using StripValues = Floats[strip_vectors];

/// For each row of a strip, sums over the columns so far.
struct StripSums {
  StripValues squared_norms;
  StripValues products[most_few_centroids];
};

struct Strip {
  RowBatch batches[strip_vectors];
  StripSums sums;
};

/// Memory that is fetched bit by bit during the products, as a burst would stall them.
struct Fetch {
  const char* next;
  Index step;
};

/// Adds the products of transposed columns with `Count` centroids from `place` on. The first two
/// also take the rows' norms, for which their pass has registers to spare.
template <Index Count, bool TakesNorms>
COVEY_INLINE void add_pass(const StripValues* columns, Index first, Index last,
                           const FewCentroids& centroids, Index place, StripSums& totals,
                           Fetch& fetch) {
  StripValues sums[Count + 1] = {};
  const float* factors = centroids.factors + place * centroids.stride;
  for (Index col = first; col < last; ++col) {
    COVEY_UNROLL
    for (Index i = 0; i < lanes / 4; ++i, fetch.next += fetch.step) __builtin_prefetch(fetch.next);
    COVEY_UNROLL
    for (Index v = 0; v < strip_vectors; ++v) {
      const Floats values = columns[col - first][v];
      COVEY_UNROLL
      for (Index i = 0; i < Count; ++i) sums[i][v] += values * factors[i * centroids.stride + col];
      if constexpr (TakesNorms) sums[Count][v] += values * values;
    }
  }
  COVEY_UNROLL
  for (Index i = 0; i < Count + (TakesNorms ? 1 : 0); ++i) {
    Floats* total = i < Count ? totals.products[place + i] : totals.squared_norms;
    COVEY_UNROLL
    for (Index v = 0; v < strip_vectors; ++v) {
      total[v] = first == 0 ? sums[i][v] : total[v] + sums[i][v];
    }
  }
}

[[gnu::noinline]] inline void add_columns(const StripValues* columns, Index first, Index last,
                                          const FewCentroids& centroids, StripSums& totals,
                                          Fetch fetch) {
  add_pass<2, true>(columns, first, last, centroids, 0, totals, fetch);
  Index place = 2;
  for (; place + 3 <= centroids.count && place + 4 != centroids.count; place += 3) {
    add_pass<3, false>(columns, first, last, centroids, place, totals, fetch);
  }
  for (; place + 2 <= centroids.count; place += 2) {
    add_pass<2, false>(columns, first, last, centroids, place, totals, fetch);
  }
  if (place < centroids.count)
    add_pass<1, false>(columns, first, last, centroids, place, totals, fetch);
}

/// With a row in each lane: for short rows, and for those that are stored by columns.
template <class T>
COVEY_INLINE void multiply_across(const StridedRows<T>& rows, const RowBatch* batches,
                                  FrameMap<T> frame, const FewCentroids& centroids,
                                  StripSums& totals) {
  StripValues columns[most_few_terms];
  // Dense rows follow these, and a column of a strip is as large as `lanes / 4` whole steps.
  const Index passes = (centroids.count + 3) / 3;
  const Fetch fetch = {reinterpret_cast<const char*>(
                           rows.data + batches[strip_vectors - 1].rows[lanes] * rows.row_stride),
                       rows.row_stride == rows.dims ? 16 * Index{sizeof(T)} / passes : 0};
  for (Index first = 0; first < rows.dims; first += most_few_terms) {
    const Index last = min(rows.dims, first + most_few_terms);
    for (Index v = 0; v < strip_vectors; ++v) {
      transpose(rows, batches[v], frame, first, last, reinterpret_cast<float*>(columns) + v * lanes,
                strip_rows);
    }
    add_columns(columns, first, last, centroids, totals, fetch);
  }
}

template <Index Count>
COVEY_INLINE void add_products(Floats values, const float* factors, Index stride,
                               Floats (&sums)[Count + 1]) {
  COVEY_UNROLL
  for (Index i = 0; i < Count; ++i) sums[i] += values * load<Floats>(factors + i * stride);
  sums[Count] += values * values;
}

/// Lane by lane, the products of `dims` columns of some rows with `Count` centroids, and then their
/// squares. `rows[ahead + i]` is fetched while row `i` is read.
template <Index Count, class T>
[[gnu::noinline]] void multiply_rows(const T* const* rows, Index ahead, Index dims,
                                     FrameMap<T> frame, const float* factors, Index stride,
                                     Floats (*__restrict products)[lanes]) {
  for (Index i = 0; i < lanes; ++i) {
    Floats sums[Count + 1] = {};
    const T* row = rows[i];
    const T* later = rows[ahead + i];
    Index col = 0;
    for (; col + lanes <= dims; col += lanes) {
      __builtin_prefetch(later + col);
      if constexpr (sizeof(T) * lanes > 64) __builtin_prefetch(later + col + double_lanes);
      add_products<Count>(in_frame<true>(row, frame, col, lanes), factors + col, stride, sums);
    }
    __builtin_prefetch(later + dims - 1);
    if (col < dims) {
      add_products<Count>(in_frame<false>(row, frame, col, dims - col), factors + col, stride,
                          sums);
    }
    COVEY_UNROLL
    for (Index j = 0; j <= Count; ++j) products[j][i] = sums[j];
  }
}

template <class T>
inline constexpr decltype(&multiply_rows<2, T>) multipliers[] = {
    multiply_rows<1, T>, multiply_rows<2, T>, multiply_rows<3, T>, multiply_rows<4, T>,
    multiply_rows<5, T>, multiply_rows<6, T>, multiply_rows<7, T>, multiply_rows<8, T>};

/// Adds up each row's lanes, into the total of the columns before `first`.
COVEY_INLINE void add_lanes(const Floats* rows, Index first, Floats& total) {
  const Floats sums = sum_each<lanes>(rows);
  total = first == 0 ? sums : total + sums;
}

/// With a column in each lane, for vector `v` of a strip. Long rows then need no transposing.
template <class T>
COVEY_INLINE void multiply_along(const StridedRows<T>& from, const std::int32_t* listed, Index v,
                                 FrameMap<T> frame, const FewCentroids& centroids,
                                 StripSums& totals) {
  constexpr Index most_cols = lanes < 8 ? most_few_terms * lanes : 512;  // keeps factors in cache
  const Index ahead =
      min(lanes, rows_ahead(Rows<T>{from.data, lanes, min(from.dims, most_cols), 0}));
  for (Index first = 0; first < from.dims; first += most_cols) {
    const Index dims = min(most_cols, from.dims - first);
    const bool is_last = first + dims == from.dims;
    const T* rows[2 * lanes];
    for (Index i = 0; i < lanes; ++i) {
      rows[i] = from.data + listed[i] * from.row_stride + first;
      rows[lanes + i] = is_last ? from.data + listed[lanes + i] * from.row_stride : rows[i] + dims;
    }
    for (Index place = 0; place == 0 || place < centroids.count; place += 8) {
      const Index count = max(Index{1}, min(Index{8}, centroids.count - place));
      Floats products[9][lanes];
      multipliers<T>[count - 1](rows, ahead, dims, {frame.origin + first, frame.scale},
                                centroids.factors + place * centroids.stride + first,
                                centroids.stride, products);
      for (Index i = 0; i < count; ++i)
        add_lanes(products[i], first, totals.products[place + i][v]);
      if (place == 0) add_lanes(products[count], first, totals.squared_norms[v]);
    }
  }
}

/// Each score is lowered by its own error. So the second least bounds all rivals, and a far
/// centroid costs the near ones no precision. Values that are not finite leave no lead.
[[gnu::noinline]] inline void find_leads(const StripSums& strip, const FewCentroids& centroids,
                                         Index count, Leads found) {
  const float error = centroids.error;
  for (Index row = 0; row < count; row += lanes) {
    const Floats squared_norms = strip.squared_norms[row / lanes];
    const Floats sizes = square_root(squared_norms) + smallest_length;
    const Floats slopes = sizes * (2 * error);
    Floats first = {};
    auto second = broadcast<Floats>(infinity);
    Floats first_error = {};
    auto labels = broadcast<Ints>(centroids.pivot);
    for (Label place = 0; place < centroids.count; ++place) {
      const float norm = centroids.norms[place];
      const Floats own_error = (slopes + error * norm) * norm;
      const Floats score =
          strip.products[place][row / lanes] + centroids.squared_norms[place] - own_error;
      const Ints wins = score < first;
      labels = wins ? broadcast<Ints>(label_at(centroids, place)) : labels;
      first_error = wins ? own_error : first_error;
      second = min(second, max(first, score));
      first = min(first, score);
    }
    const Floats squared_upper =
        max(squared_norms + first, Floats{}) + 2 * first_error + sizes * error * sizes;
    // A lead must also outweigh the rounding of the exact distances.
    const Floats lead =
        (second - first) * (1 - 0x1p-22F) - 2 * first_error - squared_upper * 0x1p-30F;
    store(found.labels + row, lead > 0 ? labels : broadcast<Ints>(noise));
    store(found.upper + row,
          lead > 0 ? square_root(squared_upper) * (1 + 0x1p-20F) : broadcast<Floats>(infinity));
    store(found.least + row, lead);
  }
}

/// Multiplies the strip that starts at entry `first` of a list. Returns how many rows it has.
template <class T>
[[gnu::noinline]] Index multiply_strip(const StridedRows<T>& rows, RowList list, Index first,
                                       FrameMap<T> frame, const FewCentroids& centroids,
                                       Strip& strip) {
  const Index count = min(strip_rows, list.count - first);
  for (Index v = 0; v < strip_vectors; ++v) {
    strip.batches[v] = batch_at(list, min(first + v * lanes, list.count - 1));
  }
  // Adding up the lanes costs more with each centroid, and transposing with each column.
  if (rows.col_stride == 1 && rows.dims >= (12 + centroids.count) * lanes / 2) {
    for (Index v = 0; v * lanes < count; ++v) {
      multiply_along(rows, strip.batches[v].rows, v, frame, centroids, strip.sums);
    }
  } else {
    multiply_across(rows, strip.batches, frame, centroids, strip.sums);
  }
  return count;
}

/// Rows whose squares have overflowed, or may have underflowed, become NaN and so get no lead.
inline void scale_to_radius(StripSums& strip, const FewCentroids& centroids, Index count) {
  for (Index v = 0; v * lanes < count; ++v) {
    const Floats squared = strip.squared_norms[v];
    const Floats factor = squared > 0x1p-60F ? centroids.radius / square_root(squared)
                                             : broadcast<Floats>(__builtin_nanf(""));
    strip.squared_norms[v] = squared * factor * factor;
    for (Index place = 0; place < centroids.count; ++place) strip.products[place][v] *= factor;
  }
}

template <class T>
void nearest_of_few(const StridedRows<T>& rows, RowList list, FrameMap<T> frame,
                    const FewCentroids& centroids, Leads found) {
  Strip strip;
  for (Index done = 0; done < list.count; done += strip_rows) {
    const Index count = multiply_strip(rows, list, done, frame, centroids, strip);
    if (centroids.radius > 0) scale_to_radius(strip.sums, centroids, count);
    find_leads(strip.sums, centroids, count,
               {found.labels + done, found.upper + done, found.least + done});
  }
}

/// Lane by lane, bounds on what each trial saves.
struct Savings {
  Floats low[tile_size];
  Floats high[tile_size];
};

/// A squared distance is a score and a squared norm, and so is off by `error * (|x| + |c|)^2`.
/// The slack on top of that covers the roundings here, and that of `nearest`.
[[gnu::noinline]] inline void add_savings(const Strip& strip, const FewCentroids& trials,
                                          Index count, SeededRows seeded, Savings& savings) {
  constexpr float slack = 0x1p-21F;
  for (Index v = 0; v * lanes < count; ++v) {
    const RowBatch& batch = strip.batches[v];
    float nearest[lanes];
    float weights[lanes];
    gather(seeded.nearest, batch, nearest);
    store(weights, broadcast<Floats>(1.0F));
    if (seeded.weights != nullptr) gather(seeded.weights, batch, weights);
    const Floats squared_norms = strip.sums.squared_norms[v];
    const Floats sizes = square_root(squared_norms) + smallest_length;
    const Ints is_row = counting_from(0) < static_cast<std::int32_t>(batch.count);
    const Floats weight = is_row ? load<Floats>(weights) : Floats{};
    const Floats pivot_saving = load<Floats>(nearest) - squared_norms;
    Ints closer = {};
    for (Label place = 0; place <= trials.count; ++place) {
      const bool is_pivot = place == trials.count;
      const Label trial = is_pivot ? trials.pivot : label_at(trials, place);
      Floats reach = sizes;
      Floats saving = pivot_saving;
      if (!is_pivot) {
        reach += trials.norms[place];
        saving -= strip.sums.products[place][v] + trials.squared_norms[place];
      }
      const Floats error = reach * (trials.error + slack) * reach + load<Floats>(nearest) * slack;
      savings.low[trial] += max(saving - error, Floats{}) * weight;
      savings.high[trial] += max(saving + error, Floats{}) * weight;
      closer |= (saving + error >= 0) & (1 << trial);
    }
    store(seeded.closer + v * lanes, __builtin_convertvector(closer, HalfShorts));
  }
}

template <class T>
void score_few_trials(const StridedRows<T>& rows, RowList list, FrameMap<T> frame,
                      const FewCentroids& trials, SeededRows seeded, TrialGains& gains) {
  Strip strip;
  Savings savings = {};
  for (Index done = 0; done < list.count; done += strip_rows, seeded.closer += strip_rows) {
    const Index count = multiply_strip(rows, list, done, frame, trials, strip);
    add_savings(strip, trials, count, seeded, savings);
  }
  for (Index trial = 0; trial <= trials.count; ++trial) {
    gains.low[trial] = reduce<Reduction::sum>(savings.low[trial]);
    gains.high[trial] = reduce<Reduction::sum>(savings.high[trial]);
  }
}

inline Index record_leads(RowList list, Leads found, KeptLeads leads, std::int32_t* news) {
  Index listed = 0;
  for (Index first = 0; first < list.count; first += lanes) {
    const RowBatch batch = batch_at(list, first);
    const auto labels = load<Ints>(found.labels + first);
    Ints before = {};
    if (batch.is_run) {
      before = load<Ints>(leads.labels + batch.rows[0]);
    } else {
      COVEY_UNROLL
      for (Index i = 0; i < lanes; ++i) before[i] = leads.labels[batch.rows[i]];
    }
    scatter(load<Floats>(found.upper + first), batch, leads.upper);
    scatter(load<Floats>(found.least + first), batch, leads.least);
    listed = append(news, listed, counting_from(first),
                    bits_of((labels != before) | (labels < 0)) & first_bits(batch.count));
  }
  return listed;
}

inline Index follow_leads(Index first, Index last, const FewMoves& moves, KeptLeads leads,
                          std::int32_t* rows) {
  constexpr float rounding = 0x1p-20F;
  Index listed = 0;
  for (Index row = first; row < last; row += lanes) {
    const Ints labels = load_first(leads.labels + row, min(lanes, last - row));
    const auto upper = load<Floats>(leads.upper + row);
    const auto lead = load<Floats>(leads.least + row);
    Floats new_upper = upper;
    Floats new_lead = lead;
    for (Label own = 0; own < moves.count; ++own) {
      auto least = broadcast<Floats>(infinity);
      for (Label rival = 0; rival < moves.count; ++rival) {
        const LeadChange change = moves.changes[own][rival];
        if (rival == own) continue;
        least = min(least, lead * change.factor + change.offset - upper * change.turn);
      }
      new_lead = labels == own ? least : new_lead;
      new_upper = labels == own ? (upper + moves.drifts[own]) * (1 + rounding) : new_upper;
    }
    store(leads.upper + row, new_upper);
    store(leads.least + row, new_lead);
    // A lead must also outweigh the rounding of the exact distances.
    const unsigned open = at_most(new_lead, new_upper * rounding * new_upper);
    listed = append(rows, listed, counting_from(row), open & first_bits(last - row));
  }
  return listed;
}
