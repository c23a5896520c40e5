#include "table/columns.hpp"

#include <covey/core/buffer.hpp>
#include <limits>
#include <mutex>

#include "activity.hpp"
#include "input/parts.hpp"
#include "table/categories.hpp"
#include "table/plain_numbers.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

class ColumnReader {
 public:
  ColumnReader(const TextFile& file, const Layout& layout, std::span<const Wanted> wanted,
               const TableOptions& options)
      : file_(file),
        layout_(layout),
        wanted_(wanted),
        options_(options),
        markers_(options.missing),
        slots_(layout.names.size(), unwanted),
        run_ends_(layout.names.size() + 1, std::ssize(layout.names)),
        tallies_(wanted.size()),
        spellings_(wanted.size()),
        values_(layout.rows(), std::ssize(wanted)) {
    detail::prefer_huge_pages(values_.data(), values_.size() * sizeof(double));
    for (Index slot = 0; slot < std::ssize(wanted); ++slot) {
      slots_[wanted[slot].column] = slot;
      if (is_coded(wanted_[slot].use)) spellings_[slot].resize(layout.blocks.size());
      tallies_[slot].cells = layout.rows();
      tallies_[slot].gaps = layout.empty_rows;
    }
    for (Index column = std::ssize(slots_) - 1; column >= 0; --column) {
      const bool is_run_end = slots_[column] != unwanted && is_coded(wanted[slots_[column]].use);
      run_ends_[column] = is_run_end ? column : run_ends_[column + 1];
    }
  }

  Sheet read(Activity& activity) && {
    const Index blocks = std::ssize(layout_.blocks);
    const int threads = detail::thread_count(options_.threads, static_cast<double>(file_.size()));
    read_parts(blocks, threads, [&](Index block, int) {
      read_block(block);
      activity.advance(static_cast<double>(block + 1) / static_cast<double>(blocks));
    });

    Sheet sheet;
    sheet.empty_rows = layout_.empty_rows;
    for (Index slot = 0; slot < std::ssize(wanted_); ++slot) {
      sheet.columns.push_back(is_coded(wanted_[slot].use) ? finish_categories(slot)
                                                          : finish_numbers(slot));
      sheet.columns.back().is_complete = tallies_[slot].gaps == 0;
    }
    sheet.values = std::move(values_);
    return sheet;
  }

 private:
  static constexpr Index unwanted = -1;

  /// The name of a column, in the form that the flags take.
  [[nodiscard]] std::string name_of(Index slot) const {
    const std::string& name = layout_.names[wanted_[slot].column];
    return cited(name.empty() ? std::to_string(wanted_[slot].column + 1) : name);
  }

  void read_block(Index block) {
    const auto [start, first_row, rows] = layout_.blocks[block];
    RecordReader reader(file_, layout_, start);
    PlainNumbers numbers(decimal_mark_);
    std::vector<Tally> tallies(wanted_.size());
    double* values = values_.data() + first_row * values_.cols();
    for (Index rows_left = rows; rows_left > 0; values += values_.cols()) {
      const Record record = reader.next_counted(rows_left);
      rows_left -= record.empty_rows_before + 1;
      values = std::fill_n(values, record.empty_rows_before * values_.cols(), no_value);
      numbers.scan(record);
      read_row(record, numbers, block, tallies, values);
    }
    const std::lock_guard lock(mutex_);
    for (std::size_t slot = 0; slot < tallies.size(); ++slot) tallies_[slot].add(tallies[slot]);
  }

  void read_row(const Record& record, const PlainNumbers& numbers, Index block,
                std::span<Tally> tallies, double* values) {
    const Index line = record.position.line;
    const Index width = std::ssize(slots_);
    Cells cells(record.text, layout_.separator);
    for (Index column = 0; column < width; ++column) {
      if (has_plain_numbers_ && run_ends_[column] > column && !cells.empty()) {
        column = read_plain_cells(cells, column, numbers, values);
        if (column == width) break;
      }
      if (cells.empty() && column < layout_.least_cells) refuse_width(record, column);
      const std::string_view cell = cells.empty() ? std::string_view() : cells.next();
      const Index slot = slots_[column];
      if (slot == unwanted) continue;
      values[slot] = is_coded(wanted_[slot].use) ? code(cell, slot, tallies[slot], block, line)
                                                 : number(cell, slot, tallies[slot], line);
    }
    for (Index column = width, used = width; !cells.empty();) {
      ++column;
      if (!is_blank(cells.next())) used = column;
      if (cells.empty() && used > width) refuse_width(record, used);
    }
  }

  /// Reads the bare numbers from `column` on, and returns the first column that has something else.
  [[gnu::noinline]] Index read_plain_cells(Cells& cells, Index column, const PlainNumbers& numbers,
                                           double* values) const {
    const Index run_end = run_ends_[column];
    const char separator = layout_.separator;
    const bool has_markers = !markers_.numbers().empty();
    const char* text = cells.rest().data();
    const char* end = text + cells.rest().size();
    for (; column < run_end && text < end; ++column) {
      while (*text == ' ') ++text;  // The last character is no space.
      double value = 0;
      const char* stop = numbers.read(text, value);
      if (stop == nullptr || (*stop != separator && stop != end)) break;
      if (has_markers && markers_.match(value)) break;
      if (const Index slot = slots_[column]; slot != unwanted) values[slot] = value;
      text = stop + 1;
    }
    if (text > cells.rest().data()) cells.skip_to(text - 1);
    return column;
  }

