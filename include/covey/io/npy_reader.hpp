#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"
#include "covey/io/element.hpp"
#include "covey/io/file.hpp"
#include "covey/io/npy_header.hpp"

namespace covey::detail {

/// An open .npy file whose header has been checked.
class NpyReader {
 public:
  explicit NpyReader(const std::filesystem::path& path) : name_(path.string()), file_(path) {
    std::string head(std::min(file_.size(), npy_header_limit), '\0');
    file_.read(0, std::ssize(head), head.data());
    layout_ = NpyHeaderParser(name_, head, file_.size()).parse();
  }

  [[nodiscard]] const NpyLayout& layout() const { return layout_; }

  /// Fills `matrix`, row-major, converting one short run of elements at a time.
  template <class T>
  void read(T* matrix) {
    const Index count = layout_.rows * layout_.cols;
    if (layout_.column_major && count > 0) {
      // A band of rows stays in cache while each column in turn is spread over it.
      for (Index row = 0; row < layout_.rows; row += run_length) {
        for (Index col = 0; col < layout_.cols; ++col) {
          read_run(col * layout_.rows + row, std::min(run_length, layout_.rows - row), matrix,
                   row * layout_.cols + col, layout_.cols);
        }
      }
    } else if (layout_.element == native_element<T>) {
      file_.read(layout_.data_offset, count * layout_.element.size, matrix);
    } else {
      for (Index first = 0; first < count; first += run_length) {
        read_run(first, std::min(run_length, count - first), matrix, first, 1);
      }
    }
  }

 private:
  static constexpr Index run_length = 4096;

  /// Converts `count` elements of the file, from `first` on, to `matrix[target + i * stride]`.
  template <class T>
  void read_run(Index first, Index count, T* matrix, Index target, Index stride) {
    const ElementType element = layout_.element;
    file_.read(layout_.data_offset + first * element.size, count * element.size, bytes_.data());
    decoder_for(element)(bytes_.data(), count, element.swapped, values_.data());
    for (Index i = 0; i < count; ++i, target += stride) {
      if (!fits<T>(values_[i])) {
        refuse_misfit<T>(values_[i], name_, target / layout_.cols, target % layout_.cols);
      }
      matrix[target] = static_cast<T>(values_[i]);
    }
  }

  std::string name_;
  InputFile file_;
  NpyLayout layout_;
  std::vector<char> bytes_ = std::vector<char>(run_length * sizeof(double));
  std::vector<double> values_ = std::vector<double>(run_length);
};

}  // namespace covey::detail
