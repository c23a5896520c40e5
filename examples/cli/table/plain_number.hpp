#pragma once

// The quick way through a table's commonest cell: a bare number that ends at the separator.

#include <charconv>
#include <cmath>
#include <cstdint>

#include "table/numbers.hpp"

namespace covey::cli {

/// Reads the finite number with a decimal point that starts at `text`, rounded as `std::from_chars`
/// does. Returns its end, or null. The record must be followed by a line end or a NUL.
/// `was_long` remembers whether the last number was too long for the short cut.
inline const char* read_plain_number(const char* text, const char* end, double& value,
                                     bool& was_long) {
  static constexpr double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  constexpr std::ptrdiff_t most_digits = 15;
  const auto read_any = [&]() -> const char* {
    const auto [stop, error] = std::from_chars(text, end, value);
    was_long = stop - text > most_digits;
    return error == std::errc() && std::isfinite(value) ? stop : nullptr;
  };
  if (was_long) return read_any();

  const bool is_negative = *text == '-';
  const char* first = text + (is_negative ? 1 : 0);
  const char* next = first;
  std::uint64_t digits = 0;
  for (; is_digit(*next); ++next) digits = 10 * digits + (*next - '0');
  const char* point = next;
  if (*next == '.') {
    for (++next; is_digit(*next); ++next) digits = 10 * digits + (*next - '0');
  }
  // Up to 15 digits and their power of ten are exact, so the division rounds once (Clinger).
  if (point > first && next - first <= most_digits && *next != 'e' && *next != 'E') {
    constexpr double signs[] = {1, -1};
    value = signs[is_negative ? 1 : 0] * static_cast<double>(static_cast<std::int64_t>(digits)) /
            powers[next > point ? next - point - 1 : 0];
    return next;
  }
  return read_any();
}

}  // namespace covey::cli
