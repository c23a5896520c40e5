#include "support/generators.hpp"

#include <cmath>
#include <limits>

#include "covey/core/random.hpp"

namespace covey::test {
namespace {

using detail::Random;

int whole_between(Random& random, int low, int high) {
  return low + static_cast<int>(random.below(high - low + 1));
}

/// Roughly normal, in (-2, 2).
double bell(Random& random) {
  double sum = -2;
  for (int term = 0; term < 4; ++term) sum += random.unit();
  return sum;
}

/// Rows of `offset + centre + spread * noise`, all times 2^exponent.
struct Groups {
  Index count = 12;
  double spread = 1;
  double offset = 0;
  int exponent = 0;
};

template <class T>
Matrix<T> draw_groups(Groups groups, Index rows, Index cols, Random& random) {
  const auto centres =
      tabulate(groups.count, cols, [&](Index, Index) { return 16 * random.unit() - 8; });
  Index group = 0;
  return tabulate<T>(rows, cols, [&](Index, Index col) {
    if (col == 0) group = random.below(groups.count);
    const double value = groups.offset + centres(group, col) + groups.spread * bell(random);
    return std::ldexp(value, groups.exponent);
  });
}

template <class T>
Matrix<T> draw_lattice(int most_ulps, Index rows, Index cols, Random& random) {
  const int side = cols == 1 ? 64 : cols <= 3 ? 12 : 3;
  return tabulate<T>(rows, cols, [&](Index, Index) {
    const auto ulps = static_cast<T>(whole_between(random, -most_ulps, most_ulps));
    return static_cast<T>(whole_between(random, 1, side)) *
           (1 + ulps * std::numeric_limits<T>::epsilon());
  });
}

template <class T>
Matrix<T> draw_mixed_scales(Index rows, Index cols, Random& random) {
  std::vector<int> col_exponents(cols);
  for (int& exponent : col_exponents) exponent = whole_between(random, -10, 10);
  int row_exponent = 0;
  return tabulate<T>(rows, cols, [&](Index, Index col) {
    if (col == 0) row_exponent = random.below(4) == 0 ? whole_between(random, -30, 30) : 0;
    return std::ldexp(bell(random), row_exponent + col_exponents[col]);
  });
}

template <class T>
Matrix<T> draw_duplicates(Index rows, Index cols, Random& random) {
  const Matrix<T> distinct = draw_groups<T>({}, rows / 8 + 1, cols, random);
  Index copied = 0;
  return tabulate<T>(rows, cols, [&](Index, Index col) {
    if (col == 0) copied = random.below(4) == 0 ? 0 : random.below(distinct.rows());
    return distinct(copied, col);
  });
}

double draw_weight(Weighting weighting, Random& random) {
  if (weighting == Weighting::whole) return whole_between(random, 0, 3);
  const double fraction = 1 - random.unit();
  if (weighting == Weighting::fractional) return fraction;
  return random.below(8) == 0 ? 0 : std::ldexp(1 + fraction, whole_between(random, -40, 39));
}

}  // namespace

std::string_view name(Layout layout) {
  constexpr std::string_view names[] = {"blobs",      "uniform",     "lattice",      "near ties",
                                        "far offset", "far groups",  "mixed scales", "huge",
                                        "tiny",       "heavy tails", "duplicates"};
  return names[static_cast<int>(layout)];
}

std::string_view name(Weighting weighting) {
  constexpr std::string_view names[] = {"none", "whole", "fractional", "wide"};
  return names[static_cast<int>(weighting)];
}

template <Scalar T>
Matrix<T> make_points(Layout layout, Index rows, Index cols, std::uint64_t seed) {
  constexpr bool is_float = sizeof(T) == 4;
  Random random(seed, static_cast<std::uint64_t>(layout));
  const auto groups = [&](Groups shape) { return draw_groups<T>(shape, rows, cols, random); };
  switch (layout) {
    case Layout::blobs:
      return groups({});
    case Layout::uniform:
      return tabulate<T>(rows, cols, [&](Index, Index) { return random.unit(); });
    case Layout::lattice:
      return draw_lattice<T>(0, rows, cols, random);
    case Layout::near_ties:
      return draw_lattice<T>(2, rows, cols, random);
    case Layout::far_offset:
      return groups({.offset = is_float ? 1e6 : 5e14});
    case Layout::far_groups:
      return groups({.count = 3, .spread = 1e-5});
    case Layout::mixed_scales:
      return draw_mixed_scales<T>(rows, cols, random);
    case Layout::huge:
      return groups({.exponent = is_float ? 123 : 455});
    case Layout::tiny:
      return groups({.exponent = is_float ? -120 : -480});
    case Layout::heavy_tails:
      return tabulate<T>(rows, cols, [&](Index, Index) {
        const double numerator = bell(random);
        return numerator / (1 - random.unit());
      });
    case Layout::duplicates:
      break;
  }
  return draw_duplicates<T>(rows, cols, random);
}

template <Scalar T>
std::vector<T> make_weights(Weighting weighting, Index rows, std::uint64_t seed) {
  if (weighting == Weighting::none) return {};
  Random random(seed, all_layouts.size());
  std::vector<T> weights(rows);
  for (T& weight : weights) weight = static_cast<T>(draw_weight(weighting, random));
  if (weights.front() == 0) weights.front() = 1;
  return weights;
}

template Matrix<float> make_points(Layout, Index, Index, std::uint64_t);
template Matrix<double> make_points(Layout, Index, Index, std::uint64_t);
template std::vector<float> make_weights(Weighting, Index, std::uint64_t);
template std::vector<double> make_weights(Weighting, Index, std::uint64_t);

}  // namespace covey::test
