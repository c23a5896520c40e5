#pragma once

// NumPy's .npy files. A file that is malformed, truncated or of the wrong kind gets a
// std::invalid_argument with the cause and the position, before its matrix is allocated. A failure
// of the operating system gets a std::system_error.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "covey/core/arithmetic.hpp"
#include "covey/core/index.hpp"
#include "covey/core/points.hpp"
#include "covey/core/require.hpp"
#include "covey/io/file.hpp"
#include "covey/io/npy_header.hpp"
#include "covey/io/npy_reader.hpp"

namespace covey {

/// Writes a file of any format as `write_npy` does: `write(data, bytes)`, then `commit()`.
using detail::AtomicOutputFile;  // NOLINT(misc-unused-using-decls)

/// Reads a 2-D array, or a 1-D array as one column, of bools, integers or 16- to 64-bit floats, in
/// either storage order and byte order. Values are rounded to T; a finite one that T cannot reach
/// is refused. Needs about 1 MB beyond the result.
template <Scalar T>
Matrix<T> read_npy(const std::filesystem::path& path) {
  const detail::DefaultArithmetic arithmetic;
  detail::NpyReader reader(path);
  Matrix<T> matrix(reader.layout().rows, reader.layout().cols);
  reader.read(matrix.data());
  return matrix;
}

/// Reads one column of any type that `read_npy` takes. Each value must be a 32-bit integer.
inline Labels read_npy_labels(const std::filesystem::path& path) {
  detail::NpyReader reader(path);
  detail::require(reader.layout().cols == 1, path.string(), " has ", reader.layout().cols,
                  " columns, but labels have one");
  Labels labels(reader.layout().rows);
  reader.read(labels.data());
  return labels;
}

/// Writes a row-major 2-D array to a file that the caller is to commit.
template <PointSource P>
void write_npy(AtomicOutputFile& file, const P& source) {
  using T = typename P::Scalar;
  const Points<T> points = source;
  const std::string header = detail::format_npy_header<T>(std::to_string(points.rows()) + ", " +
                                                          std::to_string(points.cols()));
  file.write(header.data(), std::ssize(header));
  std::vector<T> gathered(points.cols());
  for (Index row = 0; row < points.rows(); ++row) {
    for (Index col = 0; col < points.cols(); ++col) gathered[col] = points(row, col);
    file.write(gathered.data(), points.cols() * Index{sizeof(T)});
  }
}

/// The same for a 1-D array of int32.
inline void write_npy(AtomicOutputFile& file, std::span<const Label> labels) {
  const std::string header = detail::format_npy_header<Label>(std::to_string(labels.size()) + ",");
  file.write(header.data(), std::ssize(header));
  file.write(labels.data(), static_cast<Index>(labels.size_bytes()));
}

/// Writes a row-major 2-D array. An existing file is replaced atomically, or else left intact.
template <PointSource P>
void write_npy(const std::filesystem::path& path, const P& source) {
  AtomicOutputFile file(path);
  write_npy(file, source);
  file.commit();
}

/// Writes a 1-D array of int32, likewise atomically.
inline void write_npy(const std::filesystem::path& path, std::span<const Label> labels) {
  AtomicOutputFile file(path);
  write_npy(file, labels);
  file.commit();
}

}  // namespace covey
