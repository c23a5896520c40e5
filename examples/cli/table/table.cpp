#include "table/table.hpp"

#include <algorithm>
#include <deque>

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

std::string on_line(std::string_view cell, Index line) {
  return join(cited(cell), " on line ", line);
}

/// Only where semicolons separate is 1.234 at all likely to be a whole number.
bool may_group_by_points(char separator) { return separator == ';'; }

/// The first cells that speak for a decimal point, for a decimal comma, and for either.
struct Witnesses {
  std::string point;
  std::string comma;
  std::string either;

  void hear(const SampleCell& sampled, Index line, char separator) {
    const auto [cell, content, bare] = sampled;
    if (content != Content::number || bare == Notation::plain) return;
    // A second witness for a mark has nothing to add.
    if (bare && !(bare == Notation::point ? point : comma).empty()) return;
    const bool has_comma = cell.find(',') != std::string::npos;
    if (!has_comma && cell.find('.') == std::string::npos) return;
    const std::optional<double> with_point = parse_number(cell, Notation::point);
    const std::optional<double> with_comma = parse_number(cell, Notation::comma);
    if (with_point == with_comma) return;
    const bool is_doubtful = may_group_by_points(separator) || has_comma;
    if (with_point && with_comma && !is_doubtful) return;
    std::string& witness = !with_comma ? point : !with_point ? comma : either;
    if (witness.empty()) witness = on_line(cell, line);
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
  layout_.comments = options_.comments;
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
  // Empty rows count from the header on, or without one from the first row that has a value.
  const Position start = has_header_ ? sample.rows[heading.first_data - 1].end
                                     : sample.rows[heading.first_data].position;
  if (options_.skip_last.value_or(0) > 0) drop_last_rows(start, *options_.skip_last);
  first_rows_ = std::move(sample.rows);
  std::erase_if(first_rows_, [&](const SampleRow& row) {
    return row.position.offset < start.offset || row.position.offset >= file_.size() ||
           row.is_comment;
  });
  if (first_rows_.empty()) fail(name(), " has no rows of data");

  if (options_.comments == Comments::refuse_doubtful && text_example(0).empty()) {
    layout_.comments = Comments::skip;  // No number starts as a comment does.
  }
  static_cast<Blocks&>(layout_) = cut_into_blocks(file_, layout_, start, options_.threads);
  if (!options_.skip_last) refuse_totals();
}

/// Counts as the user would: a comment is one of them, and a row without values is not.
void Table::drop_last_rows(Position first, Index count) {
  RecordReader reader(file_, layout_.showing_comments(), first);
  std::deque<Index> ends;
  while (reader.next()) {
    if (std::ssize(ends) > count) ends.pop_front();
    ends.push_back(reader.position().offset);
  }
  if (std::ssize(ends) <= count) {
    fail("--skip-last is ", count, ", but ", name(), " has ", counted(std::ssize(ends), "row"));
  }
  file_.end_at(ends.front());
}

void Table::refuse_totals() const {
  RecordReader footer(file_, layout_, layout_.last_row);
  const std::string label = first_filled(footer.next_counted(1).text, layout_.separator);
  const std::string key = likeness_key(label.substr(0, label.find(':')));
  if (key != "total" && key != "totals" && key != "grandtotal" && key != "sum") return;
  Index rows = 1;
  for (RecordReader below(file_, layout_.showing_comments(), footer.position()); below.next();)
    ++rows;
  fail(file_.at(layout_.last_row.line), " starts with ", cited(label), ". Pass --skip-last ", rows,
       " to leave it out, or --skip-last 0 if it is a row like the others");
}

std::vector<std::string> Table::describe() const {
  std::vector<std::string> facts;
  if (layout_.names.size() > 1)
    facts.push_back("separated by " + separator_name(layout_.separator));
  if (layout_.notation == Notation::comma) facts.emplace_back("decimal commas");
  if (!has_header_) facts.emplace_back("no header");
  if (titles_ > 0) facts.push_back(counted(titles_, "title row") + " skipped");
  if (layout_.other_lines > 0) {
    facts.push_back(counted(layout_.other_lines, "blank or comment line") + " skipped");
  }
  return facts;
}

std::string Table::text_example(Index column) const {
  Tally tally;
  for (const SampleRow& row : first_rows_) {
    if (column >= row.width()) continue;
    const SampleCell& cell = row.cells[column];
    if (cell.content != Content::missing) ++tally.cells;
    if (cell.content == Content::text) tally.add_text(cell.text, row.position.line);
  }
  return tally.is_text() ? tally.first_text : "";
}

/// 1,360 beside 955 suggests thousands even among decimal commas, as a format that keeps a
/// fraction's last zero would have written 955,000.
void Table::refuse_thousands(Index column, Notation notation) const {
  const bool is_comma = notation == Notation::comma;
  if (!is_comma && !may_group_by_points(layout_.separator)) return;
  std::string padded;
  std::string hundreds;
  for (const SampleRow& row : first_rows_) {
    if (column >= row.width() || row.cells[column].content != Content::number) continue;
    const auto [cell, content, bare] = row.cells[column];
    if (bare == notation) {
      if (!parse_number(cell, is_comma ? Notation::point : Notation::comma)) return;
      if (padded.empty() && cell.ends_with('0')) padded = on_line(cell, row.position.line);
    } else if (hundreds.empty() && cell.size() == 3 && is_digit(cell[0])) {
      hundreds = on_line(cell, row.position.line);
    }
  }
  if (padded.empty() || hundreds.empty()) return;
  const char* mark = is_comma ? "comma" : "point";
  fail(name(), ", column ", column + 1, ": ", padded, " looks like thousands beside ", hundreds,
       ", but other columns have a decimal ", mark, ". Mend it, or pass --decimal ", mark,
       " if it is a fraction");
}

Notation Table::find_notation(std::span<const Wanted> wanted) const {
  Witnesses seen;
  for (const SampleRow& row : first_rows_) {
    for (const auto [column, use] : wanted) {
      if (column >= row.width() || is_coded(use)) continue;
      seen.hear(row.cells[column], row.position.line, layout_.separator);
    }
  }
  if (!seen.point.empty() && !seen.comma.empty()) {
    fail(name(), " has a decimal point in ", seen.point, ", but a decimal comma in ", seen.comma,
         ". Mend one, or leave out its column with --ignore");
  }
  if (!seen.point.empty() || !seen.comma.empty()) {
    const Notation notation = seen.point.empty() ? Notation::comma : Notation::point;
    for (const auto [column, use] : wanted) {
      if (!is_coded(use)) refuse_thousands(column, notation);
    }
    return notation;
  }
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
  RecordReader reader(file_, layout_, layout_.blocks.front().start);
  for (Index row = 0; row < layout_.rows();) {
    const Record record = reader.next_counted(layout_.rows() - row);
    for (Index i = 0; i < record.empty_rows_before; ++i) visit(row++, Cells("", layout_.separator));
    visit(row++, Cells(record.text, layout_.separator));
  }
}

}  // namespace covey::cli
