#pragma once

#include <bit>
#include <cstdint>

#include "covey/core/index.hpp"

namespace covey::detail {

/// SplitMix64's finaliser (Steele, Lea and Flood, 2014): every input bit moves every output bit.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// SplitMix64 with distributions of its own, since those of the standard libraries differ.
class Random {
 public:
  /// The streams of one seed are independent of each other.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + increment) + stream)) {}

  std::uint64_t bits() { return scramble(state_ += increment); }

  /// Uniform in [0, 1).
  double unit() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Uniform in [0, bound), for a positive bound.
  Index below(Index bound) {
    const auto limit = static_cast<std::uint64_t>(bound);
    const std::uint64_t mask = std::bit_ceil(limit) - 1;
    std::uint64_t value = bits() & mask;
    while (value >= limit) value = bits() & mask;
    return static_cast<Index>(value);
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15U;
  std::uint64_t state_;
};

}  // namespace covey::detail
