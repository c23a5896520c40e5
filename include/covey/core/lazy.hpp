#pragma once

#include <mutex>
#include <optional>

namespace covey::detail {

/// A value that is made by the first of any number of threads that asks for it.
template <class Value>
class Lazy {
 public:
  /// `make(optional)` puts the value in place. If it throws, a later call makes it anew.
  template <class Make>
  const Value& get(const Make& make) const {
    std::call_once(is_made_, [&] { make(value_); });
    return *value_;
  }

 private:
  mutable std::once_flag is_made_;
  mutable std::optional<Value> value_;
};

}  // namespace covey::detail
