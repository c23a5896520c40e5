#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input/input.hpp"
#include "table/blocks.hpp"
#include "table/options.hpp"
#include "table/records.hpp"
#include "table/sample.hpp"

namespace covey::cli {

/// How a table is cut into rows and cells.
struct Layout {
  char separator = ',';
  Notation notation = Notation::plain;
  std::vector<std::string> names;
  /// A row may lack only the blank cells after these.
  Index least_cells = 0;
  std::vector<Block> blocks;
  Position last_row;

  [[nodiscard]] Index rows() const { return blocks.back().first_row + blocks.back().rows; }
};

/// Delimited text. It is read twice, to count the rows and then in parallel into a matrix of the
/// right size, so it needs little memory beyond that matrix.
class Table final : public Input {
 public:
  Table(const std::string& path, TableOptions options);

  [[nodiscard]] const std::string& name() const override { return file_.name(); }
  [[nodiscard]] std::vector<std::string> describe() const override;
  [[nodiscard]] const std::vector<std::string>& column_names() const override {
    return layout_.names;
  }
  [[nodiscard]] bool has_header() const override { return has_header_; }
  [[nodiscard]] std::string text_example(Index column) const override;
  Sheet read(std::span<const Wanted> wanted, Activity& activity) override;

  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// The header as it was written, less control characters, where `column_names` are normalised.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

  /// Reads the rows once more.
  void for_each_row(const std::function<void(Index row, Cells cells)>& visit) const;

 private:
  void find_blocks();
  [[nodiscard]] Notation find_notation(std::span<const Wanted> wanted) const;

  TextFile file_;
  TableOptions options_;
  Layout layout_;
  bool has_header_ = false;
  std::vector<std::string> header_;
  Index titles_ = 0;
  Index empty_rows_ = 0;
  std::vector<SampleRow> first_rows_;
};

}  // namespace covey::cli
