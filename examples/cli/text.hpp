#pragma once

// Text that people wrote, and text for people to read. All of it is UTF-8.

#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "covey/core/index.hpp"

namespace covey::cli {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Ends the command with the parts as its message.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw std::invalid_argument(join(parts...));
}

/// The text in normal form NFKC, without control characters or spaces around it. Nothing if it is
/// not UTF-8.
std::optional<std::string> normalized(std::string_view text);

/// What is left of a name without letter case, spaces, underscores and a final point. Names with
/// the same key look alike.
std::string likeness_key(std::string_view name);

/// At most `most` characters of the text, with nothing that a terminal or XML would act on or
/// refuse.
std::string printable(std::string_view text, Index most = 1000);

/// The start of the text, printable and in quotes, for a message.
std::string cited(std::string_view text);

/// "a, b, c and 7 more"
std::string listed(std::span<const std::string> items, Index most = 8);

/// "1,234"
std::string grouped(Index count);

/// "1 row", "1,234 rows"
std::string counted(Index count, std::string_view noun);

/// The shortest digits that read back as the value.
std::string exact_digits(double value);

/// The value rounded to some significant digits.
std::string rounded_digits(double value, int digits);

}  // namespace covey::cli
