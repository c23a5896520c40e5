#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string_view>

#include "covey/core/require.hpp"
#include "covey/io/file.hpp"

namespace covey::detail {

/// A whole file, mapped for reading. Its pages belong to the system's cache, which may drop them.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) {
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    const Descriptor file = {open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status = {};
    if (file.number < 0 || fstat(file.number, &status) != 0) throw_file_error("open", path);
    require(S_ISREG(status.st_mode), path.string(), " is not a regular file");
    if (status.st_size == 0) return;  // which cannot be mapped
    size_ = static_cast<std::size_t>(status.st_size);
    start_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.number, 0);
    if (start_ == MAP_FAILED) throw_file_error("map", path);  // NOLINT: the macro is a C cast
  }

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  ~MappedFile() {
    if (size_ > 0) munmap(start_, size_);
  }

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  struct Descriptor {
    int number;

    ~Descriptor() {
      if (number >= 0) close(number);
    }
  };

  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace covey::detail
