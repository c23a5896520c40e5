#pragma once

// The quick way through a table's commonest cell: a bare number that ends at the separator.

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "table/numbers.hpp"

namespace covey::cli {

/// Appends a run of digits to `number`, and returns the run's end. It takes up to eight at a time,
/// with no branch on their count, which would often be guessed wrong.
inline const char* append_digits(const char* text, const char* end, std::uint64_t& number) {
  static constexpr std::uint64_t powers[] = {1,       10,        100,        1'000,      10'000,
                                             100'000, 1'000'000, 10'000'000, 100'000'000};
  while (std::endian::native == std::endian::little && end - text >= 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    word ^= 0x3030303030303030U;
    const std::uint64_t above_nine = (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
    const int count = std::countr_zero(above_nine) / 8;
    if (count == 0) return text;
    word <<= 64 - 8 * count;  // leading zeros take the place of what follows the digits
    word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FFU;
    word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFFU;
    number = number * powers[count] + ((word * 10'000 + (word >> 32U)) & 0xFFFFFFFFU);
    if (count < 8) return text + count;
    text += 8;
  }
  for (; is_digit(*text); ++text) number = 10 * number + (*text - '0');
  return text;
}

/// Sets `value` to the nearest double to digits / 10^decimals, if one division is sure to give it.
inline bool divide_exactly(std::uint64_t digits, std::ptrdiff_t decimals, double& value) {
  static constexpr double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
  if (std::numeric_limits<long double>::digits == 64 && digits >> 53U != 0) {
    // Both terms are exact in x87's 64 bits. Rounding again, to 53, can err only from a tie.
    const long double quotient = static_cast<long double>(digits) / powers[decimals];
    std::uint64_t mantissa = 0;
    std::memcpy(&mantissa, &quotient, sizeof mantissa);
    value = static_cast<double>(quotient);
    return (mantissa & 0x7FFU) != 0x400U;
  }
  value = static_cast<double>(static_cast<std::int64_t>(digits)) / powers[decimals];
  return digits >> 53U == 0;  // Both terms are then exact, so it rounds once (Clinger).
}

/// Reads the finite number with a decimal point that starts at `text`, rounded as `std::from_chars`
/// does. Returns its end, or null. The record must be followed by a line end or a NUL.
inline const char* read_plain_number(const char* text, const char* end, double& value) {
  constexpr std::ptrdiff_t most_characters = 19;  // so that the digits fit 64 bits
  const bool is_negative = *text == '-';
  const char* first = text + (is_negative ? 1 : 0);
  std::uint64_t digits = 0;
  const char* point = append_digits(first, end, digits);
  const char* next = *point == '.' ? append_digits(point + 1, end, digits) : point;
  if (point > first && next - first <= most_characters && *next != 'e' && *next != 'E' &&
      divide_exactly(digits, next > point ? next - point - 1 : 0, value)) {
    static constexpr double signs[] = {1, -1};  // A branch here would often be guessed wrong.
    value *= signs[is_negative ? 1 : 0];
    return next;
  }
  const auto [stop, error] = std::from_chars(text, end, value);
  return error == std::errc() && std::isfinite(value) ? stop : nullptr;
}

}  // namespace covey::cli
