#include "table/records.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <vector>

#include "text.hpp"

namespace covey::cli {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr Index read_bytes = Index{1} << 16U;

[[noreturn]] void fail_with_errno(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), "cannot " + action);
}

[[noreturn]] void refuse_long_line(const std::string& place) {
  fail(place, " is longer than the limit of ", most_line_bytes >> 20U,
       " MiB, or opens a quote that it does not close");
}

/// Whether a character may stand around a cell without being part of it.
bool is_padding(char c, char separator) { return c == ' ' || (c == '\t' && separator != '\t'); }

std::string_view trim_front(std::string_view text, char separator) {
  while (!text.empty() && is_padding(text.front(), separator)) text.remove_prefix(1);
  return text;
}

std::string_view trim_back(std::string_view text, char separator) {
  while (!text.empty() && is_padding(text.back(), separator)) text.remove_suffix(1);
  return text;
}

/// Whether a new cell starts after this much of a record. Elsewhere a quote is only a character.
bool starts_cell(std::string_view before, char separator) {
  const std::string_view trimmed = trim_back(before, separator);
  if (trimmed.empty()) return true;
  return separator == whitespace ? trimmed.size() < before.size() : trimmed.back() == separator;
}

/// The place of the quote that closes the one at `opening`. Two in a row stand for one.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t place = text.find('"', opening + 1);
  while (place != nowhere && text.substr(place + 1).starts_with('"')) {
    place = text.find('"', place + 2);
  }
  return place;
}

Index count_line_ends(std::string_view text) {
  Index count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with('\n'))) ++count;
  }
  return count;
}

}  // namespace

TextFile::TextFile(const std::string& path)
    : name_(path == "-" ? "standard input" : printable(path)) {
  if (path == "-") {
    copy_from(stdin);
  } else {
    std::unique_ptr<std::FILE, Close> opened(std::fopen(path.c_str(), "rb"));
    if (!opened) fail_with_errno("open " + name_);
    if (std::filesystem::is_regular_file(path)) {
      file_ = std::move(opened);
    } else {
      copy_from(opened.get());
    }
  }
  struct stat status = {};
  if (fstat(fileno(file_.get()), &status) != 0) fail_with_errno("read " + name_);
  size_ = status.st_size;
}

void TextFile::copy_from(std::FILE* stream) {
  const std::string action = "copy " + name_ + " to a temporary file";
  file_.reset(std::tmpfile());
  if (!file_) fail_with_errno(action);
  std::vector<char> block(read_bytes);
  Index unbroken = 0;  // An endless line is refused before it fills the disk.
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), stream)) {
    const bool has_line_end = std::string_view(block.data(), size).find_first_of("\r\n") != nowhere;
    unbroken = has_line_end ? 0 : unbroken + static_cast<Index>(size);
    if (unbroken > most_line_bytes) refuse_long_line("a line of " + name_);
    if (std::fwrite(block.data(), size, 1, file_.get()) != 1) fail_with_errno(action);
  }
  if (std::ferror(stream) != 0) fail_with_errno("read " + name_);
  if (std::fflush(file_.get()) != 0) fail_with_errno(action);
}

std::string TextFile::at(Index line) const { return join(name_, ", line ", line); }

Index TextFile::read(Index offset, char* destination, Index bytes) const {
  bytes = std::min(bytes, size_ - offset);
  if (bytes <= 0) return 0;
  const Index count = pread(fileno(file_.get()), destination, bytes, offset);
  if (count < 0) fail_with_errno("read " + name_);
  return count;
}

void refuse_encoding(const TextFile& file, Index line) {
  fail(file.at(line), " is not UTF-8 text; save the table as CSV in UTF-8");
}

RecordReader::RecordReader(const TextFile& file, const Dialect& dialect, Position start)
    : file_(file), dialect_(dialect), position_(start) {
  refill();
  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (start.offset == 0 && rest_.starts_with(byte_order_mark)) {
    rest_.remove_prefix(byte_order_mark.size());
    position_.offset = byte_order_mark.size();
  }
}

std::optional<Record> RecordReader::next() {
  for (Record record; take(true, record);) {
    if (is_blank(record.text)) {
      ++(is_empty_row(record.text) ? record.empty_rows_before : record.other_lines_before);
      continue;
    }
    const bool is_skipped =
        dialect_.comments != Comments::keep && !dialect_.shows_comments && is_comment(record.text);
    // Tables that are copied from a web page come with Markdown's code fence.
    if (!is_skipped && !record.text.starts_with("```")) return record;
    if (is_skipped && dialect_.comments == Comments::refuse_doubtful) check_comment(record);
    ++record.other_lines_before;
  }
  return std::nullopt;
}

bool RecordReader::is_empty_row(std::string_view text) const {
  if (text.find(dialect_.separator == whitespace ? '"' : dialect_.separator) == nowhere &&
      text != R"("")") {
    return false;
  }
  return std::count(text.begin(), text.end(), dialect_.separator) + 1 >= dialect_.least_cells;
}

