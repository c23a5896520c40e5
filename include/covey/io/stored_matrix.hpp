#pragma once

// Where the elements of a matrix lie among the bytes of a file. Nothing here touches a file.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"
#include "covey/io/element.hpp"
#include "covey/io/npy_header.hpp"

namespace covey::detail {

struct StoredMatrix {
  ElementType element;
  const char* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;  ///< in elements, as is the next
  Index col_stride = 1;
};

inline StoredMatrix locate_npy(std::string_view name, std::string_view file) {
  const auto [element, column_major, rows, cols, data_offset] =
      NpyHeaderParser(name, file.substr(0, npy_header_limit), std::ssize(file)).parse();
  const char* data = file.data() + data_offset;
  return {element, data, rows, cols, column_major ? 1 : cols, column_major ? rows : 1};
}

/// In TEXMEX's formats, each row starts with its number of columns, as a little-endian int32. All
/// of those are checked, which reads the file once.
inline StoredMatrix locate_vecs(std::string_view name, std::string_view file, char kind, int size) {
  constexpr Index prefix = 4;
  constexpr bool swapped = std::endian::native != std::endian::little;
  const auto cols_at = [&](Index offset) {
    double cols = 0;
    decode<std::int32_t>(file.data() + offset, 1, swapped, &cols);
    return static_cast<Index>(cols);
  };
  const Index bytes = std::ssize(file);
  require(bytes >= prefix, name, ", byte ", bytes, ": truncated before the first row");
  const Index cols = cols_at(0);
  require(cols > 0, name, ", byte 0: row 0 has ", cols, " columns");
  const Index row_bytes = prefix + cols * size;
  const Index rows = bytes / row_bytes;
  for (Index row = 1; row * row_bytes + prefix <= bytes; ++row) {
    require(cols_at(row * row_bytes) == cols, name, ", byte ", row * row_bytes, ": row ", row,
            " has ", cols_at(row * row_bytes), " columns, but row 0 has ", cols);
  }
  require(rows * row_bytes == bytes, name, ", byte ", bytes, ": truncated: row ", rows, " has ",
          bytes - rows * row_bytes, " of ", row_bytes, " bytes");
  return {{kind, size, swapped}, file.data() + prefix, rows, cols, row_bytes / size};
}

/// A block source for any element type, byte order and alignment. Values are rounded to T.
class DecodedBlocks {
 public:
  DecodedBlocks(std::string_view name, StoredMatrix matrix) : name_(name), matrix_(matrix) {}

  [[nodiscard]] Index rows() const { return matrix_.rows; }
  [[nodiscard]] Index cols() const { return matrix_.cols; }

  template <class T>
  void read(Index first, Index count, T* to) const {
    const ElementType element = matrix_.element;
    const Decoder decode = decoder_for(element);
    std::array<double, 256> values{};
    const Index run = matrix_.col_stride == 1 ? std::ssize(values) : 1;
    for (Index row = first; row < first + count; ++row) {
      for (Index col = 0; col < cols(); col += run) {
        const Index place = row * matrix_.row_stride + col * matrix_.col_stride;
        const Index length = std::min(run, cols() - col);
        decode(matrix_.data + place * element.size, length, element.swapped, values.data());
        for (Index i = 0; i < length; ++i) {
          if (!fits<T>(values[i])) refuse_misfit<T>(values[i], name_, row, col + i);
          *to++ = static_cast<T>(values[i]);
        }
      }
    }
  }

 private:
  std::string name_;
  StoredMatrix matrix_;
};

}  // namespace covey::detail
