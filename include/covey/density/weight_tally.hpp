#pragma once

#include "covey/core/exact_sum.hpp"
#include "covey/core/index.hpp"

namespace covey::detail {

/// The weight in a neighbourhood. It is summed exactly, so that whether it reaches `min_points`
/// cannot depend on the order in which a search meets the neighbours.
class WeightTally {
 public:
  void add(double weight) {
    rough_ += weight;
    exact_.add(weight);
  }

  [[nodiscard]] bool reaches(Index min_points) const {
    // Fewer than 2^31 additions, each off by 2^-53 of the sum at most.
    constexpr double error = 0x1p-21;
    const auto wanted = static_cast<double>(min_points);
    return rough_ >= wanted * (1 - error) &&
           (rough_ >= wanted * (1 + error) || exact_.value() >= wanted);
  }

 private:
  double rough_ = 0;
  ExactSum exact_;
};

}  // namespace covey::detail
