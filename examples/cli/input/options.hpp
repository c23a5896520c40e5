#pragma once

#include <string>
#include <vector>

namespace covey::cli {

/// One label for each row, from a column or from a file of their own.
struct LabelOrigin {
  std::string column;
  std::string file;
};

/// Which columns to use, and how. A list's items are names, numbers from 1, or ranges FIRST:LAST,
/// and may be joined by commas.
struct ColumnOptions {
  std::vector<std::string> columns;
  std::vector<std::string> ignore;
  std::vector<std::string> one_hot;
  bool one_hot_all_text = false;
  bool standardize = false;
  /// Goes on even if most rows lack a value.
  bool drop_incomplete = false;
  std::string weights;
  LabelOrigin truth;
  /// The clusters to score.
  LabelOrigin by;
};

}  // namespace covey::cli
