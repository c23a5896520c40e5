#pragma once

// Seeded inputs that are hard on screens, trees and sums.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "covey/core/points.hpp"

namespace covey::test {

enum class Layout {
  blobs,         ///< twelve groups, which overlap in few dimensions
  uniform,       ///< noise in the unit cube, where little can be pruned
  lattice,       ///< small whole numbers, so that many distances are equal
  near_ties,     ///< a lattice with each value moved by a few units in the last place
  far_offset,    ///< blobs so far from zero that only the last eight bits or so differ
  far_groups,    ///< three groups, each tiny beside the gaps between them
  mixed_scales,  ///< columns, and some rows, that differ by many powers of two
  huge,          ///< blobs whose squares overflow float; in double, near the limit of a fit
  tiny,          ///< blobs whose squares underflow float; in double, they nearly underflow too
  heavy_tails,   ///< values as from Cauchy's distribution
  duplicates,    ///< eight copies of each row on average, and one row that makes up a quarter
};

inline constexpr std::array all_layouts = {
    Layout::blobs,      Layout::uniform,     Layout::lattice,      Layout::near_ties,
    Layout::far_offset, Layout::far_groups,  Layout::mixed_scales, Layout::huge,
    Layout::tiny,       Layout::heavy_tails, Layout::duplicates};

enum class Weighting {
  none,        ///< an empty vector
  whole,       ///< 0, 1, 2 or 3
  fractional,  ///< in (0, 1], with every bit in use
  wide,        ///< from 2^-40 to 2^40, and one in eight is 0
};

inline constexpr std::array all_weightings = {Weighting::none, Weighting::whole,
                                              Weighting::fractional, Weighting::wide};

std::string_view name(Layout layout);
std::string_view name(Weighting weighting);

template <Scalar T>
Matrix<T> make_points(Layout layout, Index rows, Index cols, std::uint64_t seed = 0);

/// The first weight is never 0.
template <Scalar T>
std::vector<T> make_weights(Weighting weighting, Index rows, std::uint64_t seed = 0);

/// Points in one dimension.
template <Scalar T = double>
Matrix<T> on_a_line(std::initializer_list<std::type_identity_t<T>> values) {
  return to_matrix(Points<T>(values.begin(), std::ssize(values), 1));
}

/// The matrix with `value(row, col)` in each place, called row after row.
template <Scalar T = double, class Value>
Matrix<T> tabulate(Index rows, Index cols, const Value& value) {
  Matrix<T> matrix(rows, cols);
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) matrix(row, col) = static_cast<T>(value(row, col));
  }
  return matrix;
}

}  // namespace covey::test
