#pragma once

// For programs that let their user choose a device back end. Link covey::opencl, covey::cuda, both
// or neither: each defines its macro below.

#include <string>
#include <string_view>

#include "covey/backend/device.hpp"

#ifdef COVEY_HAS_CUDA
#include "covey/backend/cuda.hpp"
#endif
#ifdef COVEY_HAS_OPENCL
#include "covey/backend/opencl.hpp"
#endif

namespace covey {

/// `OpenCl` for "opencl", and `Cuda` for "cuda". Throws `DeviceError` if it was not linked.
///
/// It is static, as the files of one program may differ in those macros.
[[maybe_unused]] static inline DeviceBackend named_device(
    std::string_view name, [[maybe_unused]] const DeviceOptions& options = {}) {
  detail::require(name == "opencl" || name == "cuda", "name is ", name,
                  "; it must be opencl or cuda");
#ifdef COVEY_HAS_OPENCL
  if (name == OpenCl::name) return OpenCl(options);
#endif
#ifdef COVEY_HAS_CUDA
  if (name == Cuda::name) return Cuda(options);
#endif
  throw DeviceError(DeviceError::Kind::no_device,
                    "this program was built without the " + std::string(name) + " back end");
}

}  // namespace covey
