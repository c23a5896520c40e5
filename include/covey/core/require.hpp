#pragma once

#include <sstream>
#include <stdexcept>

namespace covey::detail {

/// Throws `std::invalid_argument` with the parts as its message.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Parts... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  ((message << "covey: ") << ... << parts);
  throw std::invalid_argument(message.str());
}

template <class... Parts>
void require(bool condition, Parts... message) {
  if (!condition) refuse(message...);
}

/// Refuses an integer that was cast to an enumeration whose values run from 0 to `last`.
template <class Choice>
void check_choice(const char* name, Choice value, Choice last) {
  require(static_cast<unsigned>(value) <= static_cast<unsigned>(last), name, " is ",
          static_cast<int>(value), "; it must be from 0 to ", static_cast<int>(last));
}

}  // namespace covey::detail
