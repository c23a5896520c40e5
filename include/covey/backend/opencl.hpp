#pragma once

// Link covey::opencl.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "covey/backend/device.hpp"
#include "covey/backend/gpu/opencl_runtime.hpp"

namespace covey {

/// The back end for OpenCL 1.2 devices with doubles and 64-bit atomics. It gives the bits of `Cpu`.
class OpenCl : public DeviceBackend {
 public:
  static constexpr std::string_view name = "opencl";

  /// Takes every GPU and accelerator that has what the kernels need. Only where there is no GPU or
  /// accelerator at all does it take a processor's OpenCL device; `device_name` tells. Throws
  /// `DeviceError` if that leaves none.
  OpenCl() : OpenCl(DeviceOptions()) {}

  /// Devices are numbered as in `device_names`.
  explicit OpenCl(const DeviceOptions& options) : DeviceBackend(choose(options), options) {}

  /// Of the devices of all OpenCL drivers that work, with processors last.
  static std::vector<std::string> device_names() {
    std::vector<std::string> names;
    for (const auto& device : detail::gpu::opencl::list_devices()) names.push_back(device.name);
    return names;
  }

 private:
  static Devices choose(const DeviceOptions& options) {
    using namespace detail::gpu::opencl;
    const std::vector<Description> all = list_devices();
    if (all.empty()) {
      throw DeviceError(DeviceError::Kind::no_device,
                        "there is no OpenCL device; is its driver installed?");
    }
    check_numbers(options, std::ssize(all));
    std::vector<int> numbers = options.devices;
    for (int number = 0; options.devices.empty() && number < std::ssize(all); ++number) {
      if (all[number].is_processor == all[0].is_processor &&
          all[number].lack(options.tensor_cores).empty()) {
        numbers.push_back(number);
      }
    }
    if (numbers.empty()) numbers.push_back(0);  // to say what it lacks
    Devices devices;
    for (const int number : numbers) {
      all[number].require_capable(options.tensor_cores);
      devices.push_back(std::make_unique<OpenClDevice>(all[number]));
    }
    return devices;
  }
};

}  // namespace covey
