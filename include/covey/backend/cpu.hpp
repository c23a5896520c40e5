#pragma once

#include <string_view>

#include "covey/backend/cpu_step.hpp"
#include "covey/simd/dispatch.hpp"

namespace covey {

/// The tuned back end: vector kernels chosen at run time, on OpenMP threads.
class Cpu {
 public:
  static constexpr std::string_view name = "cpu";
  static constexpr bool streams = true;

  /// Uses the widest instruction set of this processor.
  Cpu() : Cpu(best_instruction_set()) {}

  /// Throws `std::invalid_argument` if the processor lacks the instruction set.
  explicit Cpu(InstructionSet set) : Cpu(simd::kernels_for(set)) {}

  /// Uses kernels that outlive it, such as those of a port to another instruction set.
  explicit Cpu(const simd::Kernels& kernels) : kernels_(&kernels) {}

  static constexpr bool supports(Algorithm /*algorithm*/) { return true; }

  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }

  template <Scalar T>
  detail::CpuStep<T> bind(Problem<T>& problem) const {
    return detail::CpuStep<T>(problem);
  }

 private:
  const simd::Kernels* kernels_;
};

}  // namespace covey
