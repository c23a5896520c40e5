#pragma once

// From bytes to records, and from a record to its cells, by RFC 4180 with any separator.

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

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

  [[nodiscard]] Index size() const;

  /// Returns the number of bytes read, which is 0 at the end.
  Index read(Index offset, char* destination, Index bytes) const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void copy_from(std::FILE* stream);

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
};

[[noreturn]] void refuse_encoding(const TextFile& file, Index line);

struct Position {
  Index offset = 0;
  Index line = 1;
};

/// One line, or several if a quoted cell has line breaks.
struct Record {
  std::string_view text;
  Position position;
  Index empty_rows_before = 0;  ///< blank records that were passed over to reach it
};

/// Reads the records that are not blank. Lines end in LF, CRLF or CR.
class RecordReader {
 public:
  RecordReader(const TextFile& file, char separator, Position start = {});

  /// The text is valid until the next call.
  std::optional<Record> next();

  /// The next record, which an earlier pass has seen.
  Record next_counted();

  /// Passes over whole lines, whatever quotes they have.
  void skip_lines(Index count);

  [[nodiscard]] Position position() const { return position_; }

 private:
  struct Extent {
    std::size_t size = 0;
    Index inner_lines = 0;
  };

  std::optional<Record> take(bool heeds_quotes);
  [[nodiscard]] std::optional<Extent> measure(bool heeds_quotes) const;
  void refill();

  const TextFile& file_;
  char separator_;
  Position position_;
  std::string buffer_;
  std::size_t used_ = 0;
  bool is_at_end_ = false;
};

/// The cells of a record, without their quotes and the spaces around them.
class Cells {
 public:
  Cells(std::string_view record, char separator);

  [[nodiscard]] bool empty() const { return is_done_; }

  /// The text is valid until the next call.
  std::string_view next();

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
  return text.find_first_not_of(" \t,;|\"") == std::string_view::npos;
}

}  // namespace covey::cli
