#pragma once

namespace covey::detail {

/// Returns a product as it was rounded. Without this, compilers fuse it with a following addition
/// on some processors and not on others, and the bits would depend on the machine.
template <class Value>
[[gnu::always_inline]] inline Value rounded(Value product) {
  if constexpr (sizeof(Value) <= 16) {
#if defined(__x86_64__)
    asm("" : "+x"(product));
    return product;
#elif defined(__aarch64__)
    asm("" : "+w"(product));
    return product;
#endif
  }
  asm("" : "+m"(product));
  return product;
}

}  // namespace covey::detail
