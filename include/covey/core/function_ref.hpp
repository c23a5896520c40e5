#pragma once

#include <concepts>

namespace covey::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable. Unlike `std::function` it never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <std::invocable<Arguments...> F>
  FunctionRef(const F& function)  // NOLINT(google-explicit-constructor): stands in for a lambda
      : function_(&function), call_([](const void* erased, Arguments... arguments) -> Result {
          return (*static_cast<const F*>(erased))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(function_, arguments...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace covey::detail
