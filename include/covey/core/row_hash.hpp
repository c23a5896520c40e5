#pragma once

#include <bit>
#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/core/random.hpp"

namespace covey::detail {

/// Equal for rows that compare equal.
template <class T>
std::uint64_t row_hash(const T* row, Index dims) {
  std::uint64_t bits = 0;
  for (Index col = 0; col < dims; ++col) {
    // Adding zero turns -0 into 0.
    bits = (std::rotl(bits, 29) ^ std::bit_cast<std::uint64_t>(row[col] + 0.0)) * 0x9e3779b1U;
  }
  return scramble(bits);
}

}  // namespace covey::detail
