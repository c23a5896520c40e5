#include "table/blocks.hpp"

#include <algorithm>
#include <covey/core/parallel.hpp>
#include <exception>
#include <optional>

#include "text.hpp"

namespace covey::cli {
namespace {

/// The rows from one place in the file, up to the first that ends at or after another.
struct Stretch {
  Position start = {-1};
  Position last_row;
  Position end;
  Index rows = 0;
  Index empty_rows = 0;
  Index other_lines = 0;
};

Stretch count_rows(RecordReader& reader, Index end) {
  Stretch stretch;
  stretch.start = stretch.end = reader.position();
  while (stretch.end.offset < end) {
    const std::optional<Record> record = reader.next();
    if (!record) break;
    stretch.last_row = record->position;
    stretch.end = reader.position();
    stretch.rows += record->empty_rows_before + 1;
    stretch.empty_rows += record->empty_rows_before;
    stretch.other_lines += record->other_lines_before;
  }
  return stretch;
}

/// Counts from the first line break, guessing that a row ends there.
Stretch guess_rows(const TextFile& file, const Dialect& dialect, Index start, Index end) {
  try {
    RecordReader reader(file, dialect, {start - 1, 0});
    reader.skip_lines(1);
    return count_rows(reader, end);
  } catch (const std::exception&) {
    return {};  // A real fault is met again, with its line, by the count that replaces this one.
  }
}

}  // namespace

Blocks cut_into_blocks(const TextFile& file, const Dialect& dialect, Position first, int threads) {
  const Index bytes = file.size() - first.offset;
  const Index block_bytes = std::clamp(bytes / 32, Index{1} << 18U, Index{1} << 20U);
  const auto start_of = [&](Index stretch) { return first.offset + stretch * block_bytes; };
  std::vector<Stretch> guesses(bytes / block_bytes + 1);
  detail::parallel_for(
      std::ssize(guesses) - 1, detail::thread_count(threads, static_cast<double>(bytes)),
      [&](Index i, int) {
        guesses[i + 1] = guess_rows(file, dialect, start_of(i + 1), start_of(i + 2));
      });

  Blocks found;
  Index rows = 0;
  for (Position start = first;;) {
    const Index place = (start.offset - first.offset) / block_bytes;
    Stretch stretch = guesses[place];
    if (stretch.start.offset != start.offset) {
      RecordReader reader(file, dialect, start);
      stretch = count_rows(reader, start_of(place + 1));
    }
    if (stretch.rows == 0) break;
    const Index lines = start.line - stretch.start.line;  // A guess numbers them from its start.
    found.blocks.push_back({start, rows, stretch.rows});
    found.last_row = {stretch.last_row.offset, stretch.last_row.line + lines};
    found.empty_rows += stretch.empty_rows;
    found.other_lines += stretch.other_lines;
    rows += stretch.rows;
    start = {stretch.end.offset, stretch.end.line + lines};
  }
  if (rows == 0) fail(file.name(), " changed while it was being read");
  return found;
}

}  // namespace covey::cli
