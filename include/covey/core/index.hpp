#pragma once

#include <cstdint>
#include <vector>

#include "covey/core/arithmetic.hpp"

namespace covey {

/// A size or an offset.
using Index = std::int64_t;

/// The number of a cluster, from 0.
using Label = std::int32_t;

/// One label for each row.
using Labels = std::vector<Label>;

/// The label of a row that is in no cluster.
inline constexpr Label noise = -1;

namespace detail {

constexpr Index divide_up(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

}  // namespace detail
}  // namespace covey
