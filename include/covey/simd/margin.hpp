#pragma once

#include "covey/core/index.hpp"

namespace covey::simd {

/// Lengths in a frame that are below this are lost to underflow; every margin includes it.
inline constexpr float smallest_length = 0x1p-50F;

/// The error of a screen. If it measures the squared distance `D` from a row of size `s`, then the
/// true distance lies between
///
///     sqrt(D - squared * s^2) * (1 - relative) - linear * s - smallest_length   and
///     sqrt(D + squared * s^2) * (1 + relative) + linear * s + smallest_length,
///
/// with room to spare for the rounding of these expressions and of the exact distance.
struct Margin {
  float relative;
  float linear;
  float squared;
};

/// A bound on a point's norm, which is its size for the list screen.
constexpr float size_of(const float* point, Index dims) {
  float size = 0;
  for (Index col = 0; col < dims; ++col) size += __builtin_fabsf(point[col]);
  return size;
}

/// The most that a screen can measure for a true distance of `length`, from a row of size `size`.
constexpr float most_measured(Margin margin, float length, float size) {
  const float most = (length + margin.linear * size + smallest_length) / (1 - margin.relative);
  return most * most + size * margin.squared * size;
}

/// The greatest true distance for which a screen can measure `measured`.
inline float longest_for(Margin margin, float measured, float size) {
  const float root = __builtin_sqrtf((measured > 0 ? measured : 0) + size * margin.squared * size);
  return root * (1 + margin.relative) + margin.linear * size + smallest_length;
}

/// The most that a screen can measure for a point that is no further than one at `measured`.
inline float most_as_near(Margin margin, float measured, float size) {
  return most_measured(margin, longest_for(margin, measured, size), size);
}

/// For a margin with no squared part: no point that is measured beyond
/// `slope * measured + per_squared_size * size^2 + least` can be as near as one at `measured`.
struct RivalLimit {
  float slope;
  float per_squared_size;
  float least;
};

/// It needs no root, as (a + b)^2 <= (1 + e) a^2 + (1 + 1 / e) b^2.
constexpr RivalLimit rival_limit(Margin margin) {
  const float growth = (1 + 4 * margin.relative) * (1 + 4 * margin.relative);
  const float weight = 4 * (1 + 0x1p12F) * growth;
  return {(1 + 0x1p-12F) * growth, 2 * weight * margin.linear * margin.linear,
          2 * weight * smallest_length * smallest_length};
}

constexpr float rival_limit(Margin margin, float measured, float size) {
  const RivalLimit limit = rival_limit(margin);
  return limit.slope * measured + limit.per_squared_size * size * size + limit.least;
}

}  // namespace covey::simd
