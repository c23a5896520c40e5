#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "covey/npy.hpp"
#include "request.hpp"

namespace covey::cli {

/// A file that is not yet committed, or standard output for "-".
class Destination {
 public:
  explicit Destination(const std::string& path);

  void write(std::string_view text);

  /// The file, if its name asks for an array; else null.
  [[nodiscard]] AtomicOutputFile* array() { return is_array_ ? &*file_ : nullptr; }

  void flush();
  void commit();

 private:
  std::optional<AtomicOutputFile> file_;
  bool is_array_;
};

struct Output {
  /// Empty if it is not wanted.
  std::string path;
  std::function<void(Destination&)> write;
};

/// Replaces the files only once all are on the disk, so that a full one leaves the old set intact.
void write_together(std::initializer_list<Output> outputs);

/// Writes to standard output.
void print(std::string_view text);

/// Fails, before any work is done, if an output could not be written, or would replace an input or
/// another output.
void check_destinations(const Request& request);

bool writes_to_standard_output(const OutputRequest& output);

}  // namespace covey::cli