void RecordReader::check_comment(const Record& comment) const {
  Index count = 0;
  Index used = 0;
  for (Cells cells(comment.text, dialect_.separator); !cells.empty();) {
    ++count;
    if (!is_blank(cells.next())) used = count;
  }
  const Index width = dialect_.least_cells;
  if (count < width || used > width || (used == 1 && width > 1)) return;
  fail(file_.at(comment.position.line), " may be a comment or a row: ", cited(comment.text),
       ". Pass --comments skip, or --comments keep");
}

Record RecordReader::next_counted(Index rows_left) {
  const std::optional<Record> record = next();
  if (!record || record->empty_rows_before >= rows_left) {
    fail(file_.name(), " changed while it was being read");
  }
  return *record;
}

void RecordReader::skip_lines(Index count) {
  for (Record line; count > 0 && take(false, line);) --count;
}

bool RecordReader::take(bool heeds_quotes, Record& record) {
  std::optional<Extent> extent = measure(heeds_quotes);
  for (; !extent; extent = measure(heeds_quotes)) {
    if (rest_.size() > most_line_bytes + 1) refuse_long_line(file_.at(position_.line));
    refill();
  }
  if (extent->size > most_line_bytes) refuse_long_line(file_.at(position_.line));
  if (rest_.empty()) return false;

  record.text = rest_.substr(0, extent->size);
  record.position = position_;
  const std::size_t line_end = rest_.substr(extent->size).starts_with("\r\n") ? 2 : 1;
  const std::size_t size = std::min(rest_.size(), extent->size + line_end);
  rest_.remove_prefix(size);
  position_.offset += static_cast<Index>(size);
  position_.line += extent->inner_lines + 1;
  return true;
}

std::size_t RecordReader::Lookahead::find(std::string_view rest, std::size_t from) {
  if (found == nullptr || found < rest.data() + from) {
    found = rest.data() + std::min(rest.find(wanted, from), rest.size());
  }
  return found - rest.data();
}

/// The extent of the next record, or nothing if it may go on past the buffer.
std::optional<RecordReader::Extent> RecordReader::measure(bool heeds_quotes) {
  const char separator = dialect_.separator;
  if (dialect_.comments != Comments::keep && rest_.starts_with("# ")) heeds_quotes = false;
  Extent extent;
  for (std::size_t& place = extent.size;; ++place) {
    const std::size_t line_end =
        std::min(line_feed_.find(rest_, place), carriage_return_.find(rest_, place));
    place = heeds_quotes ? std::min(line_end, quote_.find(rest_, place)) : line_end;
    if (place + 1 >= rest_.size() && !is_at_end_) return std::nullopt;  // A CR may await its LF.
    if (place == line_end) return extent;
    if (!starts_cell(rest_.substr(0, place), separator)) continue;

    const std::size_t closing = closing_quote(rest_, place);
    if (closing >= rest_.size() - 1 && !is_at_end_) return std::nullopt;
    if (closing > line_end) {
      // A stray quote would otherwise swallow the rows up to the next one.
      const char enders[] = {separator, ' ', '\t', '\r', '\n', '\0'};
      if (closing == nowhere || std::strchr(enders, *(rest_.data() + closing + 1)) == nullptr) {
        fail(file_.at(position_.line + extent.inner_lines),
             " opens a quote that it does not close");
      }
      extent.inner_lines += count_line_ends(rest_.substr(place, closing - place));
    }
    place = closing;
  }
}

void RecordReader::refill() {
  const Index kept = std::ssize(rest_);
  // Doubling keeps a long line's cost linear.
  const Index wanted =
      std::clamp(file_.size() - position_.offset - kept, Index{0}, std::max(kept, read_bytes));
  if (kept > 0) std::memmove(buffer_.data() + Record::margin, rest_.data(), kept);
  buffer_.resize(std::max(std::ssize(buffer_), kept + wanted + 2 * Record::margin));
  char* text = buffer_.data() + Record::margin;
  const Index count = file_.read(position_.offset + kept, text + kept, wanted);
  text[kept + count] = '\0';
  rest_ = {text, text + kept + count};
  line_feed_.found = carriage_return_.found = quote_.found = nullptr;
  is_at_end_ = count == 0;
}

Cells::Cells(std::string_view record, char separator)
    : rest_(trim_back(record, separator)), separator_(separator) {}

std::string_view Cells::next() {
  rest_ = trim_front(rest_, separator_);
  const std::size_t closing = rest_.starts_with('"') ? closing_quote(rest_, 0) : nowhere;
  const std::size_t from = closing == nowhere ? 0 : closing;
  std::size_t end = from;
  if (separator_ == whitespace) {
    while (end < rest_.size() && !is_padding(rest_[end], separator_)) ++end;
  } else {
    end = std::min(rest_.find(separator_, from), rest_.size());
  }

  const std::string_view cell = trim_back(rest_.substr(0, end), separator_);
  skip_to(rest_.data() + end);
  return closing != nowhere && closing + 1 == cell.size() ? unquote(cell.substr(1, closing - 1))
                                                          : cell;
}

std::string_view Cells::unquote(std::string_view inner) {
  inner = trim_back(trim_front(inner, whitespace), whitespace);
  if (inner.find('"') == nowhere) return inner;
  unquoted_.clear();
  for (std::size_t i = 0; i < inner.size(); i += inner[i] == '"' ? 2 : 1) unquoted_ += inner[i];
  return unquoted_;
}

}  // namespace covey::cli
