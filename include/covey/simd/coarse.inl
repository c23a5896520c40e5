// Lower bounds from products of bytes.

/// One factor must be unsigned, so a row's bytes are this much above its integers.
inline constexpr std::int32_t coarse_zeros = 0x40404040;

COVEY_INLINE Index word_count(Index pairs) { return (pairs + 2 * lanes - 1) / (2 * lanes) * lanes; }

/// The pairs of a row from `first` on, and zeros past its end.
COVEY_INLINE Ints pairs_at(const std::int16_t* row, Index first, Index pairs) {
  if (first + lanes <= pairs) return load<Ints>(row + 2 * first);
  return first < pairs ? load_first(row + 2 * first, pairs - first) : Ints{};
}

COVEY_INLINE Floats low_shorts(Ints pairs) { return to_floats(pairs << 16 >> 16); }
COVEY_INLINE Floats high_shorts(Ints pairs) { return to_floats(pairs >> 16); }

/// The least whole step at which no integer exceeds 63, and no 16-bit sum overflows. Such a sum
/// takes the low or the high halves of a run's pairs: 128 columns, whose norm rounding can raise
/// from 175 to 181. Sums may wrap round on the way, since their ends are in range.
COVEY_INLINE float coarse_step(const std::int16_t* row, Index pairs) {
  Floats largest = {};
  float squared_norm = 0;
  for (Index run = 0; run < pairs; run += coarse_run / 2) {
    Floats lows = {};
    Floats highs = {};
    for (Index first = run; first < min(pairs, run + coarse_run / 2); first += lanes) {
      const Ints values = pairs_at(row, first, pairs);
      const Floats low = low_shorts(values) * low_shorts(values);
      const Floats high = high_shorts(values) * high_shorts(values);
      lows += low;
      highs += high;
      largest = max(largest, max(low, high));
    }
    squared_norm =
        max(squared_norm, max(reduce<Reduction::sum>(lows), reduce<Reduction::sum>(highs)));
  }
  const float squared =
      max(squared_norm / (175 * 175), reduce<Reduction::greatest>(largest) / (63 * 63));
  return static_cast<float>(static_cast<int>(square_root(broadcast<Floats>(squared))[0]) + 1);
}

/// Writes the first of `rows`, with `stride` between its words, and its sizes at `place`.
[[gnu::noinline]] inline void coarsen_row(QuantizedRows rows, bool is_signed, std::int32_t* words,
                                          Index stride, const CoarseRows& sizes, Index place) {
  using Bytes [[gnu::vector_size(4 * lanes)]] = std::uint8_t;
  using Wrapping [[gnu::vector_size(4 * lanes)]] = std::uint16_t;
  const float step = coarse_step(rows.values, rows.pairs);
  const float factor = 1 / step;
  const auto zeros = as<Bytes>(broadcast<Ints>(is_signed ? 0 : coarse_zeros));
  Ints squares = {};
  for (Index word = 0; word < word_count(rows.pairs); word += lanes) {
    Wrapping rounded[2];
    COVEY_UNROLL
    for (Index half = 0; half < 2; ++half) {
      const Ints values = pairs_at(rows.values, 2 * word + half * lanes, rows.pairs);
      const Ints low = as<Ints>(in_low_bits(low_shorts(values), factor)) & 0xffff;
      rounded[half] = as<Wrapping>(low | as<Ints>(in_low_bits(high_shorts(values), factor)) << 16);
      const auto rest =
          as<Ints>(as<Wrapping>(values) - rounded[half] * static_cast<std::uint16_t>(step));
      squares += add_pair_products(Ints{}, rest, rest);
    }
    const auto bytes = as<Ints>(as<Bytes>((rounded[0] & 0xff) | rounded[1] << 8) + zeros);
    if (stride == 1) {
      store(words + word, bytes);
    } else {
      for (Index i = 0; i < lanes; ++i) words[(word + i) * stride] = bytes[i];
    }
  }
  // No residual exceeds its value, so their squares fit as the row's do.
  const Floats roots =
      square_root(Floats{static_cast<float>(reduce<Reduction::sum>(squares)), *rows.squared_norms});
  sizes.steps[place] = step * *rows.steps;
  sizes.residuals[place] = roots[0] * *rows.steps + roots[1] * 0x1p-18F;  // and float's errors
  sizes.norms[place] = roots[1];
}

inline void coarsen(QuantizedRows rows, Index count, CoarseRows out) {
  for (Index row = 0; row < count; ++row) {
    coarsen_row(rows_from(rows, row), false, out.words + row * word_count(rows.pairs), 1, out, row);
  }
}

/// Two vectors of slots hold their first words, then their second, and so on.
inline void pack_coarse_slot(QuantizedRows rows, Index slot, CoarseRows slots) {
  const Index place = slot % (2 * lanes);
  coarsen_row(rows, true, slots.words + (slot - place) * word_count(rows.pairs) + place, 2 * lanes,
              slots, slot);
}

