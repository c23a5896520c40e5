#pragma once

#include <string>
#include <string_view>

namespace covey::cli {

/// Builds delimited text in which a cell's text cannot act as a separator, or as a formula in a
/// spreadsheet.
class CsvText {
 public:
  explicit CsvText(char separator = ',') : separator_(separator) {}

  /// Text that a spreadsheet would run gets an apostrophe in front. Numbers stay as they are.
  void add(std::string_view cell);
  void end_row();

  [[nodiscard]] std::ptrdiff_t size() const { return std::ssize(text_); }

  /// Hands over what has been added since the last call.
  std::string take();

 private:
  char separator_;
  bool is_row_started_ = false;
  std::string text_;
};

}  // namespace covey::cli
