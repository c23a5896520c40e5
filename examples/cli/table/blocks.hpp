#pragma once

#include <vector>

#include "table/records.hpp"

namespace covey::cli {

/// A run of rows that one thread reads. It may start with empty ones, but does not end with any.
struct Block {
  Position start;
  Index first_row = 0;
  Index rows = 0;
};

struct Blocks {
  std::vector<Block> blocks;
  Position last_row;

  // Before the last row.
  Index empty_rows = 0;
  Index other_lines = 0;

  [[nodiscard]] Index rows() const { return blocks.back().first_row + blocks.back().rows; }
};

/// Counts the rows from `first` on, in parallel, and cuts them into blocks. There must be one.
Blocks cut_into_blocks(const TextFile& file, const Dialect& dialect, Position first, int threads);

}  // namespace covey::cli
