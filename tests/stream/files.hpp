#pragma once

// Files of points, written byte by byte.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "covey/core/points.hpp"

namespace covey::test {

template <class Value>
std::string raw_bytes(const Value* values, Index count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(Value)};
}

/// The rows in TEXMEX's layout.
template <class Stored>
std::string vecs_bytes(const Matrix<Stored>& points) {
  const auto cols = static_cast<std::int32_t>(points.cols());
  std::string bytes;
  for (Index row = 0; row < points.rows(); ++row) {
    bytes += raw_bytes(&cols, 1) + raw_bytes(&points(row, 0), cols);
  }
  return bytes;
}

/// A .npy file whose data starts at byte `offset`.
template <class Stored>
std::string npy_file_bytes(const Stored& points, const std::string& type,
                           std::size_t offset = 128) {
  std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + (Stored::IsRowMajor ? "False" : "True") +
      ", 'shape': (" + std::to_string(points.rows()) + ", " + std::to_string(points.cols()) + ")}";
  header.resize(offset - 10, ' ');
  const std::string version_and_length = {1, 0, static_cast<char>(header.size()), 0};
  return "\x93NUMPY" + version_and_length + header + raw_bytes(points.data(), points.size());
}

/// Writes a file in the build folder. Tests run at once, so each must use names of its own.
inline std::filesystem::path write_file(const std::string& name, const std::string& bytes) {
  std::filesystem::path path = std::filesystem::path(COVEY_TEST_BINARY_DIR) / name;
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace covey::test
