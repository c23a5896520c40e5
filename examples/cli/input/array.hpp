#pragma once

#include "input/input.hpp"

namespace covey::cli {

/// A `.npy`, `.fvecs` or `.bvecs` file. NaN and the markers are missing values.
std::unique_ptr<Input> open_array(const std::string& path, MissingMarkers markers, int threads);

}  // namespace covey::cli
