#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/core/random.hpp"

namespace covey::detail {

/// A random order of the numbers below `count` that takes no memory: a Feistel network on the next
/// power of four, applied until it lands below `count`.
class Shuffle {
 public:
  Shuffle(Index count, Random& random)
      : count_(static_cast<std::uint64_t>(count)),
        half_bits_(static_cast<unsigned>(std::bit_width(count_ - 1) + 1) / 2) {
    for (std::uint64_t& key : keys_) key = random.bits();
  }

  /// The number at a place below `count`.
  Index operator[](Index place) const {
    std::uint64_t number = mix(static_cast<std::uint64_t>(place));
    while (number >= count_) number = mix(number);
    return static_cast<Index>(number);
  }

 private:
  [[nodiscard]] std::uint64_t mix(std::uint64_t number) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    for (const std::uint64_t key : keys_) {
      const std::uint64_t low = number & mask;
      number = low << half_bits_ | ((number >> half_bits_ ^ scramble(low + key)) & mask);
    }
    return number;
  }

  std::uint64_t count_;
  unsigned half_bits_;
  std::array<std::uint64_t, 4> keys_{};
};

}  // namespace covey::detail
