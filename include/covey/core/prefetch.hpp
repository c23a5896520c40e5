#pragma once

#include "covey/core/index.hpp"

namespace covey::detail {

/// Starts to load `count` values into the cache.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T* values, Index count) {
  constexpr Index line = 64 / sizeof(T);
  for (Index i = 0; i < count; i += line) __builtin_prefetch(values + i);
  __builtin_prefetch(values + count - 1);
}

}  // namespace covey::detail
