#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "covey/core/random.hpp"

namespace covey::test {

/// A hash of the bits of some results.
using Digest = std::uint64_t;

/// Mixes in a number, or the size and the elements of an array or a matrix.
template <class Value>
void mix(Digest& digest, const Value& value) {
  if constexpr (std::is_scalar_v<Value>) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    digest = detail::scramble(digest + 1) ^ bits;
  } else {
    const auto size = static_cast<Index>(value.size());
    mix(digest, size);
    for (Index i = 0; i < size; ++i) mix(digest, value.data()[i]);
  }
}

template <class... Values>
Digest digest_of(const Values&... values) {
  Digest digest = 0;
  (mix(digest, values), ...);
  return detail::scramble(digest);
}

}  // namespace covey::test
