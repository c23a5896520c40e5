#include "table/columns.hpp"

#include <atomic>
#include <covey/core/buffer.hpp>
#include <exception>
#include <limits>
#include <mutex>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "activity.hpp"
#include "table/categories.hpp"
#include "table/plain_number.hpp"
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
        tallies_(wanted.size()),
        spellings_(wanted.size()),
        values_(layout.rows(), std::ssize(wanted)) {
    detail::prefer_huge_pages(values_.data(), values_.size() * sizeof(double));
    for (Index slot = 0; slot < std::ssize(wanted); ++slot) {
      slots_[wanted[slot].column] = slot;
      if (is_coded(wanted_[slot].use)) spellings_[slot].resize(layout.blocks.size());
    }
  }

  Sheet read(Activity& activity) && {
    const Index blocks = std::ssize(layout_.blocks);
    std::vector<std::exception_ptr> faults(blocks);
    std::atomic<Index> next = 0;
    std::atomic<bool> has_failed = false;
    // Blocks start in order, so all before a faulty one are finished.
    const auto work = [&] {
      for (Index block = next++; block < blocks; block = has_failed ? blocks : next++) {
        try {
          read_block(block);
          activity.advance(static_cast<double>(block + 1) / static_cast<double>(blocks));
        } catch (...) {
          faults[block] = std::current_exception();
          has_failed = true;
        }
      }
    };
#ifdef _OPENMP
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the pragma reads it
    const Index threads = options_.threads > 0 ? options_.threads : omp_get_max_threads();
#pragma omp parallel num_threads(static_cast <int>(std::min(threads, blocks)))
#endif
    work();
    for (const std::exception_ptr& fault : faults) {
      if (fault) std::rethrow_exception(fault);
    }

    Sheet sheet;
    for (Index slot = 0; slot < std::ssize(wanted_); ++slot) {
      sheet.columns.push_back(is_coded(wanted_[slot].use) ? finish_categories(slot)
                                                          : finish_numbers(slot));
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
    RecordReader reader(file_, layout_.separator, start);
    std::vector<Tally> tallies(wanted_.size());
    for (Index row = first_row; row < first_row + rows; ++row) {
      read_row(reader.next_counted(), block, tallies, values_.data() + row * values_.cols());
    }
    const std::lock_guard lock(mutex_);
    for (std::size_t slot = 0; slot < tallies.size(); ++slot) tallies_[slot].add(tallies[slot]);
  }

  void read_row(const Record& record, Index block, std::span<Tally> tallies, double* values) {
    const Index line = record.position.line;
    const Index width = std::ssize(slots_);
    std::string_view rest = record.text;
    const Index plain = has_plain_numbers_ ? read_plain_cells(rest, tallies, values) : 0;
    if (plain == width && rest.empty()) return;
    Cells cells(rest, layout_.separator);
    for (Index column = plain; column < width; ++column) {
      if (cells.empty() && column < layout_.least_cells) refuse_width(record, column);
      const std::string_view cell = cells.empty() ? std::string_view() : cells.next();
      const Index slot = slots_[column];
      if (slot == unwanted) continue;
      values[slot] = is_coded(wanted_[slot].use) ? code(cell, slot, block, line)
                                                 : number(cell, slot, tallies[slot], line);
    }
    for (Index column = width, used = width; !cells.empty();) {
      ++column;
      if (!is_blank(cells.next())) used = column;
      if (cells.empty() && used > width) refuse_width(record, used);
    }
  }

  /// Removes the bare numbers that start a row, and returns their count. What is left of a short
  /// row keeps its last cell, so that the general code sees where it ends.
  Index read_plain_cells(std::string_view& rest, std::span<Tally> tallies, double* values) const {
    const Index width = std::ssize(slots_);
    const char separator = layout_.separator;
    const char* text = rest.data();
    const char* end = text + rest.size();
    Index column = 0;
    for (double value = 0; column < width; ++column) {
      const Index slot = slots_[column];
      const char* stop = read_plain_number(text, end, value);
      if (stop == nullptr || (column + 1 == width ? stop != end : *stop != separator)) break;
      if (slot != unwanted) {
        if (is_coded(wanted_[slot].use) || markers_.match(value)) break;
        values[slot] = value;
        ++tallies[slot].numbers;
      }
      text = stop == end ? end : stop + 1;
    }
    rest = {text, end};
    return column;
  }

  double number(std::string_view cell, Index slot, Tally& tally, Index line) const {
    if (const std::optional<double> value = parse_number(cell, layout_.notation)) {
      if (markers_.match(*value)) return no_value;
      ++tally.numbers;
      return *value;
    }
    if (markers_.match(cell)) return no_value;
    if (wanted_[slot].use == Use::number) refuse_text(cell, slot, line);
    tally.add_text(cell, line);
    return no_value;
  }

  double code(std::string_view cell, Index slot, Index block, Index line) {
    if (markers_.match(cell)) return no_value;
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
    const bool is_empty = tally.numbers == 0 && wanted_[slot].use == Use::number_or_skip;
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
    const bool is_first = line == layout_.blocks.front().start.line;
    fail(place, " is not a finite number. Mend it, pass it to --missing, or pass the column to ",
         "--ignore", is_first ? "; if the line is no data, pass --skip or --header-rows" : "");
  }

  const TextFile& file_;
  const Layout& layout_;
  std::span<const Wanted> wanted_;
  const TableOptions& options_;
  MissingMarkers markers_;
  /// Whether a number that `read_plain_number` ends at the separator is sure to be the whole cell.
  bool has_plain_numbers_ =
      layout_.notation != Notation::comma &&
      std::string_view(",;|\t").find(layout_.separator) != std::string_view::npos;
  std::vector<Index> slots_;                       ///< by column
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
  numbers += other.numbers;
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
  return ColumnReader(file, layout, wanted, options).read(activity);
}

}  // namespace covey::cli
