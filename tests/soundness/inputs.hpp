#pragma once

#include <string>
#include <vector>

#include "soundness/features.hpp"

namespace covey::test {

template <Scalar T>
struct NamedInput {
  std::string name;
  Input<T> input;
};

/// Small inputs of every layout and weighting, in shapes that between them reach each step.
template <Scalar T>
std::vector<NamedInput<T>> hard_inputs();

/// Inputs whose values, or their squared differences, are subnormal.
template <Scalar T>
std::vector<NamedInput<T>> subnormal_inputs();

/// Inputs just large enough to get threads: one of few columns, and one of many.
template <Scalar T>
std::vector<NamedInput<T>> threaded_inputs();

}  // namespace covey::test
