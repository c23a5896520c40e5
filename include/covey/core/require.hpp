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

}  // namespace covey::detail
