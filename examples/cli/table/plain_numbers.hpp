#pragma once

// The quick way through a table's commonest cell, a bare number. It takes under half the time of
// `std::from_chars` or fast_float, which cannot start on a number until they have ended the last.

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "table/numbers.hpp"
#include "table/records.hpp"

namespace covey::cli {

/// Reads numbers such as -1.5 and 2e-03 within a `Record`, rounded as `std::from_chars` does.
class PlainNumbers {
 public:
  explicit PlainNumbers(char decimal_mark) : mark_(decimal_mark) {}

  /// Must come before the record's numbers are read.
  void scan(const Record& record);

  /// Returns the end of the finite number that starts at `text`, or null if there is none or it is
  /// better left to `parse_number`.
  [[gnu::always_inline]] const char* read(const char* text, double& value) const;

 private:
  const char* read_slowly(const char* text, double& value) const {
    if (mark_ != '.') return nullptr;
    double parsed = 0;  // so that `value` can stay in a register
    const auto [stop, error] = std::from_chars(text, record_.data() + record_.size(), parsed);
    value = parsed;
    return error == std::errc() && std::isfinite(value) ? stop : nullptr;
  }

  char mark_;
  std::string_view record_;
  std::vector<std::uint16_t> non_digits_;  ///< a bit for each byte of the record
};

#ifdef __x86_64__

namespace digits {

inline __m128i load(const char* bytes) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
}

/// Selects the digits' values in the last `count` bytes of 16. `count` is from -16 to 32.
inline __m128i last(Index count) {
  static constexpr auto masks = [] {
    std::array<char, 64> bytes{};
    for (int i = 32; i < 64; ++i) bytes[i] = 0x0F;
    return bytes;
  }();
  return load(masks.data() + 16 + count);
}

/// The last 16 of `count` digits that stop at `end`, as four numbers of four digits. `gap` bytes
/// stand before the last `decimals` of them.
inline __m128i in_fours(const char* end, Index count, Index decimals, Index gap) {
  const __m128i fraction = _mm_and_si128(load(end - 16), last(decimals));
  const __m128i whole = _mm_and_si128(load(end - 16 - gap), last(count));
  const __m128i ones = _mm_or_si128(fraction, _mm_andnot_si128(last(decimals), whole));
  const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)), 8);
  return _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
}

