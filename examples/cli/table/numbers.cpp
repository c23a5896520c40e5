#include "table/numbers.hpp"

#include <algorithm>

#include "table/records.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

inline bool may_be_in_number(char c) {
  return is_digit(c) || c == '.' || c == ',' || c == '-' || c == '+' || c == ' ' || c == '\'' ||
         c == '(' || c == ')' || c == 'e' || c == 'E' || (c & 0x80) != 0;
}

std::size_t count_leading_digits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  return count;
}

/// Removes the leading digits, and returns whether there were any.
bool take_digits(std::string_view& text) {
  const std::size_t count = count_leading_digits(text);
  text.remove_prefix(count);
  return count > 0;
}

/// The text with spaces in place of the no-break ones that group digits in French, among others.
std::string with_plain_spaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t size = text.starts_with("\u00A0") ? 2 : text.starts_with("\u202F") ? 3 : 1;
    result += size > 1 ? ' ' : text[0];
    text.remove_prefix(size);
  }
  return result;
}

/// Removes the sign, and returns whether it was negative.
bool take_sign(std::string_view& text) {
  constexpr std::string_view signs[][2] = {{"-", ""}, {"\u2212", ""}, {"(", ")"}, {"", "-"}};
  for (const auto& [before, after] : signs) {
    if (text.starts_with(before) && text.substr(before.size()).ends_with(after)) {
      text = text.substr(before.size(), text.size() - before.size() - after.size());
      return true;
    }
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  return false;
}

/// Removes the whole part of a number, and returns its digits.
std::string take_whole_part(std::string_view& text, Notation notation) {
  std::string digits(text.substr(0, count_leading_digits(text)));
  text.remove_prefix(digits.size());
  if (digits.empty() || digits.size() > 3 || digits[0] == '0' || text.empty()) return digits;
  const char mark = text[0];
  const bool is_group_mark = mark == ' ' || mark == '\'' ||
                             (mark == ',' && notation == Notation::point) ||
                             (mark == '.' && notation == Notation::comma);
  while (is_group_mark && text.starts_with(mark) && count_leading_digits(text.substr(1)) == 3) {
    digits += text.substr(1, 3);
    text.remove_prefix(4);
  }
  return digits;
}

}  // namespace

std::optional<double> parse_formatted_number(std::string_view cell, Notation notation) {
  if (!std::all_of(cell.begin(), cell.end(), [](char c) { return may_be_in_number(c); }) ||
      std::none_of(cell.begin(), cell.end(), [](char c) { return is_digit(c); })) {
    return std::nullopt;
  }
  std::string respaced;
  if (!std::all_of(cell.begin(), cell.end(), [](char c) { return (c & 0x80) == 0; })) {
    respaced = with_plain_spaces(cell);
    cell = respaced;
  }
  // Nobody groups the digits before an exponent, so a point there is a decimal one in any table.
  if (std::any_of(cell.begin(), cell.end(), [](char c) { return to_lower(c) == 'e'; }) &&
      cell.find(',') == std::string_view::npos) {
    notation = Notation::plain;
  }
  const bool is_negative = take_sign(cell);
  std::string digits = take_whole_part(cell, notation);
  if (cell.starts_with(notation == Notation::comma ? ',' : '.') && cell != ",") {
    digits += '.';
    cell.remove_prefix(1);
  } else if (digits.empty() || (!cell.empty() && to_lower(cell[0]) != 'e')) {
    return std::nullopt;
  }
  digits += cell;

  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return is_negative ? -value : value;
}

std::optional<Notation> bare_notation(std::string_view cell) {
  if (cell.size() > 100) return std::nullopt;  // Up to there, a short exponent cannot overflow.
  if (cell.starts_with('-')) cell.remove_prefix(1);
  if (!take_digits(cell)) return std::nullopt;
  Notation notation = Notation::plain;
  if (cell.starts_with('.') || cell.starts_with(',')) {
    notation = cell[0] == '.' ? Notation::point : Notation::comma;
    cell.remove_prefix(1);
    if (!take_digits(cell)) return std::nullopt;
  }
  if (cell.empty()) return notation;
  const bool is_short_exponent = cell.size() == 4 && to_lower(cell[0]) == 'e' &&
                                 (cell[1] == '+' || cell[1] == '-') && is_digit(cell[2]) &&
                                 is_digit(cell[3]);
  if (!is_short_exponent) return std::nullopt;
  return notation == Notation::comma ? notation : Notation::plain;
}

std::optional<double> parse_any_number(std::string_view cell) {
  const std::optional<double> value = parse_number(cell, Notation::point);
  return value ? value : parse_number(cell, Notation::comma);
}

bool resembles_number(std::string_view text) {
  const std::string normal = normalized(text).value_or("");  // Full-width digits become ASCII.
  const std::string_view cell = normal;
  const auto* const first = std::find_if(cell.begin(), cell.end(), is_digit);
  if (first == cell.end() || std::any_of(cell.begin(), first, is_letter)) return false;
  const auto* const last = std::find_if(cell.rbegin(), cell.rend(), is_digit).base();
  return parse_any_number({first, last}).has_value();
}

MissingMarkers::MissingMarkers(std::span<const std::string> markers) {
  for (std::string marker : markers) {
    if (const std::optional<double> value = parse_any_number(marker)) numbers_.push_back(*value);
    std::transform(marker.begin(), marker.end(), marker.begin(), to_lower);
    words_.push_back(std::move(marker));
  }
}

bool MissingMarkers::match(std::string_view cell) const {
  return is_blank(cell) || std::any_of(words_.begin(), words_.end(), [&](const std::string& word) {
           return std::equal(word.begin(), word.end(), cell.begin(), cell.end(),
                             [](char wanted, char c) { return wanted == to_lower(c); });
         });
}

}  // namespace covey::cli
