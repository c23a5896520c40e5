#pragma once

#include <string_view>
#include <type_traits>

#include "covey/core/require.hpp"
#include "covey/simd/avx2.hpp"
#include "covey/simd/avx512.hpp"
#include "covey/simd/baseline.hpp"
#include "covey/simd/kernels.hpp"

namespace covey {

/// The vector instructions that the kernels use. Results are the same with each.
enum class InstructionSet {
  baseline,  ///< SSE2 on x86-64, NEON on AArch64, and plain code elsewhere
  avx2,      ///< with FMA
  avx512,    ///< F, BW, DQ, VL and VNNI
};

constexpr std::string_view name(InstructionSet set) {
  constexpr std::string_view names[] = {"baseline", "avx2", "avx512"};
  return names[static_cast<int>(set)];
}

/// The widest instruction set of this processor. It has the narrower ones too.
inline InstructionSet best_instruction_set() {
#ifdef __x86_64__
  static const InstructionSet best = [] {
    __builtin_cpu_init();  // this may run before the run time's own constructors
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi"))) {
      return InstructionSet::baseline;
    }
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni")
               ? InstructionSet::avx512
               : InstructionSet::avx2;
  }();
  return best;
#else
  return InstructionSet::baseline;
#endif
}

/// The kernel or table of this name in an instruction set's namespace.
#ifdef __x86_64__
#define COVEY_FOR_SET(set, ...)                                                  \
  ((set) == ::covey::InstructionSet::avx512 ? ::covey::simd::avx512::__VA_ARGS__ \
   : (set) == ::covey::InstructionSet::avx2 ? ::covey::simd::avx2::__VA_ARGS__   \
                                            : ::covey::simd::baseline::__VA_ARGS__)
#else
#define COVEY_FOR_SET(set, ...)                                                      \
  ((set) == ::covey::InstructionSet::baseline ? ::covey::simd::baseline::__VA_ARGS__ \
                                              : ::covey::simd::baseline::__VA_ARGS__)
#endif

namespace simd {

/// Throws `std::invalid_argument` if the processor lacks the instruction set. It is a template that
/// stays out of line, so that `extern template` leaves the kernels to one file of a program.
template <class = void>
[[gnu::noinline]] const Kernels& kernels_for(InstructionSet set = best_instruction_set()) {
  detail::check_choice("instruction set", set, InstructionSet::avx512);
  detail::require(set <= best_instruction_set(), "instruction set is ", name(set),
                  "; this processor goes up to ", name(best_instruction_set()));
  return COVEY_FOR_SET(set, kernels);
}

/// The instruction set whose other kernels go with a table; the baseline for one from outside.
inline InstructionSet set_of(const Kernels& kernels) {
  if (kernels.float_rows != nullptr || kernels.double_rows != nullptr) {
    return InstructionSet::baseline;
  }
  if (kernels.lanes == 16) return InstructionSet::avx512;
  return kernels.lanes == 8 ? InstructionSet::avx2 : InstructionSet::baseline;
}

template <class T>
[[gnu::noinline]] const RowKernels<T>& row_kernels_of(const Kernels& kernels) {
  if constexpr (std::is_same_v<T, float>) {
    if (kernels.float_rows != nullptr) return *kernels.float_rows;
  } else {
    if (kernels.double_rows != nullptr) return *kernels.double_rows;
  }
  return COVEY_FOR_SET(set_of(kernels), row_kernels<T>);
}

}  // namespace simd
}  // namespace covey
