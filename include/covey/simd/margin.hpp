#pragma once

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

/// The most that a screen can measure for a true distance of `length`, from a row of size `size`.
constexpr float most_measured(Margin margin, float length, float size) {
  const float most = (length + margin.linear * size + smallest_length) / (1 - margin.relative);
  return most * most + size * margin.squared * size;
}

}  // namespace covey::simd
