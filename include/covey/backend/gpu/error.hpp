#pragma once

#include <stdexcept>
#include <string>

namespace covey {

/// What `OpenCl` and `Cuda` throw when a device cannot do the work. They never turn to `Cpu`.
class DeviceError : public std::runtime_error {
 public:
  enum class Kind {
    no_device,      ///< there is no driver, or no device
    unsupported,    ///< the device lacks something, such as doubles
    build_failed,   ///< the message holds the compiler's log
    out_of_memory,  ///< on the device, or under `max_bytes`
    call_failed,    ///< the message names the call and its status
  };

  DeviceError(Kind kind, const std::string& message)
      : std::runtime_error("covey: " + message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace covey
