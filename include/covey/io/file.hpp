#pragma once

// Files whose every failure is a std::system_error that names the path.

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

#include "covey/core/index.hpp"
#include "covey/core/require.hpp"

namespace covey::detail {

[[noreturn]] inline void throw_file_error(const char* action, const std::filesystem::path& path) {
  const int code = errno == 0 ? EIO : errno;
  throw std::system_error(code, std::generic_category(),
                          std::string("covey: cannot ") + action + " " + path.string());
}

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path)
      : path_(path),
        size_(static_cast<Index>(std::filesystem::file_size(path))),
        stream_(path, std::ios::binary) {
    if (!stream_) throw_file_error("open", path_);
  }

  [[nodiscard]] Index size() const { return size_; }

  void read(Index offset, Index bytes, void* destination) {
    errno = 0;  // A file that has shrunk meanwhile fails without setting it.
    if (offset != position_) stream_.seekg(offset);  // A seek would drop the stream's buffer.
    if (!stream_.read(static_cast<char*>(destination), bytes)) throw_file_error("read", path_);
    position_ = offset + bytes;
  }

 private:
  std::filesystem::path path_;
  Index size_;
  std::ifstream stream_;
  Index position_ = 0;
};

/// Writes to a new file beside the path, which takes the path's place on `commit`. Until then, and
/// after any failure, whatever the path held is intact.
class AtomicOutputFile {
 public:
  explicit AtomicOutputFile(const std::filesystem::path& path)
      : path_(std::filesystem::weakly_canonical(path)) {  // Write through a link, not over it.
    require(!exists(path_) || is_regular_file(path_), path.string(), " is not a regular file");
    for (int attempt = 0; file_ == nullptr; ++attempt) {
      partial_ = path_.string() + ".partial" + std::to_string(attempt);
      file_ = std::fopen(partial_.c_str(), "wbx");  // "x" fails rather than share another's file.
      if (file_ == nullptr && errno != EEXIST) throw_file_error("create", path_);
    }
  }

  AtomicOutputFile(const AtomicOutputFile&) = delete;
  AtomicOutputFile& operator=(const AtomicOutputFile&) = delete;

  ~AtomicOutputFile() {
    if (file_ != nullptr) static_cast<void>(std::fclose(file_));
    if (!partial_.empty()) static_cast<void>(std::remove(partial_.c_str()));
  }

  void write(const void* source, Index bytes) {
    is_flushed_ = false;
    if (bytes > 0 && std::fwrite(source, bytes, 1, file_) != 1) throw_file_error("write", path_);
  }

  /// Puts what was written on the disk. A full one is found here at the latest, so several files
  /// that are flushed first are then committed together.
  void flush() {
    if (is_flushed_) return;
    if (std::fflush(file_) != 0 || std::ferror(file_) != 0) throw_file_error("write", path_);
#if __has_include(<unistd.h>)
    // Otherwise a power cut could keep the new name and lose the data.
    if (fsync(fileno(file_)) != 0) throw_file_error("write", path_);
#endif
    is_flushed_ = true;
  }

  void commit() {
    flush();
    if (std::fclose(std::exchange(file_, nullptr)) != 0) throw_file_error("write", path_);
    if (exists(path_)) std::filesystem::permissions(partial_, status(path_).permissions());
    std::filesystem::rename(partial_, path_);
    partial_.clear();
  }

 private:
  std::filesystem::path path_;
  std::string partial_;
  std::FILE* file_ = nullptr;
  bool is_flushed_ = false;
};

}  // namespace covey::detail
