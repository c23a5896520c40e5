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
struct Layout : Dialect, Blocks {
  Notation notation = Notation::plain;
  std::vector<std::string> names;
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
  void drop_last_rows(Position first, Index count);
  void refuse_totals() const;
  void refuse_thousands(Index column, Notation notation) const;
  [[nodiscard]] Notation find_notation(std::span<const Wanted> wanted) const;

  TextFile file_;
  TableOptions options_;
  Layout layout_;
  bool has_header_ = false;
  std::vector<std::string> header_;
  Index titles_ = 0;
  std::vector<SampleRow> first_rows_;
};

}  // namespace covey::cli
