#pragma once

#include <string_view>
#include <variant>

#include "covey/backend/concept.hpp"
#include "covey/backend/lists/list_step.hpp"
#include "covey/backend/lists/tree_step.hpp"
#include "covey/backend/tiles/bounds_step.hpp"
#include "covey/backend/tiles/dense_step.hpp"
#include "covey/simd/dispatch.hpp"

namespace covey {
namespace detail {

/// One of the CPU's steps, chosen for the problem.
template <Scalar T>
class CpuStep {
 public:
  explicit CpuStep(Problem<T>& problem, int = 20) {
    const Dataset<T>& data = problem.data();
    Algorithm algorithm = problem.algorithm();
    if (algorithm == Algorithm::automatic) {
      algorithm = data.cols() > 8           ? Algorithm::bounds
                  : problem.clusters() > 32 ? Algorithm::kd_tree
                                            : Algorithm::lloyd;
    }
    if (algorithm == Algorithm::kd_tree) {
      step_.template emplace<TreeStep<T>>(problem);
    } else if (algorithm == Algorithm::bounds) {
      step_.template emplace<BoundsStep<T>>(problem);
    } else if (data.cols() <= 8 && data.rows() <= max_column_set_size) {
      step_.template emplace<ListStep<T>>(problem);
    } else {
      step_.template emplace<DenseStep<T>>(problem);
    }
  }

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    return std::visit(
        [&](auto& step) -> StepReport {
          if constexpr (requires { step.assign(centroids, partition); })
            return step.assign(centroids, partition);
          else
            return {};
        },
        step_);
  }

 private:
  std::variant<std::monostate, DenseStep<T>, BoundsStep<T>, ListStep<T>, TreeStep<T>> step_;
};

}  // namespace detail

/// The tuned back end: vector kernels chosen at run time, on OpenMP threads.
class Cpu {
 public:
  static constexpr std::string_view name = "cpu";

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
