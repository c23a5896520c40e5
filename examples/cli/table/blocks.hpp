#pragma once

#include <vector>

#include "table/records.hpp"

namespace covey::cli {

/// A run of rows that one thread reads.
struct Block {
  Position start;
  Index first_row = 0;
  Index rows = 0;
};

struct Blocks {
  std::vector<Block> blocks;
  Position last_row;
  Index empty_rows = 0;  ///< between the first row and the last
};

/// Counts the rows from the one at `first` on, in parallel, and cuts them into blocks.
Blocks cut_into_blocks(const TextFile& file, char separator, Position first, int threads);

}  // namespace covey::cli
