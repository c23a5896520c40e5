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
constexpr Index read_bytes = Index{1} << 17U;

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
    return;
  }
  std::unique_ptr<std::FILE, Close> opened(std::fopen(path.c_str(), "rb"));
  if (!opened) fail_with_errno("open " + name_);
  if (std::filesystem::is_regular_file(path)) {
    file_ = std::move(opened);
  } else {
    copy_from(opened.get());
  }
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

Index TextFile::size() const {
  struct stat status = {};
  if (fstat(fileno(file_.get()), &status) != 0) fail_with_errno("read " + name_);
  return status.st_size;
}

Index TextFile::read(Index offset, char* destination, Index bytes) const {
  const Index count = pread(fileno(file_.get()), destination, bytes, offset);
  if (count < 0) fail_with_errno("read " + name_);
  return count;
}

void refuse_encoding(const TextFile& file, Index line) {
  fail(file.at(line), " is not UTF-8 text; save the table as CSV in UTF-8");
}

RecordReader::RecordReader(const TextFile& file, char separator, Position start)
    : file_(file), separator_(separator), position_(start) {
  refill();
  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (start.offset == 0 && buffer_.starts_with(byte_order_mark)) {
    used_ = byte_order_mark.size();
    position_.offset = byte_order_mark.size();
  }
}

std::optional<Record> RecordReader::next() {
  for (Index empty_rows = 0; std::optional<Record> record = take(true); ++empty_rows) {
    // Tables that are copied from a web page come with Markdown's code fence.
    if (is_blank(record->text) || record->text.starts_with("```")) continue;
    record->empty_rows_before = empty_rows;
    return record;
  }
  return std::nullopt;
}

Record RecordReader::next_counted() {
  const std::optional<Record> record = next();
  if (!record) fail(file_.name(), " changed while it was being read");
  return *record;
}

void RecordReader::skip_lines(Index count) {
  while (count > 0 && take(false)) --count;
}

std::optional<Record> RecordReader::take(bool heeds_quotes) {
  std::optional<Extent> extent = measure(heeds_quotes);
  for (; !extent; extent = measure(heeds_quotes)) {
    if (buffer_.size() - used_ > most_line_bytes + 1) refuse_long_line(file_.at(position_.line));
    refill();
  }
  if (extent->size > most_line_bytes) refuse_long_line(file_.at(position_.line));
  const std::string_view rest = std::string_view(buffer_).substr(used_);
  if (rest.empty()) return std::nullopt;

  const Record record = {rest.substr(0, extent->size), position_};
  const std::size_t line_end = rest.substr(extent->size).starts_with("\r\n") ? 2 : 1;
  const std::size_t size = std::min(rest.size(), extent->size + line_end);
  used_ += size;
  position_.offset += static_cast<Index>(size);
  position_.line += extent->inner_lines + 1;
  return record;
}

/// The extent of the next record, or nothing if it may go on past the buffer.
std::optional<RecordReader::Extent> RecordReader::measure(bool heeds_quotes) const {
  const std::string_view rest = std::string_view(buffer_).substr(used_);
  Extent extent;
  for (std::size_t& place = extent.size;; ++place) {
    place += std::strcspn(rest.data() + place, "\r\n\"");
    if (place + 1 >= rest.size() && !is_at_end_) return std::nullopt;  // A CR may await its LF.
    if (place == rest.size() || rest[place] == '\r' || rest[place] == '\n') return extent;
    if (!heeds_quotes || rest[place] != '"' || !starts_cell(rest.substr(0, place), separator_)) {
      continue;
    }
    const std::size_t closing = closing_quote(rest, place);
    if (closing >= rest.size() - 1 && !is_at_end_) return std::nullopt;
    // A stray quote would otherwise swallow the rows up to the next one.
    const Index lines = count_line_ends(rest.substr(place, closing - place));
    const char enders[] = {separator_, ' ', '\t', '\r', '\n', '\0'};
    if (closing == nowhere || (lines > 0 && std::strcspn(rest.data() + closing + 1, enders) > 0)) {
      fail(file_.at(position_.line + extent.inner_lines), " opens a quote that it does not close");
    }
    extent.inner_lines += lines;
    place = closing;
  }
}

void RecordReader::refill() {
  buffer_.erase(0, used_);
  used_ = 0;
  const Index kept = std::ssize(buffer_);
  const Index wanted = std::max(kept, read_bytes);  // Doubling keeps a long line's cost linear.
  buffer_.resize(kept + wanted);
  const Index count = file_.read(position_.offset + kept, buffer_.data() + kept, wanted);
  buffer_.resize(kept + count);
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
  is_done_ = end == rest_.size();
  rest_.remove_prefix(is_done_ ? end : end + 1);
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
