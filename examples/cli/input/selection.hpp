#pragma once

// From the names that the user or a model gives to the columns of a file.

#include <optional>
#include <string>
#include <vector>

#include "input/feature.hpp"
#include "input/input.hpp"
#include "input/options.hpp"

namespace covey::cli {

struct LeftOut {
  std::string name;
  std::string reason;
};

struct Selection {
  /// The features come first.
  std::vector<Wanted> wanted;
  Index features = 0;
  // Places in `wanted`.
  std::optional<Index> weights;
  std::optional<Index> truth;
  std::optional<Index> by;
  /// The columns that the user might have expected among the features.
  std::vector<LeftOut> left_out;
};

/// The column's name, or its number if it has none.
std::string column_title(const Input& input, Index column);

/// `model` has the features to look for, or is empty if the options choose them.
Selection select_columns(const Input& input, const ColumnOptions& options, const Features& model);

}  // namespace covey::cli
