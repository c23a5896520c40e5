#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "covey/npy.hpp"
#include "request.hpp"

namespace covey::cli {

/// A file that is replaced wholly on `commit` or not at all, or standard output for "-".
class Destination {
 public:
  explicit Destination(const std::string& path);

  void write(std::string_view text);
  void commit();

 private:
  std::optional<AtomicOutputFile> file_;
};

void write_text(const std::string& path, std::string_view text);

/// Fails, before any work is done, if an output could not be written, or would replace an input or
/// another output.
void check_destinations(const Request& request);

bool writes_to_standard_output(const OutputRequest& output);

}  // namespace covey::cli
