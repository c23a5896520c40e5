#pragma once

// Every feature of the library behind one signature, so that a property that all must have is
// tested once: the same bits on each platform, a clean failure, a working fork.

#include <functional>
#include <string>
#include <vector>

#include "covey/core/points.hpp"
#include "covey/simd/dispatch.hpp"
#include "soundness/digest.hpp"

namespace covey::test {

template <Scalar T>
struct Input {
  Matrix<T> points;
  std::vector<T> weights;  ///< for the features that take any
  Index clusters = 0;
  int threads = 1;
  InstructionSet instruction_set = best_instruction_set();
  /// Every callback that a feature gives to the library calls this, on any thread.
  std::function<void()> on_callback = [] {};
};

template <Scalar T>
struct Feature {
  std::string name;
  std::function<Digest(const Input<T>&)> run;
};

template <Scalar T>
using Features = std::vector<Feature<T>>;

template <Scalar T>
void add_centroid_features(Features<T>& features);

template <Scalar T>
void add_density_and_metric_features(Features<T>& features);

template <Scalar T>
Features<T> all_features() {
  Features<T> features;
  add_centroid_features(features);
  add_density_and_metric_features(features);
  return features;
}

}  // namespace covey::test
