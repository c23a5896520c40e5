// The first two bytes choose the flags, and the rest is a table.

#include "table/table.hpp"

#include <bit>

#include "support.hpp"

namespace covey::fuzz {
namespace {

using namespace cli;

TableOptions table_options(unsigned bits) {
  TableOptions options;
  if ((bits & 1U) != 0) options.separator = ",; \t"[bits >> 1U & 3U];
  if ((bits & 3U) == 2) options.notation = (bits & 4U) != 0 ? Notation::point : Notation::comma;
  if ((bits & 8U) != 0) options.skip_last = 1;
  if ((bits & 16U) != 0) options.header_rows = bits >> 1U & 3U;
  if ((bits & 32U) == 0) options.skip = 1;
  if ((bits & 64U) == 0) options.comments = (bits & 4U) != 0 ? Comments::keep : Comments::skip;
  if ((bits & 128U) != 0) options.missing = {"-1", "x"};
  return options;
}

ColumnOptions column_options(unsigned bits) {
  ColumnOptions options;
  options.one_hot_all_text = (bits & 1U) != 0;
  options.standardize = (bits & 2U) != 0;
  options.drop_incomplete = (bits & 4U) != 0;
  if ((bits & 8U) != 0) options.weights = "2";
  if ((bits & 16U) != 0) options.truth.column = "1";
  return options;
}

/// The pass that fills the matrix has shortcuts, which must give what each cell gives by itself.
void compare_with_cells(const File& file, const TableOptions& options) {
  Table table(file.path(), options);
  std::vector<Wanted> wanted(table.column_names().size());
  for (Index i = 0; i < std::ssize(wanted); ++i) wanted[i] = {i, Use::number_or_skip};
  Activity activity("Reading");
  const Sheet sheet = table.read(wanted, activity);
  const MissingMarkers markers(options.missing);
  table.for_each_row([&](Index row, Cells cells) {
    for (const double value : std::get<Matrix<double>>(sheet.values).row(row)) {
      const std::optional<double> plain =
          parse_number(cells.empty() ? "" : cells.next(), table.layout().notation);
      expect(!plain || markers.match(*plain)
                 ? std::isnan(value)
                 : std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(*plain),
             "a value has the bits of its cell");
    }
  });
}

}  // namespace

void run(std::string_view bytes) {
  if (bytes.size() < 2) return;
  const TableOptions options = table_options(bytes[0]);
  const File file(".csv", bytes.substr(2));
  succeeds([&] { read_points(file, options, column_options(bytes[1])); });
  succeeds([&] { compare_with_cells(file, options); });
}

}  // namespace covey::fuzz
