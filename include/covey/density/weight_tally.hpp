#pragma once

#include "covey/core/exact_sum.hpp"
#include "covey/core/index.hpp"

namespace covey::detail {

/// The relative error of a rough sum of weights, one taken in double in any order: fewer than 2^31
/// additions, each off by 2^-53 of the sum at most.
inline constexpr double rough_sum_error = 0x1p-21;

inline bool may_reach(double rough_sum, Index min_points) {
  return rough_sum >= static_cast<double>(min_points) * (1 - rough_sum_error);
}

inline bool surely_reaches(double rough_sum, Index min_points) {
  return rough_sum >= static_cast<double>(min_points) * (1 + rough_sum_error);
}

/// The weight in a neighbourhood. It is summed exactly, so that whether it reaches `min_points`
/// cannot depend on the order in which a search meets the neighbours.
class WeightTally {
 public:
  void add(double weight) {
    rough_ += weight;
    exact_.add(weight);
  }

  [[nodiscard]] bool reaches(Index min_points) const {
    return may_reach(rough_, min_points) && (surely_reaches(rough_, min_points) ||
                                             exact_.value() >= static_cast<double>(min_points));
  }

 private:
  double rough_ = 0;
  ExactSum exact_;
};

}  // namespace covey::detail
