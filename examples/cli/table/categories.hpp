#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "table/options.hpp"
#include "table/records.hpp"

namespace covey::cli {

/// The different cells of one column in one block of rows, with codes in the order of their coming.
class Spellings {
 public:
  struct Entry {
    Index code;
    Index first_line;
    Index count;
  };

  Index code(std::string_view cell, Index line);

  [[nodiscard]] const auto& entries() const { return entries_; }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

struct Categories {
  /// Sorted.
  std::vector<std::string> names;
  /// For each block, the place in `names` of each of its codes.
  std::vector<std::vector<Index>> places;
};

/// Joins the blocks' spellings. Those that differ only in Unicode form, or as 2 does from 2.0, are
/// always one category.
Categories unite(std::span<const Spellings> blocks, Lookalikes lookalikes, const TextFile& file);

}  // namespace covey::cli
