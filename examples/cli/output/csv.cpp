#include "output/csv.hpp"

#include <algorithm>
#include <utility>

#include "table/numbers.hpp"
#include "table/records.hpp"

namespace covey::cli {
namespace {

bool is_formula(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && start + 1 < cell.size() &&
         std::string_view("=+-@").find(cell[start]) != std::string_view::npos &&
         !parse_any_number(cell);
}

}  // namespace

void CsvText::add(std::string_view cell) {
  if (std::exchange(is_row_started_, true)) text_ += separator_;
  // A spreadsheet may split at another separator than ours, so text with any of them is quoted.
  const bool has_special = std::any_of(cell.begin(), cell.end(), [&](char c) {
    return c == separator_ || c == '"' || c == '\r' || c == '\n' || c == '\t' || c == ',' ||
           c == ';';
  });
  const bool is_bare_number =
      has_special && cell.find(separator_) == std::string_view::npos && parse_any_number(cell);
  const bool needs_quotes =
      (has_special && !is_bare_number) || (cell.empty() && separator_ == whitespace);
  if (needs_quotes) text_ += '"';
  if (is_formula(cell)) text_ += '\'';
  if (!needs_quotes) {
    text_ += cell;
    return;
  }
  for (const char c : cell) text_.append(c == '"' ? 2 : 1, c);
  text_ += '"';
}

void CsvText::end_row() {
  text_ += '\n';
  is_row_started_ = false;
}

std::string CsvText::take() { return std::exchange(text_, {}); }

}  // namespace covey::cli
