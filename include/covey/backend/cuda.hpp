#pragma once

// Link covey::cuda. NVRTC compiles the kernels at run time, so no file goes through nvcc.

#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/backend/device.hpp"
#include "covey/backend/gpu/cuda_runtime.hpp"

namespace covey {

/// The back end for NVIDIA's GPUs. It is written to give the bits of `Cpu`, but has not yet run on
/// a GPU: see docs/gpu.md.
class Cuda : public DeviceBackend {
 public:
  static constexpr std::string_view name = "cuda";

  /// Takes every visible device. Throws `DeviceError` if there is none.
  Cuda() : Cuda(DeviceOptions()) {}

  /// Devices are numbered as CUDA numbers them.
  explicit Cuda(const DeviceOptions& options)
      : Cuda(options, std::make_shared<detail::gpu::cuda::InstalledLibraries>()) {}

  /// On other libraries than the installed ones.
  Cuda(const DeviceOptions& options, const std::shared_ptr<detail::gpu::cuda::Libraries>& libraries)
      : DeviceBackend(choose(options, libraries), options) {}

  /// Points that lie in the memory of one of this back end's devices, row after row with no gaps. A
  /// fit with this back end, or with a copy, runs on that device and does not copy them. They are
  /// borrowed. This waits for all work on the device, so that kernels may still be writing them.
  template <Scalar T>
  [[nodiscard]] Source<T> device_points(const T* data, Index rows, Index cols) const {
    using namespace detail::gpu;
    constexpr Index most = std::numeric_limits<Index>::max() / Index{sizeof(T)};
    detail::require(rows > 0 && cols > 0 && rows <= most / cols, "points has ", rows, " rows and ",
                    cols, " columns");
    const auto first = reinterpret_cast<std::uintptr_t>(data);
    const int number = holder(first);
    detail::require(number >= 0, "points is not in a CUDA device's memory");
    detail::require(holder(first + rows * cols * sizeof(T) - 1) == number, "points has ", rows,
                    " rows and ", cols, " columns, which end outside the device's memory");
    for (const std::shared_ptr<SharedDevice>& shared : devices()) {
      auto& device = static_cast<cuda::CudaDevice&>(shared->device());
      if (device.number() != number) continue;
      device.call(COVEY_CUDA_FUNCTION(cuCtxSynchronize));
      return {rows, cols, std::make_shared<DeviceReader<T>>(shared, Address{first}, rows, cols)};
    }
    detail::refuse("points is on device ", number, ", which is not among this back end's devices");
  }

 private:
  static Devices choose(const DeviceOptions& options,
                        const std::shared_ptr<detail::gpu::cuda::Libraries>& libraries) {
    int count = 0;
    libraries->call(COVEY_CUDA_FUNCTION(cuInit), 0);
    libraries->call(COVEY_CUDA_FUNCTION(cuDeviceGetCount), &count);
    if (count == 0) throw DeviceError(DeviceError::Kind::no_device, "there is no CUDA device");
    check_numbers(options, count);
    std::vector<int> numbers = options.devices;
    if (numbers.empty()) {
      numbers.resize(count);
      std::iota(numbers.begin(), numbers.end(), 0);
    }
    Devices devices;
    for (const int number : numbers) {
      auto device = std::make_unique<detail::gpu::cuda::CudaDevice>(libraries, number);
      if (options.tensor_cores && device->capability() < 80) {
        throw DeviceError(DeviceError::Kind::unsupported,
                          device->name() + " lacks the tensor cores of compute capability 8.0");
      }
      devices.push_back(std::move(device));
    }
    return devices;
  }

  /// The number of the device whose memory has this byte, or -1.
  [[nodiscard]] int holder(CUdeviceptr byte) const {
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;  // which it stays for memory that CUDA does not know
    int number = -1;
    void* found[] = {&type, &number};
    const auto& libraries =
        static_cast<detail::gpu::cuda::CudaDevice&>(devices()[0]->device()).libraries();
    const CUresult status =
        libraries.find(COVEY_CUDA_FUNCTION(cuPointerGetAttributes))(2, wanted, found, byte);
    if (status != CUDA_ERROR_INVALID_CONTEXT) libraries.check(status, "cuPointerGetAttributes");
    return type == CU_MEMORYTYPE_DEVICE ? number : -1;
  }
};

}  // namespace covey
