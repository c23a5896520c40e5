#pragma once

#include <initializer_list>
#include <sstream>
#include <stdexcept>

namespace covey::detail {

/// Anything that a stream can write, borrowed. With the types erased, all messages share one
/// function, which saves every program a second of compiling.
class MessagePart {
 public:
  template <class Value>
  explicit MessagePart(const Value& value) : value_(&value), write_(&write<Value>) {}

  void write_to(std::ostream& out) const { write_(out, value_); }

 private:
  template <class Value>
  static void write(std::ostream& out, const void* value) {
    out << *static_cast<const Value*>(value);
  }

  const void* value_;
  void (*write_)(std::ostream&, const void*);
};

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_with(
    std::initializer_list<MessagePart> parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  message << "covey: ";
  for (const MessagePart& part : parts) part.write_to(message);
  throw std::invalid_argument(message.str());
}

/// Throws `std::invalid_argument` with the parts as its message.
template <class... Parts>
[[noreturn, gnu::cold]] void refuse(Parts... parts) {
  refuse_with({MessagePart(parts)...});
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
