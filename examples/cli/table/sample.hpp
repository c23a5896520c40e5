#pragma once

// The first rows of a table, and the separator that they show.

#include <exception>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "table/options.hpp"
#include "table/records.hpp"

namespace covey::cli {

enum class Content { missing, number, text };

struct SampleCell {
  std::string_view text;  ///< within its row's `letters`
  Content content;
  std::optional<Notation> bare;  ///< if it is a bare number
};

struct SampleRow {
  Position position;
  Position end;
  bool is_comment = false;  ///< Its cells, which may be a header, are those after the mark.
  bool has_tab = false;
  std::vector<SampleCell> cells;
  std::unique_ptr<char[]> letters;

  [[nodiscard]] Index width() const { return std::ssize(cells); }
  [[nodiscard]] Index count(Content content) const;
  /// The number of cells that are not blank.
  [[nodiscard]] Index filled() const;
  /// The width without the blank cells at the end.
  [[nodiscard]] Index used_width() const;
};

struct Sample {
  char separator = ',';
  /// The most usual number of cells in a row.
  Index width = 0;
  std::vector<SampleRow> rows;
  /// What ended the sample early.
  std::exception_ptr fault;
};

/// Splits up to 1,000 rows at the separator that leaves the most digits in numbers.
Sample take_sample(const TextFile& file, const TableOptions& options);

}  // namespace covey::cli
