#pragma once

#include <map>
#include <string>

#include "covey/backend/gpu/cuda_libraries.hpp"

namespace covey::test {

/// Stands in for the CUDA driver and NVRTC, with two devices, so that the host code of `Cuda` runs
/// without a GPU. It runs the kernels' OpenCL dialect on the first OpenCL device, and refuses a
/// call that is made outside the context of its stream, module or memory. One may exist at a time.
class StandIn final : public detail::gpu::cuda::Libraries {
 public:
  /// Its devices have this compute capability. Its NVRTC knows 75, 80 and 90.
  explicit StandIn(int capability = 90);
  ~StandIn() override;

  [[nodiscard]] void* address_of(const char* name) const noexcept override;

  /// Makes the next call of a function fail.
  static void fail_next(const std::string& function, int status);

  /// How often each function was called.
  static std::map<std::string, Index> calls();

  /// The contexts, streams, modules, programs and buffers that have not been given back.
  static Index resources();

  static Index launches(int device);
  static Index bytes_written();
  static Index bytes_read();

  /// What NVRTC was last asked to compile for.
  static std::string architecture();
};

}  // namespace covey::test