inline constexpr Index coarse_pass_rows = accumulators / 2;
inline constexpr Index run_words = coarse_run / 4;

using CoarseSums = Ints[2];

/// The products of some rows with two vectors of slots. `zeros` has, for each run, those of a row
/// of zeros.
[[gnu::noinline]] inline void multiply_coarsely(const std::int32_t* rows, const std::int32_t* tile,
                                                Index words, const CoarseSums* zeros,
                                                CoarseSums* __restrict totals) {
  for (Index run = 0; run < words; run += run_words, ++zeros) {
    CoarseSums sums[coarse_pass_rows] = {};
    const Index last = min(words, run + run_words);
    for (Index word = run; word < last; ++word) {
      COVEY_UNROLL
      for (Index i = 0; i < 2 * coarse_pass_rows; ++i) {
        sums[i / 2][i % 2] =
            add_byte_products(sums[i / 2][i % 2], broadcast<Ints>(rows[i / 2 * words + word]),
                              load<Ints>(tile + (2 * word + i % 2) * lanes));
      }
    }
    COVEY_UNROLL
    for (Index i = 0; i < 2 * coarse_pass_rows; ++i) {
      const Ints total = byte_difference(sums[i / 2][i % 2], (*zeros)[i % 2]);
      totals[i / 2][i % 2] = run == 0 ? total : totals[i / 2][i % 2] + total;
    }
  }
}

/// With r and s the residuals of the int16 rows x and c, the coarse product is within
/// r (|c| + s) + |x| s of theirs. Gives each row the least of |c|^2 - 2 x.c that this allows.
COVEY_INLINE Floats least_scores(const CoarseRows& rows, Index first, Index words,
                                 const CoarseRows& slots, const float* squared_norms, Index slot,
                                 const CoarseSums* zeros) {
  CoarseSums products[lanes];
  for (Index done = 0; done < lanes; done += coarse_pass_rows) {
    multiply_coarsely(rows.words + (first + done) * words, slots.words + slot * words, words, zeros,
                      products + done);
  }
  Floats least[lanes];
  COVEY_UNROLL
  for (Index v = 0; v < 2; ++v, slot += lanes) {
    const Floats steps = load<Floats>(slots.steps + slot) * 2;
    const Floats residuals = load<Floats>(slots.residuals + slot) * 2;
    const Floats norms = load<Floats>(slots.norms + slot) * 2 + residuals;
    const Floats squares = load<Floats>(squared_norms + slot) * (1 - 0x1p-18F);
    COVEY_UNROLL
    for (Index i = 0; i < lanes; ++i) {
      const Index row = first + i;
      const Floats score = squares - residuals * rows.norms[row] - norms * rows.residuals[row] -
                           to_floats(products[i][v]) * steps * rows.steps[row];
      least[i] = v == 0 ? score : min(least[i], score);
    }
  }
  return reduce_each<Reduction::least, lanes>(least);
}

inline void bound_coarsely(QuantizedRows rows, CoarseRows coarse, Index count, const Tiles& group,
                           CoarseRows slots, Leaders leaders, float* lower) {
  const Index words = word_count(rows.pairs);
  for (Index slot = group.first_slot; slot < group.last_slot; slot += 2 * lanes) {
    CoarseSums zeros[most_coarse_dims / coarse_run];
    for (Index i = 0; i < 2 * words; ++i) {
      Ints& sums = zeros[i / 2 / run_words][i % 2];
      sums =
          add_byte_products(i / 2 % run_words == 0 ? Ints{} : sums, broadcast<Ints>(coarse_zeros),
                            load<Ints>(slots.words + slot * words + i * lanes));
    }
    for (Index row = 0; row < count; row += lanes) {
      const Floats squares =
          least_scores(coarse, row, words, slots, group.squared_norms, slot, zeros) +
          load<Floats>(rows.squared_norms + row) * (1 - 0x1p-18F);
      const Floats bounds =
          lower_bound(squares, margins_for(group.margin, load<Floats>(rows.steps + row)));
      store(lower + row,
            slot == group.first_slot ? bounds : min(bounds, load<Floats>(lower + row)));
      const auto least = load<Floats>(leaders.upper + row);
      store(leaders.slots + row, squares < least ? broadcast<Ints>(static_cast<std::int32_t>(slot))
                                                 : load<Ints>(leaders.slots + row));
      store(leaders.upper + row, min(squares, least));
    }
  }
}

/// Null where bytes multiply no faster than int16.
template <bool Pays = (lanes >= 8)>
constexpr CoarseKernels coarse_kernels() {
  if constexpr (Pays) return {coarsen, pack_coarse_slot, bound_coarsely};
  return {};
}
