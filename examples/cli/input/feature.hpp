#pragma once

#include <string>
#include <vector>

#include "covey/core/index.hpp"

namespace covey::cli {

/// How one column of the file becomes coordinates. A number becomes (value - mean) / scale. A
/// category becomes a 1 in its own coordinate, and a 0 in each other category's.
struct Feature {
  std::string name;
  std::vector<std::string> categories;
  double mean = 0;
  double scale = 1;

  [[nodiscard]] bool is_number() const { return categories.empty(); }
  [[nodiscard]] Index width() const { return is_number() ? 1 : std::ssize(categories); }
};

using Features = std::vector<Feature>;

/// One name for each coordinate, such as "age" or "job=retired".
inline std::vector<std::string> coordinate_names(const Features& features) {
  std::vector<std::string> names;
  for (const Feature& feature : features) {
    if (feature.is_number()) names.push_back(feature.name);
    for (const std::string& category : feature.categories) {
      names.push_back(feature.name + '=' + category);
    }
  }
  return names;
}

}  // namespace covey::cli
