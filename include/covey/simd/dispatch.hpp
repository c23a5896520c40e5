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

namespace simd {

/// Throws `std::invalid_argument` if the processor lacks the instruction set. It is a template that
/// stays out of line, so that `extern template` leaves the kernels to one file of a program.
template <class = void>
[[gnu::noinline]] const Kernels& kernels_for(InstructionSet set = best_instruction_set()) {
  detail::check_choice("instruction set", set, InstructionSet::avx512);
  detail::require(set <= best_instruction_set(), "instruction set is ", name(set),
                  "; this processor goes up to ", name(best_instruction_set()));
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return avx512::kernels;
  if (set == InstructionSet::avx2) return avx2::kernels;
#endif
  return baseline::kernels;
}

template <class T>
[[gnu::noinline]] const RowKernels<T>& row_kernels_of(const Kernels& kernels) {
  if constexpr (std::is_same_v<T, float>) {
    if (kernels.float_rows != nullptr) return *kernels.float_rows;
  } else {
    if (kernels.double_rows != nullptr) return *kernels.double_rows;
  }
#ifdef __x86_64__
  if (kernels.lanes == avx512::lanes) return avx512::row_kernels<T>;
  if (kernels.lanes == avx2::lanes) return avx2::row_kernels<T>;
#endif
  return baseline::row_kernels<T>;
}

}  // namespace simd
}  // namespace covey
