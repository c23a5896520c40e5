#include "soundness/inputs.hpp"

#include <cmath>
#include <limits>

#include "support/generators.hpp"

namespace covey::test {
namespace {

struct InputShape {
  Index rows;
  Index cols;
  Index clusters;
};

template <class T>
NamedInput<T> make_input(Layout layout, InputShape shape, Weighting weighting) {
  return {std::string(sizeof(T) == 4 ? "float " : "double ") + std::string(name(layout)) + " " +
              std::to_string(shape.rows) + "x" + std::to_string(shape.cols),
          {make_points<T>(layout, shape.rows, shape.cols), make_weights<T>(weighting, shape.rows),
           shape.clusters}};
}

}  // namespace

template <Scalar T>
std::vector<NamedInput<T>> hard_inputs() {
  constexpr InputShape shapes[] = {
      {900, 2, 40}, {450, 19, 20}, {500, 5, 3}, {200, 70, 33}, {600, 6, 260}};
  std::vector<NamedInput<T>> inputs;
  std::size_t turn = sizeof(T);
  for (const Layout layout : all_layouts) {
    for (int count = 0; count < 2; ++count, ++turn) {
      inputs.push_back(make_input<T>(layout, shapes[turn % 5], all_weightings[turn / 3 % 4]));
    }
  }
  return inputs;
}

template <Scalar T>
std::vector<NamedInput<T>> subnormal_inputs() {
  constexpr int least = std::numeric_limits<T>::min_exponent;
  std::vector<NamedInput<T>> inputs;
  for (const int exponent : {least - 3, least / 2 - 3}) {
    for (const InputShape shape : {InputShape{300, 3, 10}, InputShape{200, 19, 20}}) {
      auto& [name, input] =
          inputs.emplace_back(make_input<T>(Layout::blobs, shape, Weighting::fractional));
      name += " times 2^" + std::to_string(exponent);
      input.points *= std::ldexp(T{1}, exponent);
      if (sizeof(T) == 4) continue;
      // Doubles that are all so small are refused.
      input.points.col(0).setOnes();
      input.points(7, 0) = 2;
    }
  }
  return inputs;
}

template <Scalar T>
std::vector<NamedInput<T>> threaded_inputs() {
  return {make_input<T>(Layout::blobs, {12000, 3, 24}, Weighting::none),
          make_input<T>(Layout::blobs, {3000, 24, 40}, Weighting::fractional),
          make_input<T>(Layout::blobs, {1500, 130, 6}, Weighting::none)};
}

template std::vector<NamedInput<float>> hard_inputs();
template std::vector<NamedInput<double>> hard_inputs();
template std::vector<NamedInput<float>> subnormal_inputs();
template std::vector<NamedInput<double>> subnormal_inputs();
template std::vector<NamedInput<float>> threaded_inputs();
template std::vector<NamedInput<double>> threaded_inputs();

}  // namespace covey::test
