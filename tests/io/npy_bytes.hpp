#pragma once

// Builds .npy files byte by byte, independently of the writer under test.

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

namespace covey::test {

inline std::string dictionary(const std::string& type, const std::string& shape,
                              const std::string& fortran_order = "False") {
  return "{'descr': '" + type + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape +
         ", }\n";
}

inline std::string npy_bytes(const std::string& header, const std::string& data, char version = 1) {
  std::string bytes = std::string("\x93NUMPY") + version + '\0';
  for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte) {
    bytes += static_cast<char>(header.size() >> (8 * byte));
  }
  return bytes + header + data;
}

template <class T>
std::string encode(const std::vector<T>& values, std::endian order = std::endian::little) {
  std::string bytes;
  for (const T& value : values) {
    std::string element(reinterpret_cast<const char*>(&value), sizeof(T));
    if (order != std::endian::native) std::reverse(element.begin(), element.end());
    bytes += element;
  }
  return bytes;
}

/// A folder that lasts as long as one test.
class Scratch {
 public:
  Scratch() { create_directory(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { remove_all(folder_); }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::filesystem::path path() const { return folder_ / "array.npy"; }
  [[nodiscard]] auto file_count() const {
    return std::distance(std::filesystem::directory_iterator(folder_), {});
  }

  [[nodiscard]] std::filesystem::path holding(const std::string& bytes) const {
    std::ofstream(path(), std::ios::binary) << bytes;
    return path();
  }

  [[nodiscard]] std::string contents() const {
    std::ifstream file(path(), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() /
                                  ("covey-test-" + std::to_string(std::random_device{}()));
};

}  // namespace covey::test
