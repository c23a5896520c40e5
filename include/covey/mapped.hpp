#pragma once

// Points in a file that may be larger than memory. Needs POSIX.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "covey/data/source.hpp"
#include "covey/io/mapped_file.hpp"
#include "covey/io/stored_matrix.hpp"

namespace covey {

/// A memory-mapped `.fvecs` or `.bvecs` file or, with any other name, a `.npy` file of any kind
/// that `read_npy` takes. Pass it wherever a `Source` is taken; it must outlive the call.
///
/// Copies share the mapping. The file must not change while one exists: the system ends a process
/// that reads a page which has been cut off.
class MappedPoints {
 public:
  /// A file that is malformed, truncated or inconsistent gets a `std::invalid_argument` with the
  /// cause and the position. A failure of the operating system gets a `std::system_error`.
  explicit MappedPoints(const std::filesystem::path& path)
      : name_(path.string()), file_(std::make_shared<detail::MappedFile>(path)) {
    const std::filesystem::path extension = path.extension();
    const bool has_floats = extension == ".fvecs" || extension == ".FVECS";
    const bool has_bytes = extension == ".bvecs" || extension == ".BVECS";
    matrix_ = has_floats  ? detail::locate_vecs(name_, file_->bytes(), 'f', 4)
              : has_bytes ? detail::locate_vecs(name_, file_->bytes(), 'u', 1)
                          : detail::locate_npy(name_, file_->bytes());
  }

  [[nodiscard]] Index rows() const { return matrix_.rows; }
  [[nodiscard]] Index cols() const { return matrix_.cols; }

  /// Whether a float holds every value of the file's element type exactly.
  [[nodiscard]] bool fits_float() const {
    return matrix_.element.size <= (matrix_.element.kind == 'f' ? 4 : 2);
  }

  /// `count` rows from `first` on.
  [[nodiscard]] MappedPoints middle_rows(Index first, Index count) const {
    MappedPoints part = slice("rows", first, count, rows(), matrix_.row_stride);
    part.matrix_.rows = count;
    return part;
  }

  /// `count` columns from `first` on.
  [[nodiscard]] MappedPoints middle_cols(Index first, Index count) const {
    MappedPoints part = slice("columns", first, count, cols(), matrix_.col_stride);
    part.matrix_.cols = count;
    return part;
  }

  /// T, uint8, int8 and half precision in this machine's byte order are read at full speed.
  template <Scalar T>
  operator Source<T>() const {  // NOLINT(google-explicit-constructor): to a view
    if (holds<T>('f')) return Source<T>::streamed(view<T>());
    if (holds<std::uint8_t>('u')) return view<std::uint8_t>();
    if (holds<std::int8_t>('i')) return view<std::int8_t>();
    if (holds<Eigen::half>('f')) return view<Eigen::half>();
    using Reader = detail::BlockReader<detail::DecodedBlocks, T>;
    return {rows(), cols(), std::make_shared<Reader>(detail::DecodedBlocks(name_, matrix_))};
  }

 private:
  [[nodiscard]] MappedPoints slice(const char* what, Index first, Index count, Index extent,
                                   Index stride) const {
    detail::require(first >= 0 && count >= 0 && count <= extent - first, name_, " has ", extent,
                    " ", what, ", and so not ", count, " from ", first, " on");
    MappedPoints part = *this;
    if (count > 0) part.matrix_.data += first * stride * matrix_.element.size;
    return part;
  }

  template <class Stored>
  [[nodiscard]] bool holds(char kind) const {
    const detail::ElementType element = matrix_.element;
    return element.kind == kind && element.size == sizeof(Stored) &&
           (!element.swapped || element.size == 1) &&
           (matrix_.data - file_->bytes().data()) % element.size == 0;
  }

  template <class Stored>
  [[nodiscard]] Points<Stored> view() const {
    return {reinterpret_cast<const Stored*>(matrix_.data), rows(), cols(), matrix_.row_stride,
            matrix_.col_stride};
  }

  std::string name_;
  std::shared_ptr<const detail::MappedFile> file_;
  detail::StoredMatrix matrix_;
};

}  // namespace covey
