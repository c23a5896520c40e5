#pragma once

// From bytes to records, and from a record to its cells, by RFC 4180 with any separator.

#include <algorithm>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "covey/core/index.hpp"

namespace covey::cli {

inline constexpr Index most_line_bytes = Index{4} << 20U;
inline constexpr Index most_columns = 65'536;

/// The separator that stands for any run of spaces and tabs.
inline constexpr char whitespace = ' ';

/// A file that many threads can read at once. Standard input, named "-", and pipes are first copied
/// to a temporary file, because a table is read more than once.
class TextFile {
 public:
  explicit TextFile(const std::string& path);

  /// What messages call the file.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// "NAME, line 12"
  [[nodiscard]] std::string at(Index line) const;

  [[nodiscard]] Index size() const { return size_; }

  /// Hides the bytes from `offset` on.
  void end_at(Index offset) { size_ = offset; }

  /// Returns the number of bytes read, which is 0 at the end.
  Index read(Index offset, char* destination, Index bytes) const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void copy_from(std::FILE* stream);

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
  Index size_ = 0;
};

[[noreturn]] void refuse_encoding(const TextFile& file, Index line);

struct Position {
  Index offset = 0;
  Index line = 1;
};

/// What to do with the lines among the data that `is_comment` finds.
enum class Comments {
  refuse_doubtful,  ///< Skips them, but refuses one that has the cells of a row.
  skip,
  keep,
};

/// As NumPy and gnuplot write them. "#N/A" and "#ff0000" are cells.
inline bool is_comment(std::string_view line) { return line.starts_with("# ") || line == "#"; }

/// What it takes to tell a table's rows from its other lines.
struct Dialect {
  char separator = ',';
  Comments comments = Comments::keep;
  /// A row may lack only the blank cells after these.
  Index least_cells = 0;
  /// Whether the comments that are not rows come as records all the same.
  bool shows_comments = false;

  [[nodiscard]] Dialect showing_comments() const {
    return {separator, comments, least_cells, true};
  }
};

/// One line, or several if a quoted cell has line breaks.
struct Record {
  /// So many bytes may be read before and after the text. A line end or a NUL follows it.
  static constexpr Index margin = 64;

  std::string_view text;
  Position position;
  // What was passed over to reach it.
  Index empty_rows_before = 0;  ///< rows whose cells are all blank
  Index other_lines_before = 0;
};

/// Reads the records that have a value. Lines end in LF, CRLF or CR.
class RecordReader {
 public:
  RecordReader(const TextFile& file, const Dialect& dialect, Position start = {});

  /// The text is valid until the next call.
  std::optional<Record> next();

  /// The next record, where an earlier pass has seen `rows_left` more rows.
  Record next_counted(Index rows_left);

  /// Passes over whole lines, whatever quotes they have.
  void skip_lines(Index count);

  [[nodiscard]] Position position() const { return position_; }

 private:
  struct Extent {
    std::size_t size = 0;
    Index inner_lines = 0;
  };

  /// Where a character next stands in the buffer. One that a file lacks is then sought only once.
  struct Lookahead {
    char wanted;
    const char* found = nullptr;

    /// Its place in the rest of the buffer, or the size of that. `from` must never fall.
    std::size_t find(std::string_view rest, std::size_t from);
  };

  bool take(bool heeds_quotes, Record& record);
  std::optional<Extent> measure(bool heeds_quotes);
  void refill();
  [[nodiscard]] bool is_empty_row(std::string_view text) const;
  void check_comment(const Record& comment) const;

  const TextFile& file_;
  Dialect dialect_;
  Position position_;
  std::vector<char> buffer_;
  std::string_view rest_;  ///< within `buffer_`
  Lookahead line_feed_ = {'\n'};
  Lookahead carriage_return_ = {'\r'};
  Lookahead quote_ = {'"'};
  bool is_at_end_ = false;
};

/// The cells of a record, without their quotes and the spaces around them.
class Cells {
 public:
  Cells(std::string_view record, char separator);

  [[nodiscard]] bool empty() const { return is_done_; }

  /// The text is valid until the next call.
  std::string_view next();

  /// The text of the cells that are left.
  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// Passes over `rest()` up to and with `stop`: a separator, a space before a cell, or the end.
  void skip_to(const char* stop) {
    is_done_ = stop == rest_.data() + rest_.size();
    rest_.remove_prefix(stop - rest_.data() + (is_done_ ? 0 : 1));
  }

 private:
  std::string_view unquote(std::string_view inner);

  std::string_view rest_;
  char separator_;
  bool is_done_ = false;
  std::string unquoted_;
};

/// Whether a cell or a record has nothing but spaces, quotes and the usual separators, as the empty
/// rows and columns of spreadsheets do.
inline bool is_blank(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) {
    return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|' || c == '"';
  });
}

}  // namespace covey::cli
