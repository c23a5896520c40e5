#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "covey/core/require.hpp"

namespace covey {

/// The unit of latitudes and longitudes.
enum class Angle { degrees, radians };

/// The Earth's mean radius, for `Metric::great_circle`.
inline constexpr double earth_radius_km = 6371.0088;

/// How a method measures the distance between two rows. Every `eps`, and every distance that is
/// reported, is in the metric's unit. A method refuses a metric that it does not have.
///
/// Each metric of the density methods is a rising function of a *length*: the root of
/// `Dataset::distance` between the rows themselves, or between their images on the unit sphere.
/// Their searches work in lengths.
class Metric {
 public:
  enum class Kind { euclidean, cosine, great_circle, manhattan };

  /// The Euclidean metric.
  constexpr Metric() = default;

  static constexpr Metric euclidean() { return {}; }

  /// One minus the cosine of the angle between two rows, from 0 to 2.
  static constexpr Metric cosine() { return {Kind::cosine, Angle::radians, 1}; }

  /// The sum of the absolute differences, or L1 distance. With it, `KMeans` finds k-medians.
  static constexpr Metric manhattan() { return {Kind::manhattan, Angle::radians, 1}; }

  /// The arc between two rows of latitude and longitude on a sphere, in the unit of `radius`.
  static Metric great_circle(Angle coordinates, double radius) {
    detail::require(radius >= 1e-100 && radius <= 1e100, "radius is ", radius,
                    "; it must be from 1e-100 to 1e100");
    return {Kind::great_circle, coordinates, radius};
  }

  [[nodiscard]] constexpr Kind kind() const { return kind_; }
  [[nodiscard]] constexpr Angle coordinates() const { return coordinates_; }
  [[nodiscard]] constexpr double radius() const { return radius_; }

  friend constexpr bool operator==(const Metric&, const Metric&) = default;

  /// The distance that a length stands for. Infinity stays infinite.
  [[nodiscard]] double distance(double length) const {
    if (!is_on_sphere() || std::isinf(length)) return length;
    const double chord = std::min(length, 2.0);
    return kind_ == Kind::cosine ? chord * chord / 2 : 2 * radius_ * std::asin(chord / 2);
  }

  /// The greatest length whose distance is at most `eps`, so that an `eps` copied from a reported
  /// distance includes that pair.
  [[nodiscard]] double length_within(double eps) const {
    if (!is_on_sphere() || std::isinf(eps)) return eps;
    // Non-negative doubles order as their bits do.
    std::uint64_t within = 0;
    auto beyond = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
    while (beyond - within > 1) {
      const std::uint64_t middle = within + (beyond - within) / 2;
      (distance(std::bit_cast<double>(middle)) <= eps ? within : beyond) = middle;
    }
    return std::bit_cast<double>(within);
  }

 private:
  constexpr Metric(Kind kind, Angle coordinates, double radius)
      : kind_(kind), coordinates_(coordinates), radius_(radius) {}

  [[nodiscard]] constexpr bool is_on_sphere() const {
    return kind_ == Kind::cosine || kind_ == Kind::great_circle;
  }

  Kind kind_ = Kind::euclidean;
  Angle coordinates_ = Angle::radians;
  double radius_ = 1;
};

constexpr std::string_view name(Metric metric) {
  constexpr std::string_view names[] = {"euclidean", "cosine", "great_circle", "manhattan"};
  return names[static_cast<int>(metric.kind())];
}

}  // namespace covey
