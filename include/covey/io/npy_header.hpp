#pragma once

// The header of a .npy file, as numpy.lib.format defines it. Nothing here touches a file.

#include <algorithm>
#include <bit>
#include <charconv>
#include <string>
#include <string_view>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"
#include "covey/io/element.hpp"

namespace covey::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// How much of a file the parser may need. NumPy's own reader stops at 10,000 bytes.
inline constexpr Index npy_header_limit = Index{1} << 20;

/// What a .npy file holds, and where. An array of one dimension is one column.
struct NpyLayout {
  ElementType element;
  bool column_major = false;
  Index rows = 0;
  Index cols = 0;
  Index data_offset = 0;
};

class NpyHeaderParser {
 public:
  /// `head` is the file's first `npy_header_limit` bytes, or all of it. `name` is for messages.
  NpyHeaderParser(std::string_view name, std::string_view head, Index file_size)
      : name_(name), text_(head), file_size_(file_size) {}

  /// A layout that agrees with the file's size, so that it is safe to allocate and to index by.
  NpyLayout parse() {
    parse_preamble();
    parse_dictionary();
    check_size();
    return layout_;
  }

 private:
  template <class... Parts>
  void expect(bool condition, Parts... cause) const {
    require(condition, name_, ", byte ", position_, ": ", cause...);
  }

  void parse_preamble() {
    expect(text_.starts_with(npy_magic), "not a .npy file");
    position_ = npy_magic.size();
    const Index major = read_little_endian(1);
    const Index minor = read_little_endian(1);
    expect(major >= 1 && major <= 3 && minor == 0, "format version ", major, ".", minor,
           " is not 1.0, 2.0 or 3.0");
    const Index length = read_little_endian(major == 1 ? 2 : 4);
    layout_.data_offset = static_cast<Index>(position_) + length;
    expect(layout_.data_offset <= file_size_, "truncated: the header ends at byte ",
           layout_.data_offset, " and the file at byte ", file_size_);
    expect(layout_.data_offset <= npy_header_limit, "the header is longer than ", npy_header_limit,
           " bytes");
    text_ = text_.substr(0, layout_.data_offset);
  }

  Index read_little_endian(int bytes) {
    expect(position_ + bytes <= text_.size(), "truncated inside the header");
    Index value = 0;
    for (int byte = 0; byte < bytes; ++byte) {
      value |= Index{static_cast<unsigned char>(text_[position_++])} << (8 * byte);
    }
    return value;
  }

  void parse_dictionary() {
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    consume("{");
    parse_list("}", [&] {
      const std::string_view key = parse_string();
      consume(":");
      if (key == "descr") {
        has_type = true;
        parse_type();
      } else if (key == "fortran_order") {
        has_order = true;
        layout_.column_major = accept("True");
        expect(layout_.column_major || accept("False"), "expected True or False");
      } else {
        expect(key == "shape", "unknown key '", key, "'");
        has_shape = true;
        parse_shape();
      }
    });
    expect(has_type && has_order && has_shape, "the header needs descr, fortran_order and shape");
    skip_spaces();
    expect(position_ == text_.size(), "expected only padding after the header");
  }

  void parse_type() {
    expect(!accept("["), "a structured array is not a matrix");
    const std::string_view type = parse_string();
    const bool plain = type.size() == 3 && type.find_first_of("<>|=") == 0;
    if (plain) {
      const char foreign_order = std::endian::native == std::endian::little ? '>' : '<';
      layout_.element = {type[1], type[2] - '0', type[0] == foreign_order};
    }
    expect(plain && decoder_for(layout_.element) != nullptr, "type '", type,
           "' is not a bool, an integer or a float of at most 64 bits");
  }

  void parse_shape() {
    Index dimensions = 0;
    layout_.cols = 1;
    consume("(");
    parse_list(")", [&] { (++dimensions == 1 ? layout_.rows : layout_.cols) = parse_extent(); });
    expect(dimensions == 1 || dimensions == 2, "the array has ", dimensions,
           " dimensions, not 1 or 2");
  }

  Index parse_extent() {
    skip_spaces();
    Index extent = -1;  // Stays so on any failure.
    const char* begin = text_.data() + position_;
    const char* end = std::from_chars(begin, text_.data() + text_.size(), extent).ptr;
    expect(extent >= 0, "expected a size from 0 to 2^63 - 1");
    position_ += end - begin;
    accept("L");  // Python 2 wrote long integers so.
    return extent;
  }

  std::string_view parse_string() {
    expect(accept("'") || accept("\""), "expected a quoted string");
    const std::size_t begin = position_;
    const std::size_t end = text_.find(text_[begin - 1], begin);
    expect(end != std::string_view::npos, "the string has no closing quote");
    // Messages quote the string, and end up on terminals.
    const std::string_view string = text_.substr(begin, end - begin);
    const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
    expect(string.size() <= 64 && std::all_of(string.begin(), string.end(), is_printable),
           "expected a short string of printable ASCII");
    position_ = end + 1;
    return string;
  }

  /// Items with commas between them, and perhaps after the last.
  template <class ParseItem>
  void parse_list(std::string_view closing, ParseItem parse_item) {
    while (!accept(closing)) {
      parse_item();
      if (!accept(",")) return consume(closing);
    }
  }

  void skip_spaces() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
  }

  bool accept(std::string_view token) {
    skip_spaces();
    const bool found = text_.substr(position_).starts_with(token);
    if (found) position_ += token.size();
    return found;
  }

  void consume(std::string_view token) { expect(accept(token), "expected '", token, "'"); }

  void check_size() const {
    const auto [element, column_major, rows, cols, data_offset] = layout_;
    const Index bytes = file_size_ - data_offset;
    // Divided, since the product of two sizes from the file could overflow.
    const Index whole_rows = cols == 0 ? rows : bytes / element.size / cols;
    require(whole_rows >= rows, name_, ", byte ", file_size_,
            ": truncated: the data is enough for ", whole_rows, " of ", rows, " rows of ", cols,
            " columns");
    const Index end = data_offset + rows * cols * element.size;
    require(end == file_size_, name_, ", byte ", end, ": ", file_size_ - end,
            " bytes follow the last of ", rows, " rows of ", cols, " columns");
  }

  std::string_view name_;
  std::string_view text_;
  Index file_size_;
  std::size_t position_ = 0;
  NpyLayout layout_;
};

/// The version 1.0 header of a row-major array of T, padded as NumPy pads it. `shape` is what
/// stands between the tuple's parentheses.
template <class T>
std::string format_npy_header(const std::string& shape) {
  const std::string type = {std::endian::native == std::endian::little ? '<' : '>',
                            native_element<T>.kind, '0' + sizeof(T)};
  std::string text = "{'descr': '";
  text.append(type).append("', 'fortran_order': False, 'shape': (").append(shape).append("), }");
  constexpr Index preamble = 10;
  const Index length = round_up(preamble + std::ssize(text) + 1, 64) - preamble;
  text.resize(length - 1, ' ');
  const std::string version_and_length = {1, 0, static_cast<char>(length), 0};  // Under 256.
  return std::string(npy_magic) + version_and_length + text + '\n';
}

}  // namespace covey::detail