inline std::uint64_t joined(__m128i fours) {
  const std::uint64_t eights = _mm_cvtsi128_si64(
      _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10'000)));
  return (eights & 0xFFFF'FFFFU) * 100'000'000 + (eights >> 32U);
}

__extension__ using Wide = unsigned __int128;

/// 5^27 is the last power that fits 63 bits.
inline constexpr Index most_power = 27;

/// A power of ten as mantissa * 2^exponent. The mantissa fills its 64 bits, and is rounded down.
struct Power {
  std::uint64_t mantissa;
  Index exponent;
};

inline constexpr auto powers_of_ten = [] {
  std::array<Power, 2 * most_power + 1> powers{};
  std::uint64_t five = 1;
  for (Index n = 0; n <= most_power; ++n, five *= 5) {
    const int bits = 64 - std::countl_zero(five);
    powers[most_power - n] = {static_cast<std::uint64_t>((Wide{1} << (63 + bits)) / five),
                              -n - 63 - bits};
    powers[most_power + n] = {five << (64 - bits), n + bits - 64};
  }
  return powers;
}();

/// Sets `value` to the nearest double to number * 10^power, if one product settles it (after Eisel
/// and Lemire). Rounding the power and the product down takes less than 1/2 + 1 from the product's
/// top 63 bits, so it is settled if they round as they do with 2 added.
inline bool scale(std::uint64_t number, Index power, double& value) {
  value = 0;
  if (number == 0) return true;
  if (power < -most_power || power > most_power) return false;
  const auto [mantissa, exponent] = powers_of_ten[most_power + power];
  const int shift = std::countl_zero(number);
  const auto top = static_cast<std::int64_t>(Wide{number << shift} * mantissa >> 65U);
  value = static_cast<double>(top) * std::bit_cast<double>((1023 + 65 + exponent - shift) << 52U);
  return static_cast<double>(top) == static_cast<double>(top + 2);
}

}  // namespace digits

inline void PlainNumbers::scan(const Record& record) {
  record_ = record.text;
  const std::size_t words = record_.size() / 16 + 4;
  static_assert(Record::margin >= 4 * Index{16});
  if (non_digits_.size() < words) non_digits_.resize(2 * words);
  for (std::size_t i = 0; i < words; ++i) {
    // '0' becomes the least signed byte, so that one comparison tests both ends of the range.
    const __m128i shifted =
        _mm_add_epi8(digits::load(record_.data() + 16 * i), _mm_set1_epi8(128 - '0'));
    non_digits_[i] = static_cast<std::uint16_t>(
        _mm_movemask_epi8(_mm_cmpgt_epi8(shifted, _mm_set1_epi8(-128 + 9))));
  }
}

inline const char* PlainNumbers::read(const char* text, double& value) const {
  constexpr Index most_digits = 19;        // so that they fit 64 bits
  constexpr Index most_short_digits = 12;  // Up to 15 would do, but real files waver around that.
  static constexpr double signs[] = {1, -1};  // A branch on the sign would often be guessed wrong.
  static constexpr double divisors[most_short_digits + 1] = {1,   1e1, 1e2, 1e3,  1e4,  1e5, 1e6,
                                                             1e7, 1e8, 1e9, 1e10, 1e11, 1e12};

  const std::size_t place = text - record_.data();
  const unsigned sign = *text == '-' ? 1 : 0;
  std::uint64_t stops = 0;
  std::memcpy(&stops, reinterpret_cast<const char*>(non_digits_.data()) + place / 8, sizeof stops);
  stops = (stops >> place % 8 ^ sign) | std::uint64_t{3} << 32U;  // Longer runs are cut off.

  const Index whole_end = std::countr_zero(stops);
  Index length = whole_end;
  Index gap = 0;
  if (text[whole_end] == mark_) {
    length = std::countr_zero(stops & (stops - 1));
    gap = 1;
  }
  const Index decimals = length - whole_end - gap;
  const Index count = length - gap - sign;
  if (count == 0) return nullptr;
  if (count > most_digits || decimals < gap) return read_slowly(text, value);

  const char* end = text + length;
  std::uint64_t number = digits::joined(digits::in_fours(end, count, decimals, gap));
  const bool has_exponent = *end == 'e' || *end == 'E';
  if (count <= most_short_digits && !has_exponent) {
    // Both terms are exact, so it rounds once (Clinger).
    value =
        static_cast<double>(static_cast<std::int64_t>(number)) / divisors[decimals] * signs[sign];
    return end;
  }

  const __m128i leading = digits::in_fours(end - 16, count - 16, decimals - 16, gap);
  number += _mm_cvtsi128_si32(_mm_srli_si128(leading, 12)) * std::uint64_t{10'000'000'000'000'000};
  Index power = -decimals;
  if (has_exponent) {
    // As printf writes it: a sign and two digits.
    if ((end[1] != '+' && end[1] != '-') || (stops >> (length + 2) & 7U) != 4) {
      return read_slowly(text, value);
    }
    power += (end[1] == '-' ? -1 : 1) * (10 * (end[2] - '0') + end[3] - '0');
    end += 4;
  }
  if (!digits::scale(number, power, value)) return read_slowly(text, value);
  value *= signs[sign];
  return end;
}

#else

inline void PlainNumbers::scan(const Record& record) { record_ = record.text; }

inline const char* PlainNumbers::read(const char* text, double& value) const {
  return read_slowly(text, value);
}

#endif

}  // namespace covey::cli
