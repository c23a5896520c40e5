#pragma once

// The kernels' source, and the constants and records that it shares with the host.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "covey/backend/gpu/runtime.hpp"
#include "covey/core/points.hpp"
#include "covey/simd/margin.hpp"

namespace covey::detail::gpu {

/// The rows, and the centroids, that a block of the screen multiplies at once.
inline constexpr Index tile_size = 128;

/// The most groups of tiles: one for each bit of a word.
inline constexpr Index most_groups = 32;

/// The digits of a trial's exact gain.
inline constexpr Index gain_digits = 68;

/// The values that one thread of a scan takes.
inline constexpr Index scan_run = 64;

/// What the kernels count in one chunk of an assignment.
struct Counters {
  Index moved;                // rows
  Index measured;             // distances, in a tree
  Index listed[most_groups];  // the rows that need each group
};

// The kernel files describe these.
struct Quad {
  float at[4];
};
struct Size {
  float squared_norm;
  float unit;
};
struct Leaders {
  float best;
  float second;
  std::int32_t place;
  std::int32_t rivals;
};
struct Standing {
  float upper;
  float own_lower;
  std::uint32_t needs;
};
struct Move {
  std::int32_t row;
  Label from;
  Label to;
};
struct Nearest {
  double squared;
  Index centre;
};
struct Approach {
  double squared;
  Index row;
};
struct Node {
  std::int32_t after;
  std::int32_t first;
  std::int32_t last;
  std::int32_t is_leaf;
};

template <class... Values>
inline constexpr Index bytes_of = (Index{sizeof(Values)} + ...);

inline std::string common_source() {
  static_assert(simd::smallest_length == 0x1p-50F);
  std::string source = "#define SMALLEST_LENGTH 0x1p-50f\n";
  for (const auto& [name, value] : {std::pair<std::string, Index>{"BLOCK_THREADS", block_threads},
                                    {"TILE", tile_size},
                                    {"CELL", 8},
                                    {"GAIN_DIGITS", gain_digits},
                                    {"SCAN_RUN", scan_run},
                                    {"MOVED", offsetof(Counters, moved) / sizeof(Index)},
                                    {"MEASURED", offsetof(Counters, measured) / sizeof(Index)},
                                    {"LISTED", offsetof(Counters, listed) / sizeof(Index)}}) {
    source += "#define " + name + " " + std::to_string(value) + "\n";
  }
  return source +
#include "covey/backend/gpu/kernels/dialect.cl"
#include "covey/backend/gpu/kernels/types.cl"
      ;
}

template <Scalar T>
std::string rows_source() {
  return common_source() + (sizeof(T) == 4 ? "typedef float Real;" : "typedef double Real;") +
  // clang-format off
#include "covey/backend/gpu/kernels/rows.cl"
#include "covey/backend/gpu/kernels/images.cl"
#include "covey/backend/gpu/kernels/labels.cl"
#include "covey/backend/gpu/kernels/sums.cl"
#include "covey/backend/gpu/kernels/seeding.cl"
#include "covey/backend/gpu/kernels/tree.cl"
#include "covey/backend/gpu/kernels/graph.cl"
      ;
  // clang-format on
}

template <bool InLimbs>
std::string screen_source() {
  const char* floats =
#include "covey/backend/gpu/kernels/float_product.cl"
      ;
  const char* limbs =
#include "covey/backend/gpu/kernels/limb_product.cl"
      ;
  return common_source() + (InLimbs ? limbs : floats) +
#include "covey/backend/gpu/kernels/screen.cl"
      ;
}

/// Every kernel but the screen.
template <Scalar T>
inline constexpr Program rows_program = {sizeof(T) == 4 ? "float rows" : "double rows",
                                         rows_source<T>};

inline constexpr Program float_screen_program = {"float screen", screen_source<false>};
inline constexpr Program limb_screen_program = {"limb screen", screen_source<true>};

}  // namespace covey::detail::gpu
