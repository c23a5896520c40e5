#pragma once

// Exact sums, error margins and checks for NaN all need IEEE arithmetic. Compiler flags that give
// it up are refused here, and a mode that the host program has set is put aside for each call.

#include <cstdint>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || __FINITE_MATH_ONLY__ || __FLT_EVAL_METHOD__ == 2
#error "covey needs IEEE arithmetic: compile without -ffast-math, its unsafe parts and -mfpmath=387"
#endif

// Clang has no macro for most of those parts, but rejects the second pragma under several of them.
// `refuse_shortcuts` finds the others.
#if defined(__clang__) && defined(__x86_64__)
#pragma float_control(push)
#pragma float_control(except, on)  // covey needs IEEE arithmetic: compile without unsafe math
#pragma float_control(pop)
#endif

namespace covey::detail {

/// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps on nothing.
/// Every public function that computes opens with one. Merely linking a program with `-ffast-math`
/// flushes subnormals to zero.
class DefaultArithmetic {
 public:
  [[gnu::noinline]] DefaultArithmetic() : saved_(mode()) {
    refuse_shortcuts();
    if (is_foreign()) set_mode(default_mode);
  }

  [[gnu::noinline]] ~DefaultArithmetic() {
    if (is_foreign()) set_mode(saved_);
  }

  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;

 private:
#if defined(__x86_64__)
  using Mode = std::uint32_t;  // MXCSR
  static constexpr Mode default_mode = 0x1f80;
  static constexpr Mode status_flags = 0x3f;

  static Mode mode() {
    Mode mode = 0;
    asm volatile("stmxcsr %0" : "=m"(mode));
    return mode;
  }
  static void set_mode(Mode mode) { asm volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#elif defined(__aarch64__)
  using Mode = std::uint64_t;  // FPCR
  static constexpr Mode default_mode = 0;
  static constexpr Mode status_flags = 0;

  static Mode mode() {
    Mode mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set_mode(Mode mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  using Mode = std::uint32_t;  // the host's mode stays
  static constexpr Mode default_mode = 0;
  static constexpr Mode status_flags = 0;

  static Mode mode() { return default_mode; }
  static void set_mode(Mode /*mode*/) {}
#endif

  [[nodiscard]] bool is_foreign() const { return (saved_ & ~status_flags) != default_mode; }

#if defined(__clang__) && __has_attribute(error)
  [[gnu::error("covey needs IEEE arithmetic: compile without any part of -ffast-math")]] static void
  report_shortcuts();

  /// Fails to compile if the optimiser can answer a question that IEEE arithmetic leaves open.
  static void refuse_shortcuts() {
    double unknown = 0;
    asm("" : "+m"(unknown));
    const auto bits = __builtin_bit_cast(std::uint64_t, unknown);
    const bool is_nan = __builtin_isnan(unknown);
    const bool is_infinite = __builtin_isinf(unknown);
    const bool keeps_sign = __builtin_bit_cast(std::uint64_t, unknown + 0.0) == bits;
    const bool has_reciprocal = __builtin_bit_cast(std::uint64_t, unknown / 3) ==
                                __builtin_bit_cast(std::uint64_t, unknown * (1.0 / 3));
    if (__builtin_constant_p(is_nan) || __builtin_constant_p(is_infinite) ||
        __builtin_constant_p(keeps_sign) || __builtin_constant_p(has_reciprocal)) {
      report_shortcuts();
    }
  }
#else
  static void refuse_shortcuts() {}
#endif

  Mode saved_;
};

}  // namespace covey::detail
