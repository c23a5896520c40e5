#pragma once

#include <malloc.h>

#include <fstream>
#include <stdexcept>
#include <string>

namespace covey::bench {

/// The most resident memory that the process has gained since construction. Linux only.
class PeakMemory {
 public:
  PeakMemory() {
    malloc_trim(0);                                 // Reused free memory would not be counted.
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets the high-water mark.
    baseline_ = status_bytes("VmRSS:");
  }

  [[nodiscard]] double bytes() const { return status_bytes("VmHWM:") - baseline_; }

 private:
  static double status_bytes(const std::string& key) {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with(key)) return 1024 * std::stod(line.substr(key.size()));
    }
    throw std::runtime_error("/proc/self/status has no " + key);
  }

  double baseline_;
};

}  // namespace covey::bench
