#include "table/blocks.hpp"

#include <covey/core/parallel.hpp>
#include <exception>
#include <optional>

#include "text.hpp"

namespace covey::cli {
namespace {

constexpr Index block_bytes = Index{1} << 20U;

/// The rows that start in one stretch of the file.
struct Stretch {
  std::optional<Position> first;  ///< of the first row in it or after it
  Position last;
  std::optional<Position> next;  ///< of the first row after it
  Index rows = 0;
  Index empty_rows = 0;  ///< from `first` to `next`
};

Stretch count_rows(RecordReader& reader, Index end) {
  Stretch stretch;
  while (const std::optional<Record> record = reader.next()) {
    if (stretch.first) stretch.empty_rows += record->empty_rows_before;
    if (!stretch.first) stretch.first = record->position;
    if (record->position.offset >= end) {
      stretch.next = record->position;
      break;
    }
    stretch.last = record->position;
    ++stretch.rows;
  }
  return stretch;
}

/// Counts from the first line break, guessing that it is not inside a quoted cell.
Stretch guess_rows(const TextFile& file, char separator, Index start) {
  try {
    RecordReader reader(file, separator, {start - 1, 0});
    reader.skip_lines(1);
    return count_rows(reader, start + block_bytes);
  } catch (const std::exception&) {
    return {};  // A real fault is met again, with its line, by the count that replaces this one.
  }
}

}  // namespace

Blocks cut_into_blocks(const TextFile& file, char separator, Position first, int threads) {
  const auto start_of = [&](Index stretch) { return first.offset + stretch * block_bytes; };
  const Index bytes = file.size() - first.offset;
  std::vector<Stretch> guesses(detail::divide_up(bytes, block_bytes));
  detail::parallel_for(
      std::ssize(guesses) - 1, detail::thread_count(threads, static_cast<double>(bytes)),
      [&](Index i, int) { guesses[i + 1] = guess_rows(file, separator, start_of(i + 1)); });

  Blocks found;
  Index rows = 0;
  for (std::optional<Position> start = first; start;) {
    const Index place = (start->offset - first.offset) / block_bytes;
    Stretch stretch = place < std::ssize(guesses) ? guesses[place] : Stretch{};
    if (!stretch.first || stretch.first->offset != start->offset) {
      RecordReader reader(file, separator, *start);
      stretch = count_rows(reader, start_of(place + 1));
    }
    if (stretch.rows == 0) break;
    // A guess numbers its lines from its own start.
    const Index lines = start->line - stretch.first->line;
    found.blocks.push_back({*start, rows, stretch.rows});
    found.last_row = {stretch.last.offset, stretch.last.line + lines};
    found.empty_rows += stretch.empty_rows;
    rows += stretch.rows;
    start = stretch.next;
    if (start) start->line += lines;
  }
  if (rows == 0) fail(file.name(), " changed while it was being read");
  return found;
}

}  // namespace covey::cli
