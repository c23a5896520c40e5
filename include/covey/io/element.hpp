#pragma once

// Numbers as files store them, and their conversion to double.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"

namespace covey::detail {

struct ElementType {
  char kind = 0;         ///< As in NumPy: 'b' bool, 'i' signed, 'u' unsigned, 'f' floating point.
  int size = 0;          ///< In bytes.
  bool swapped = false;  ///< Whether the byte order is not this machine's.

  bool operator==(const ElementType&) const = default;
};

/// An IEEE 754 binary16 number.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    // A subnormal number has no leading one, and the same scale as exponent 1.
    const int significand = exponent == 0 ? fraction : fraction + 1024;
    double magnitude = significand * 0x1p-25 * (1U << std::max(exponent, 1));
    if (exponent == 31) {
      magnitude = fraction == 0 ? std::numeric_limits<double>::infinity()
                                : std::numeric_limits<double>::quiet_NaN();
    }
    return (bits >> 15) == 0 ? magnitude : -magnitude;
  }
};

/// A stored bool. Any byte is valid here, which is not so for `bool` itself.
struct Flag {
  std::uint8_t byte;

  explicit operator double() const { return byte == 0 ? 0 : 1; }
};

template <class Stored>
void decode(const char* bytes, Index count, bool swapped, double* values) {
  for (Index i = 0; i < count; ++i) {
    std::array<char, sizeof(Stored)> element{};
    std::memcpy(element.data(), bytes + i * sizeof(Stored), sizeof(Stored));
    if (swapped) std::reverse(element.begin(), element.end());
    values[i] = static_cast<double>(std::bit_cast<Stored>(element));
  }
}

using Decoder = void (*)(const char* bytes, Index count, bool swapped, double* values);

/// Null for a type that is not supported.
inline Decoder decoder_for(ElementType type) {
  const auto by_size = [type](Decoder one, Decoder two, Decoder four, Decoder eight) -> Decoder {
    if (type.size == 1) return one;
    if (type.size == 2) return two;
    if (type.size == 4) return four;
    return type.size == 8 ? eight : nullptr;
  };
  switch (type.kind) {
    case 'b':
      return by_size(decode<Flag>, nullptr, nullptr, nullptr);
    case 'i':
      return by_size(decode<std::int8_t>, decode<std::int16_t>, decode<std::int32_t>,
                     decode<std::int64_t>);
    case 'u':
      return by_size(decode<std::uint8_t>, decode<std::uint16_t>, decode<std::uint32_t>,
                     decode<std::uint64_t>);
    case 'f':
      return by_size(nullptr, decode<Half>, decode<float>, decode<double>);
    default:
      return nullptr;
  }
}

/// The element type that stores T as it lies in memory.
template <class T>
inline constexpr ElementType native_element = {std::is_floating_point_v<T> ? 'f' : 'i', sizeof(T)};

/// Whether T can take the value: exactly if T is an integer, else rounded but without overflow.
template <class T>
bool fits(double value) {
  using Limits = std::numeric_limits<T>;
  const bool in_range = value >= Limits::lowest() && value <= Limits::max();
  return Limits::is_integer ? in_range && value == std::trunc(value)
                            : in_range || !std::isfinite(value);
}

template <class T>
[[noreturn]] void refuse_misfit(double value, std::string_view file, Index row, Index col) {
  refuse(file, ", row ", row, ", column ", col, ": ", value, " does not fit a ", 8 * sizeof(T),
         "-bit ", std::is_integral_v<T> ? "integer" : "float");
}

}  // namespace covey::detail
