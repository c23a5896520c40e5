#pragma once

// What a cell says: a number, that it has no value, or something else.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace covey::cli {

/// How a table writes its numbers.
enum class Notation {
  plain,  ///< 1234.5, while nothing shows what a comma would mean
  point,  ///< 1,234.5
  comma,  ///< 1.234,5
};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A number in a form that `std::from_chars` does not take: with digits in groups of three, a
/// decimal comma, a plus, a typographic or trailing minus, or an accountant's brackets.
std::optional<double> parse_formatted_number(std::string_view cell, Notation notation);

/// The nearest double to the cell, if the whole of it is a finite number.
inline std::optional<double> parse_number(std::string_view cell, Notation notation) {
  if (notation != Notation::comma) {
    double value = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    const bool is_whole = error == std::errc() && end == cell.data() + cell.size();
    if (is_whole && std::isfinite(value)) return value;
  }
  return parse_formatted_number(cell, notation);
}

/// Of a bare number, the notation that it can be read in: `point` for -1.5, `comma` for 2,5, and
/// `plain` for 7 or 1.5e-03, which are the same in each. Nothing for any other cell, which may yet
/// be a number. This is much quicker than finding the value.
std::optional<Notation> bare_notation(std::string_view cell);

/// The cell's value in either notation.
std::optional<double> parse_any_number(std::string_view cell);

/// Whether the text is a number with a unit or a symbol, such as "12 kg" or "$5".
bool resembles_number(std::string_view text);

/// The ways to say that a cell has no value: blank, NA, N/A, #N/A, NaN, null and ? in any letter
/// case, and the user's markers. A marker that is a number matches however it is written.
class MissingMarkers {
 public:
  explicit MissingMarkers(std::span<const std::string> markers);

  [[nodiscard]] bool match(std::string_view cell) const;

  [[nodiscard]] bool match(double value) const {
    return std::find(numbers_.begin(), numbers_.end(), value) != numbers_.end();
  }

  [[nodiscard]] std::span<const double> numbers() const { return numbers_; }

 private:
  std::vector<std::string> words_ = {"na", "n/a", "#n/a", "nan", "-nan", "null", "?"};
  std::vector<double> numbers_;
};

}  // namespace covey::cli
