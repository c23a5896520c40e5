// A screen's `Margin`, applied to a vector of rows.

struct RowMargins {
  float relative;
  Floats linear;
  Floats squared;
};

COVEY_INLINE RowMargins margins_for(Margin margin, Floats sizes) {
  return {margin.relative, sizes * margin.linear + smallest_length, sizes * margin.squared * sizes};
}

COVEY_INLINE Floats upper_bound(Floats measured, const RowMargins& margins) {
  return square_root(max(measured, Floats{}) + margins.squared) * (1 + margins.relative) +
         margins.linear;
}

COVEY_INLINE Floats lower_bound(Floats measured, const RowMargins& margins) {
  return square_root(max(measured - margins.squared, Floats{})) * (1 - margins.relative) -
         margins.linear;
}

/// The most that the screen can measure for a true distance of `length`. As `relative` is below
/// 1 / 2, the factor is above 1 / (1 - relative).
COVEY_INLINE Floats most_measured(Floats length, const RowMargins& margins) {
  const Floats most = (length + margins.linear) * (1 + 2 * margins.relative);
  return most * most + margins.squared;
}

/// A trial centre that is measured at `D` from a row saves at most `high - D` of the row's squared
/// distance to its nearest centre, and at least `low - D`.
struct SavingLimits {
  Floats low;
  Floats high;
};

COVEY_INLINE SavingLimits saving_limits(Floats nearest, const RowMargins& margins) {
  // The screen's error grows with the distance, so its error at `nearest` covers closer centres.
  const Floats high = most_measured(square_root(nearest), margins);
  return {nearest - (high - nearest), high};
}
