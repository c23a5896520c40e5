#pragma once

#include <cmath>
#include <string>

#include "input/data.hpp"

namespace covey::cli {

/// The labels of a column of categories. "-1" is `noise`, and "-2" or a missing value `no_label`,
/// as the program writes them.
template <Scalar T>
Labeling to_labeling(Points<T> codes, const SheetColumn& column) {
  Labeling labeling;
  Labels by_code;
  for (const std::string& name : column.categories) {
    const auto next = static_cast<Label>(labeling.names.size());
    by_code.push_back(name == "-1" ? noise : name == "-2" ? no_label : next);
    if (by_code.back() == next) labeling.names.push_back(name);
  }
  for (Index row = 0; row < codes.rows(); ++row) {
    const T code = codes(row, 0);
    labeling.labels.push_back(std::isnan(code) ? no_label : by_code[static_cast<Index>(code)]);
  }
  return labeling;
}

/// Reads a file of one column, with a label for each of `rows` rows and perhaps a header.
Labeling read_labeling(const std::string& path, Index rows);

}  // namespace covey::cli
