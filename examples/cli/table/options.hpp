#pragma once

#include <optional>
#include <string>
#include <vector>

#include "covey/core/index.hpp"
#include "table/numbers.hpp"
#include "table/records.hpp"

namespace covey::cli {

/// What to do with categories that differ only in letter case, spaces or a final point.
enum class Lookalikes { refuse, merge, keep };

/// What the user says about a table. Whatever is unset is worked out from its first rows.
struct TableOptions {
  std::optional<char> separator;
  std::optional<Notation> notation;
  /// The lines above the header, or above the data if there is no header.
  std::optional<Index> skip;
  /// The first of them has the names.
  std::optional<Index> header_rows;
  /// The rows below the data.
  std::optional<Index> skip_last;
  std::vector<std::string> missing;
  Lookalikes lookalikes = Lookalikes::refuse;
  /// The most threads to read with; 0 for OpenMP's default.
  int threads = 0;
  Comments comments = Comments::refuse_doubtful;
};

}  // namespace covey::cli
