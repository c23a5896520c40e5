#pragma once

// The model file, whose format docs/program.md describes.

#include <string>
#include <vector>

#include "covey/core/metric.hpp"
#include "covey/core/points.hpp"
#include "input/feature.hpp"

namespace covey::cli {

/// All that `predict` needs to label new rows as the fit would have.
struct Model {
  Features features;
  std::vector<std::string> missing;
  /// Whether the fit was in double, and not in float.
  bool is_double = false;
  Matrix<double> centroids;
  Metric metric;
};

std::string format_model(const Model& model);

/// Fails with the cause if the file is not a model that this version can read.
Model read_model(const std::string& path);

}  // namespace covey::cli