  double number(std::string_view cell, Index slot, Tally& tally, Index line) const {
    const std::optional<double> value = parse_number(cell, layout_.notation);
    if (value ? markers_.match(*value) : markers_.match(cell)) return gap(tally);
    if (value) return *value;
    if (wanted_[slot].use == Use::number) refuse_text(cell, slot, line);
    tally.add_text(cell, line);
    return no_value;
  }

  static double gap(Tally& tally) {
    ++tally.gaps;
    return no_value;
  }

  double code(std::string_view cell, Index slot, Tally& tally, Index block, Index line) {
    if (markers_.match(cell)) return gap(tally);
    const Index code = spellings_[slot][block].code(cell, line);
    if (wanted_[slot].use == Use::category && code >= most_one_hot_categories) {
      refuse_categories(file_.name(), name_of(slot));
    }
    return static_cast<double>(code);
  }

  [[nodiscard]] SheetColumn finish_numbers(Index slot) const {
    const Tally& tally = tallies_[slot];
    if (tally.is_text()) return {{}, text_such_as(tally.first_text)};
    if (tally.first_text_line > 0) refuse_text(tally.first_text, slot, tally.first_text_line);
    const bool is_empty = tally.numbers() == 0 && wanted_[slot].use == Use::number_or_skip;
    return {{}, is_empty ? "empty" : ""};
  }

  SheetColumn finish_categories(Index slot) {
    Categories categories = unite(spellings_[slot], options_.lookalikes, file_);
    for (std::size_t block = 0; block < layout_.blocks.size(); ++block) {
      const auto [start, first_row, rows] = layout_.blocks[block];
      for (double& value : values_.col(slot).segment(first_row, rows)) {
        if (std::isnan(value)) continue;
        value = static_cast<double>(categories.places[block][static_cast<Index>(value)]);
      }
    }
    return {std::move(categories.names), ""};
  }

  [[noreturn]] void refuse_width(const Record& record, Index cells) const {
    const bool is_last = record.position.offset >= layout_.last_row.offset;
    const bool is_short = cells < layout_.least_cells;
    fail(file_.at(record.position.line), " has ", counted(cells, "cell"), ", but the table has ",
         counted(layout_.least_cells, "column"),
         is_last && is_short
             ? ". The file may be cut short; if this is a footer, pass --skip-last 1"
             : "");
  }

  [[noreturn]] void refuse_text(std::string_view cell, Index slot, Index line) const {
    const std::string place = join(file_.at(line), ", column ", name_of(slot), ": ", cited(cell));
    if (parse_any_number(cell)) {
      fail(place, " is not written like the first rows' numbers. Say which mark is the decimal ",
           "one with --decimal point or --decimal comma");
    }
    RecordReader reader(file_, layout_, layout_.blocks.front().start);
    const bool is_first = line == reader.next_counted(layout_.rows()).position.line;
    fail(place, " is not a finite number. Mend it, pass it to --missing, or pass the column to ",
         "--ignore", is_first ? "; if the line is no data, pass --skip or --header-rows" : "");
  }

  const TextFile& file_;
  const Layout& layout_;
  std::span<const Wanted> wanted_;
  const TableOptions& options_;
  MissingMarkers markers_;
  char decimal_mark_ = layout_.notation == Notation::comma ? ',' : '.';
  /// Whether a number that ends at the separator is sure to be the whole cell.
  bool has_plain_numbers_ =
      layout_.separator != decimal_mark_ &&
      std::string_view(",;|\t ").find(layout_.separator) != std::string_view::npos;
  std::vector<Index> slots_;                       ///< by column
  std::vector<Index> run_ends_;                    ///< by column: the next that is coded
  std::vector<Tally> tallies_;                     ///< by slot
  std::vector<std::vector<Spellings>> spellings_;  ///< by slot, then by block
  Matrix<double> values_;
  std::mutex mutex_;
};

}  // namespace

void Tally::add_text(std::string_view cell, Index line) {
  ++(resembles_number(cell) ? near_numbers : words);
  if (first_text_line > 0) return;
  first_text = cell;
  first_text_line = line;
}

void Tally::add(const Tally& other) {
  gaps += other.gaps;
  near_numbers += other.near_numbers;
  words += other.words;
  if (other.first_text_line == 0) return;
  if (first_text_line == 0 || other.first_text_line < first_text_line) {
    first_text = other.first_text;
    first_text_line = other.first_text_line;
  }
}

Sheet read_columns(const TextFile& file, const Layout& layout, std::span<const Wanted> wanted,
                   const TableOptions& options, Activity& activity) {
  if (layout.rows() * layout.least_cells > file.size() + 1) {
    // Some row is too short. It is found before a matrix that may dwarf the file is asked for.
    ColumnReader(file, layout, {}, options).read(activity);
  }
  return ColumnReader(file, layout, wanted, options).read(activity);
}

}  // namespace covey::cli
