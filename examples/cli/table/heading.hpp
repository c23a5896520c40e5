#pragma once

#include <optional>

#include "table/sample.hpp"

namespace covey::cli {

/// What stands above the data. Places are rows of the sample.
struct Heading {
  Index titles = 0;  ///< the number of rows above the header, or above the data without one
  std::optional<Index> header;
  Index first_data = 0;
  Index used_width = 0;  ///< of the data, without the blank columns at its end
};

/// Tells titles, header and data apart, or fails with the flag that would.
Heading find_heading(const TextFile& file, const Sample& sample, const TableOptions& options);

}  // namespace covey::cli
