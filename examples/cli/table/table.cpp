#include "table/table.hpp"

#include <algorithm>

#include "table/columns.hpp"
#include "table/heading.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

std::string separator_name(char separator) {
  switch (separator) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case whitespace:
      return "spaces";
    default:
      return cited({&separator, 1});
  }
}

/// The first cell of a record that is not blank.
std::string first_filled(std::string_view record, char separator) {
  for (Cells cells(record, separator); !cells.empty();) {
    if (const std::string_view cell = cells.next(); !is_blank(cell)) return std::string(cell);
  }
  return {};
}

/// The first cells that speak for a decimal point, for a decimal comma, and for either.
struct Witnesses {
  std::string point;
  std::string comma;
  std::string either;

  void hear(const std::string& cell, Index line, char separator) {
    const std::optional<double> with_point = parse_number(cell, Notation::point);
    const std::optional<double> with_comma = parse_number(cell, Notation::comma);
    if (with_point == with_comma) return;
    // Only where semicolons separate is 1.234 at all likely to be a whole number.
    const bool is_doubtful = separator == ';' || cell.find(',') != std::string::npos;
    if (with_point && with_comma && !is_doubtful) return;
    std::string& witness = !with_comma ? point : !with_point ? comma : either;
    if (witness.empty()) witness = join(cited(cell), " on line ", line);
  }
};

}  // namespace

Table::Table(const std::string& path, TableOptions options)
    : file_(path), options_(std::move(options)) {
  Sample sample = take_sample(file_, options_);
  const Heading heading = find_heading(file_, sample, options_);
  if (heading.first_data >= std::ssize(sample.rows)) fail(name(), " has no rows of data");

  titles_ = heading.titles;
  has_header_ = heading.header.has_value();
  layout_.separator = sample.separator;
  layout_.least_cells = heading.used_width;
  if (heading.header) {
    const SampleRow& header = sample.rows[*heading.header];
    for (const SampleCell& cell : header.cells) {
      std::erase_if(header_.emplace_back(cell.text), [](unsigned char c) { return c < ' '; });
      layout_.names.push_back(is_blank(cell.text) ? "" : normalized(cell.text).value_or(""));
    }
    layout_.least_cells = header.used_width();
  } else {
    layout_.names = numbered_names(sample.width);
  }
  sample.rows.erase(sample.rows.begin(), sample.rows.begin() + heading.first_data);
  first_rows_ = std::move(sample.rows);
  find_blocks();
  first_rows_.resize(std::min(std::ssize(first_rows_), layout_.rows()));
}

void Table::find_blocks() {
  Blocks found =
      cut_into_blocks(file_, layout_.separator, first_rows_.front().position, options_.threads);
  std::vector<Block>& blocks = layout_.blocks = std::move(found.blocks);
  const Position last = layout_.last_row = found.last_row;
  const Index rows = layout_.rows();
  empty_rows_ = found.empty_rows;

  if (!options_.skip_last) {
    RecordReader footer(file_, layout_.separator, last);
    const std::string label = first_filled(footer.next_counted().text, layout_.separator);
    const std::string key = likeness_key(label.substr(0, label.find(':')));
    if (key == "total" || key == "totals" || key == "grandtotal" || key == "sum") {
      fail(file_.at(last.line), " starts with ", cited(label), ". Pass --skip-last 1 to leave it ",
           "out, or --skip-last 0 if it is a row like the others");
    }
    return;
  }
  const Index kept = rows - *options_.skip_last;
  if (kept <= 0) {
    fail("--skip-last is ", *options_.skip_last, ", but ", name(), " has ", counted(rows, "row"));
  }
  while (blocks.back().first_row >= kept) blocks.pop_back();
  blocks.back().rows = kept - blocks.back().first_row;
}

std::vector<std::string> Table::describe() const {
  std::vector<std::string> facts;
  if (layout_.names.size() > 1)
    facts.push_back("separated by " + separator_name(layout_.separator));
  if (layout_.notation == Notation::comma) facts.emplace_back("decimal commas");
  if (!has_header_) facts.emplace_back("no header");
  if (titles_ > 0) facts.push_back(counted(titles_, "title row") + " skipped");
  if (empty_rows_ > 0)
    facts.push_back(counted(empty_rows_, "empty row") + " among the data skipped");
  return facts;
}

std::string Table::text_example(Index column) const {
  Tally tally;
  for (const SampleRow& row : first_rows_) {
    if (column >= row.width()) continue;
    const SampleCell& cell = row.cells[column];
    if (cell.content == Content::number) ++tally.numbers;
    if (cell.content == Content::text) tally.add_text(cell.text, row.position.line);
  }
  return tally.is_text() ? tally.first_text : "";
}

Notation Table::find_notation(std::span<const Wanted> wanted) const {
  Witnesses seen;
  for (const SampleRow& row : first_rows_) {
    for (const auto [column, use] : wanted) {
      if (column >= row.width() || is_coded(use)) continue;
      seen.hear(row.cells[column].text, row.position.line, layout_.separator);
    }
  }
  if (!seen.point.empty() && !seen.comma.empty()) {
    fail(name(), " has a decimal point in ", seen.point, ", but a decimal comma in ", seen.comma,
         ". Mend one, or leave out its column with --ignore");
  }
  if (!seen.point.empty()) return Notation::point;
  if (!seen.comma.empty()) return Notation::comma;
  if (!seen.either.empty()) {
    fail(name(), " has ", seen.either, ", which may be thousands or a fraction. Say which mark is ",
         "the decimal one with --decimal point or --decimal comma");
  }
  return Notation::plain;
}

Sheet Table::read(std::span<const Wanted> wanted, Activity& activity) {
  layout_.notation = options_.notation ? *options_.notation : find_notation(wanted);
  return read_columns(file_, layout_, wanted, options_, activity);
}

void Table::for_each_row(const std::function<void(Index, Cells)>& visit) const {
  RecordReader reader(file_, layout_.separator, layout_.blocks.front().start);
  for (Index row = 0; row < layout_.rows(); ++row) {
    visit(row, Cells(reader.next_counted().text, layout_.separator));
  }
}

}  // namespace covey::cli
