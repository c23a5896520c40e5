#pragma once

// The CUDA driver and NVRTC, loaded when they are first needed. A program that was built with them
// therefore starts on a machine that has neither.

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "covey/backend/gpu/runtime.hpp"

// The headers rename functions to their current versions, so a name is quoted after its expansion.
#define COVEY_CUDA_QUOTE(name) #name
#define COVEY_CUDA_FUNCTION(name) \
  ::covey::detail::gpu::cuda::Function<decltype(&(name))> { COVEY_CUDA_QUOTE(name) }

namespace covey::detail::gpu::cuda {

template <class Pointer>
struct Function {
  const char* name;
};

/// Finds the functions of both libraries.
class Libraries {
 public:
  virtual ~Libraries() = default;

  template <class Pointer>
  [[nodiscard]] Pointer find(Function<Pointer> function) const {
    void* found = address_of(function.name);
    if (found == nullptr) {
      throw DeviceError(DeviceError::Kind::unsupported,
                        std::string("the installed CUDA lacks ") + function.name);
    }
    return reinterpret_cast<Pointer>(found);
  }

  /// Throws unless the call succeeds.
  template <class Status, class... Parameters>
  void call(Function<Status (*)(Parameters...)> function,
            std::type_identity_t<Parameters>... arguments) const {
    check(find(function)(arguments...), function.name);
  }

  /// For cleaning up, where nothing could be done about a failure.
  template <class Status, class... Parameters>
  void try_call(Function<Status (*)(Parameters...)> function,
                std::type_identity_t<Parameters>... arguments) const noexcept {
    void* found = address_of(function.name);
    if (found != nullptr) reinterpret_cast<Status (*)(Parameters...)>(found)(arguments...);
  }

  void check(CUresult status, const std::string& call) const {
    if (status == CUDA_SUCCESS) return;
    const char* known = nullptr;
    try_call(COVEY_CUDA_FUNCTION(cuGetErrorName), status, &known);
    using enum DeviceError::Kind;
    const bool is_memory = status == CUDA_ERROR_OUT_OF_MEMORY;
    throw DeviceError(call == "cuInit" ? no_device : (is_memory ? out_of_memory : call_failed),
                      (call == "cuInit" ? "there is no CUDA device to use: " : "") + call +
                          " failed with " + (known != nullptr ? known : std::to_string(status)));
  }

  void check(nvrtcResult status, const std::string& call) const {
    if (status == NVRTC_SUCCESS) return;
    throw DeviceError(
        DeviceError::Kind::build_failed,
        call + " failed with " + find(COVEY_CUDA_FUNCTION(nvrtcGetErrorString))(status));
  }

  /// Null if there is no such function.
  [[nodiscard]] virtual void* address_of(const char* name) const noexcept = 0;
};

/// The driver is not safe to unload, so neither is ever closed.
class InstalledLibraries final : public Libraries {
 public:
  explicit InstalledLibraries(const std::string& driver = "libcuda.so.1")
      : driver_(open(driver, "driver")), compiler_(open(compiler_file(), "run-time compiler")) {
    open_builtins();
  }

  [[nodiscard]] void* address_of(const char* name) const noexcept override {
    return dlsym(std::string_view(name).starts_with("nvrtc") ? compiler_ : driver_, name);
  }

 private:
  /// The NVRTC of the headers' version, whose file has the name of 11.2 for all of 11.
  static std::string compiler_file() {
    return "libnvrtc.so." + (CUDA_VERSION < 12000 ? "11.2" : std::to_string(CUDA_VERSION / 1000));
  }

  static void* open(const std::string& file, const std::string& what) {
    void* library = dlopen(file.c_str(), RTLD_LAZY);
#ifdef COVEY_CUDA_LIBRARY_DIR  // the toolkit's, which is often not on the loader's path
    if (library == nullptr)
      library = dlopen((COVEY_CUDA_LIBRARY_DIR "/" + file).c_str(), RTLD_LAZY);
#endif
    if (library != nullptr) return library;
    throw DeviceError(DeviceError::Kind::no_device,
                      "the CUDA " + what + ", " + file + ", cannot be loaded; is it installed?");
  }

