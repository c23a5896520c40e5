// Float differences from rows, as the caller stores them, to a few centroids. For so few, rounding
// the rows to int16 would cost more than it saves.

/// Lane by lane, the squared differences between a row and two centroids. Each centroid is the
/// origin of a frame of its own.
template <class T>
COVEY_INLINE void add_squares(const T* row, const T* later, Index dims, FrameMap<T> first,
                              FrameMap<T> second, Floats (&sums)[2]) {
  Index col = 0;
  for (; col + lanes <= dims; col += lanes) {
    __builtin_prefetch(later + col);
    if constexpr (sizeof(T) * lanes > 64) __builtin_prefetch(later + col + double_lanes);
    const Floats gaps[] = {in_frame<true>(row, first, col, lanes),
                           in_frame<true>(row, second, col, lanes)};
    sums[0] += gaps[0] * gaps[0];
    sums[1] += gaps[1] * gaps[1];
  }
  if (col == dims) return;
  __builtin_prefetch(later + col);
  const Floats gaps[] = {in_frame<false>(row, first, col, dims - col),
                         in_frame<false>(row, second, col, dims - col)};
  sums[0] += gaps[0] * gaps[0];
  sums[1] += gaps[1] * gaps[1];
}

template <class T>
Index nearest_of_few(Rows<T> rows, RowList list, FewCentroids<T> centroids, Leads leads,
                     std::int32_t* news) {
  Index listed = 0;
  const RowMargins margins = margins_for(centroids.margin, Floats{});
  const Index ahead = min(lanes, 2 * rows_ahead(rows));
  Floats squares[2][lanes] = {};
  for (Index first = 0; first < list.count; first += lanes) {
    const RowBatch batch = batch_at(list, first);
    NearestTwo found = nothing_found();
    for (Label label = 0; label < centroids.count; label += 2) {
      const T* centroid = centroids.values + label * centroids.stride;
      const bool is_pair = label + 1 < centroids.count;
      for (Index i = 0; i < batch.count; ++i) {
        Floats sums[2] = {};
        add_squares(rows.data + batch.rows[i] * rows.stride,
                    rows.data + batch.rows[i + ahead] * rows.stride, rows.dims,
                    {centroid, centroids.scale},
                    {centroid + (is_pair ? centroids.stride : 0), centroids.scale}, sums);
        squares[0][i] = sums[0];
        squares[1][i] = sums[1];
      }
      for (Label side = 0; side < (is_pair ? 2 : 1); ++side) {
        offer(found, sum_each<lanes>(squares[side]), broadcast<Ints>(label + side));
      }
    }
    const Floats upper = upper_bound(as<Floats>(found.first), margins);
    const Floats runner_up = lower_bound(as<Floats>(found.second), margins);
    // The margins have room for the rounding of this product.
    const Floats lead = max(runner_up - upper, Floats{}) * (runner_up + upper);
    for (Index i = 0; i < batch.count; ++i) {
      const std::int32_t row = batch.rows[i];
      news[listed] = row;
      listed +=
          static_cast<int>(leads.labels[row] != found.ids[i]) | static_cast<int>(lead[i] <= 0);
      leads.labels[row] = found.ids[i];
      leads.upper[row] = upper[i];
      leads.least[row] = lead[i];
    }
  }
  return listed;
}
