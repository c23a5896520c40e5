#pragma once

// The pass that turns a table's cells into a matrix.

#include <span>
#include <string>

#include "table/table.hpp"

namespace covey::cli {

/// What a column holds.
struct Tally {
  Index cells = 0;
  Index gaps = 0;
  Index near_numbers = 0;  ///< such as "12 kg"
  Index words = 0;
  std::string first_text;
  Index first_text_line = 0;

  void add_text(std::string_view cell, Index line);
  void add(const Tally& other);

  [[nodiscard]] Index numbers() const { return cells - gaps - near_numbers - words; }

  /// Whether the text is the rule, and not a fault among numbers.
  [[nodiscard]] bool is_text() const {
    return numbers() == 0 ? near_numbers + words > 0 : words > numbers() + near_numbers;
  }
};

/// Of several faults in the cells, the one reported does not depend on the threads.
Sheet read_columns(const TextFile& file, const Layout& layout, std::span<const Wanted> wanted,
                   const TableOptions& options, Activity& activity);

}  // namespace covey::cli