  /// NVRTC opens a second library by its bare name, and so misses it where their folder is not on
  /// the loader's path. It does find one that is loaded already. If this fails, its log will tell.
  void open_builtins() const {
    const auto version = COVEY_CUDA_FUNCTION(nvrtcVersion);
    int major = 0;
    int minor = 0;
    call(version, &major, &minor);
    Dl_info compiler = {};
    if (dladdr(address_of(version.name), &compiler) == 0) return;
    const std::string path = compiler.dli_fname;
    const std::string file = path.substr(0, path.rfind('/') + 1) + "libnvrtc-builtins.so." +
                             std::to_string(major) + "." + std::to_string(minor);
    dlopen(file.c_str(), RTLD_LAZY);
  }

  void* driver_;
  void* compiler_;
};

/// Compiles for a compute capability, such as 90. It gives machine code or, for a device that is
/// newer than NVRTC, PTX for the driver to finish.
inline std::string compile(const Libraries& cuda, const Program& program, int capability) {
  int count = 0;
  cuda.call(COVEY_CUDA_FUNCTION(nvrtcGetNumSupportedArchs), &count);
  std::vector<int> known(count);  // in rising order
  cuda.call(COVEY_CUDA_FUNCTION(nvrtcGetSupportedArchs), known.data());
  const auto newer = std::upper_bound(known.begin(), known.end(), capability);
  if (newer == known.begin()) {
    throw DeviceError(DeviceError::Kind::unsupported,
                      "this NVRTC cannot compile for sm_" + std::to_string(capability));
  }
  const bool is_known = newer[-1] == capability;
  const std::string target = (is_known ? "sm_" : "compute_") + std::to_string(newer[-1]);

  nvrtcProgram unit = nullptr;
  cuda.call(COVEY_CUDA_FUNCTION(nvrtcCreateProgram), &unit, program.source().c_str(), "covey.cu", 0,
            nullptr, nullptr);
  const auto destroy = [&](nvrtcProgram* owned) {
    cuda.try_call(COVEY_CUDA_FUNCTION(nvrtcDestroyProgram), owned);
  };
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&unit, destroy);
  const auto fetch = [&](auto size_of, auto bytes_of) {
    std::size_t size = 0;
    cuda.call(size_of, unit, &size);
    std::string bytes(size, '\0');
    cuda.call(bytes_of, unit, bytes.data());
    return bytes;
  };

  // The defaults keep subnormals, and round division and roots correctly.
  const std::string architecture = "--gpu-architecture=" + target;
  const char* const options[] = {architecture.c_str(), "--fmad=false", "--std=c++17"};
  const nvrtcResult status = cuda.find(COVEY_CUDA_FUNCTION(nvrtcCompileProgram))(unit, 3, options);
  if (status != NVRTC_SUCCESS) {
    const std::string log =
        fetch(COVEY_CUDA_FUNCTION(nvrtcGetProgramLogSize), COVEY_CUDA_FUNCTION(nvrtcGetProgramLog));
    throw DeviceError(DeviceError::Kind::build_failed,
                      "the kernels for " + std::string(program.name) + " failed to build for " +
                          target + ":\n" + log.substr(0, log.find('\0')));
  }
  return is_known
             ? fetch(COVEY_CUDA_FUNCTION(nvrtcGetCUBINSize), COVEY_CUDA_FUNCTION(nvrtcGetCUBIN))
             : fetch(COVEY_CUDA_FUNCTION(nvrtcGetPTXSize), COVEY_CUDA_FUNCTION(nvrtcGetPTX));
}

}  // namespace covey::detail::gpu::cuda
