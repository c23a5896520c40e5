#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/backend/gpu/device_graph.hpp"
#include "covey/backend/gpu/device_reader.hpp"
#include "covey/backend/gpu/device_step.hpp"
#include "covey/backend/gpu/error.hpp"
#include "covey/backend/gpu/options.hpp"

namespace covey {

/// All that `OpenCl` and `Cuda` have in common. Either converts to it, so a program that chooses
/// between them at run time compiles its fits once.
///
/// Copies share their devices and compiled kernels, and many threads may use them at once.
/// Compiling takes seconds, so make one and keep it.
class DeviceBackend {
 public:
  static constexpr std::string_view name = "device";
  static constexpr bool streams = true;
  static constexpr bool on_device = true;

  static constexpr bool supports(Algorithm /*algorithm*/) { return true; }

  /// Of the device that a fit runs on.
  [[nodiscard]] std::string device_name() const { return devices_[current_]->device().name(); }

  template <Scalar T>
  detail::gpu::DeviceStep<T> bind(Problem<T>& problem) const {
    using namespace detail::gpu;
    const auto* reader = dynamic_cast<const DeviceReader<T>*>(problem.data().source().reader());
    if (reader != nullptr && std::count(devices_.begin(), devices_.end(), reader->device()) > 0) {
      return {problem, queue_on(reader->device()), reader->points(), tensor_cores_};
    }
    return {problem, queue_on(devices_[current_]), Address::none, tensor_cores_};
  }

  template <Scalar T>
  [[nodiscard]] detail::gpu::DeviceGraph<T> bind_graph(const Dataset<T>& data,
                                                       double max_length) const {
    return {queue_on(devices_[current_]), data, max_length};
  }

  void serve_shard(int rank, int shards_here) {
    current_ = rank % std::ssize(devices_);
    sharers_ = detail::divide_up(shards_here, std::ssize(devices_));
  }

 protected:
  using Devices = std::vector<std::unique_ptr<detail::gpu::Device>>;

  /// `devices` is not empty.
  DeviceBackend(Devices devices, const DeviceOptions& options)
      : max_bytes_(options.max_bytes), tensor_cores_(options.tensor_cores) {
    detail::require(max_bytes_ >= 0, "max_bytes is ", max_bytes_,
                    "; it must be positive, or 0 for most of the device's memory");
    for (std::unique_ptr<detail::gpu::Device>& device : devices) {
      devices_.push_back(std::make_shared<detail::gpu::SharedDevice>(std::move(device)));
    }
  }

  /// Refuses a device number that is not below `count`, or is there twice.
  static void check_numbers(const DeviceOptions& options, Index count) {
    for (const int number : options.devices) {
      detail::require(number >= 0 && number < count, "devices has ", number,
                      "; it must be from 0 to ", count - 1);
      detail::require(std::count(options.devices.begin(), options.devices.end(), number) == 1,
                      "devices has ", number, " twice");
    }
  }

  [[nodiscard]] const std::vector<std::shared_ptr<detail::gpu::SharedDevice>>& devices() const {
    return devices_;
  }

 private:
  [[nodiscard]] std::shared_ptr<detail::gpu::Queue> queue_on(
      const std::shared_ptr<detail::gpu::SharedDevice>& device) const {
    return std::make_shared<detail::gpu::Queue>(device, max_bytes_, sharers_);
  }

  std::vector<std::shared_ptr<detail::gpu::SharedDevice>> devices_;
  Index max_bytes_;
  bool tensor_cores_;
  Index current_ = 0;
  Index sharers_ = 1;
};

}  // namespace covey
