#pragma once

// The runtime layer on CUDA's driver API. It works in each device's primary context, which is that
// of the CUDA runtime and of PyTorch, and leaves the calling thread's current context as it was.

#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "covey/backend/gpu/cuda_libraries.hpp"

namespace covey::detail::gpu::cuda {

/// Makes a context current while it lives.
class Scope {
 public:
  Scope(const Libraries& cuda, CUcontext context) : cuda_(cuda) {
    cuda_.call(COVEY_CUDA_FUNCTION(cuCtxPushCurrent), context);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    CUcontext popped = nullptr;
    cuda_.try_call(COVEY_CUDA_FUNCTION(cuCtxPopCurrent), &popped);
  }

 private:
  const Libraries& cuda_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(std::shared_ptr<const Libraries> cuda, int number)
      : cuda_(std::move(cuda)), number_(number) {
    cuda_->call(COVEY_CUDA_FUNCTION(cuDeviceGet), &device_, number);
    char name[256] = {};
    cuda_->call(COVEY_CUDA_FUNCTION(cuDeviceGetName), name, sizeof name - 1, device_);
    name_ = name;
    capability_ = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }

  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  ~CudaDevice() override {
    if (context_ == nullptr) return;
    for (const auto& [name, module] : modules_)
      clean_up(COVEY_CUDA_FUNCTION(cuModuleUnload), module);
    cuda_->try_call(COVEY_CUDA_FUNCTION(cuDevicePrimaryCtxRelease), device_);
  }

  [[nodiscard]] const Libraries& libraries() const { return *cuda_; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] int capability() const { return capability_; }
  [[nodiscard]] std::string name() const override { return name_; }

  /// The driver needs some of what is free, for code and for rounding sizes up.
  MemoryLimits memory() override {
    std::size_t free = 0;
    std::size_t total = 0;
    call(COVEY_CUDA_FUNCTION(cuMemGetInfo), &free, &total);
    return {static_cast<Index>(free / 10 * 9), static_cast<Index>(total)};
  }

  std::unique_ptr<Stream> open() override;

  /// As `Libraries::call`, in this device's context.
  template <class Pointer, class... Arguments>
  void call(Function<Pointer> function, Arguments... arguments) {
    const Scope scope(*cuda_, context());
    cuda_->call(function, arguments...);
  }

  template <class Pointer, class... Arguments>
  void clean_up(Function<Pointer> function, Arguments... arguments) noexcept {
    try {
      call(function, arguments...);
    } catch (const std::exception&) {
      return;  // the context has failed or is gone, and has taken the resource with it
    }
  }

  CUmodule compiled(const Program& program) {
    const std::lock_guard lock(modules_mutex_);
    if (const auto known = modules_.find(program.name); known != modules_.end()) {
      return known->second;
    }
    CUmodule module = nullptr;
    call(COVEY_CUDA_FUNCTION(cuModuleLoadData), &module,
         compile(*cuda_, program, capability_).c_str());
    return modules_[program.name] = module;
  }

 private:
  [[nodiscard]] int attribute(CUdevice_attribute which) const {
    int value = 0;
    cuda_->call(COVEY_CUDA_FUNCTION(cuDeviceGetAttribute), &value, which, device_);
    return value;
  }

  CUcontext context() {
    const std::lock_guard lock(context_mutex_);
    if (context_ != nullptr) return context_;
    CUcontext retained = nullptr;
    cuda_->call(COVEY_CUDA_FUNCTION(cuDevicePrimaryCtxRetain), &retained, device_);
    return context_ = retained;
  }

  std::shared_ptr<const Libraries> cuda_;
  int number_;
  CUdevice device_ = 0;
  std::string name_;
  int capability_ = 0;
  std::mutex context_mutex_;
  CUcontext context_ = nullptr;
  std::mutex modules_mutex_;
  std::map<std::string_view, CUmodule> modules_;
};

class CudaStream final : public Stream {
 public:
  explicit CudaStream(CudaDevice& device)
      : device_(device), stream_(make_stream()), aside_(make_stream()) {}

  Address allocate(Index size) override {
    CUdeviceptr pointer = 0;
    device_.call(COVEY_CUDA_FUNCTION(cuMemAlloc), &pointer, size);
    return static_cast<Address>(pointer);
  }

  /// `cuMemFree` may wait for the commands, but does not promise to.
  void release(Address buffer, Index /*size*/) noexcept override {
    device_.clean_up(COVEY_CUDA_FUNCTION(cuStreamSynchronize), stream_.get());
    device_.clean_up(COVEY_CUDA_FUNCTION(cuMemFree), pointer(buffer));
  }

  void read(Address from, Index offset, void* to, Index size) override {
    device_.call(COVEY_CUDA_FUNCTION(cuMemcpyDtoHAsync), to, pointer(from) + offset, size,
                 stream_.get());
    finish();
  }

  void write(Address to, Index offset, const void* from, Index size) override {
    write_on(stream_.get(), to, offset, from, size);
  }

  void write_aside(Address to, Index offset, const void* from, Index size) override {
    write_on(aside_.get(), to, offset, from, size);
  }

  void fill(Address to, std::int32_t word, Index size) override {
    device_.call(COVEY_CUDA_FUNCTION(cuMemsetD32Async), pointer(to), static_cast<unsigned>(word),
                 size / 4, stream_.get());
  }

  void launch(const Program& program, const char* name, Index blocks,
              std::span<const Argument> arguments) override {
    CUfunction& kernel = kernels_[{program.name, name}];
    if (kernel == nullptr) {
      device_.call(COVEY_CUDA_FUNCTION(cuModuleGetFunction), &kernel, device_.compiled(program),
                   name);
    }
    if (blocks > std::numeric_limits<std::int32_t>::max()) {
      throw DeviceError(DeviceError::Kind::unsupported,
                        std::string(name) + " needs more blocks than CUDA can launch");
    }
    parameters_.clear();
    for (const Argument& argument : arguments) {
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the driver only reads it
      parameters_.push_back(const_cast<void*>(argument.value));
    }
    device_.call(COVEY_CUDA_FUNCTION(cuLaunchKernel), kernel, static_cast<unsigned>(blocks), 1U, 1U,
                 unsigned{block_threads}, 1U, 1U, 0U, stream_.get(), parameters_.data(), nullptr);
  }

  void finish() override { device_.call(COVEY_CUDA_FUNCTION(cuStreamSynchronize), stream_.get()); }

 private:
  struct Destroyer {
    CudaDevice* device;
    void operator()(CUstream stream) const {
      device->clean_up(COVEY_CUDA_FUNCTION(cuStreamDestroy), stream);
    }
  };
  using OwnedStream = std::unique_ptr<CUstream_st, Destroyer>;

  static CUdeviceptr pointer(Address address) { return static_cast<CUdeviceptr>(address); }

  [[nodiscard]] OwnedStream make_stream() const {
    CUstream stream = nullptr;
    device_.call(COVEY_CUDA_FUNCTION(cuStreamCreate), &stream, unsigned{CU_STREAM_NON_BLOCKING});
    return {stream, {&device_}};
  }

  void write_on(CUstream stream, Address to, Index offset, const void* from, Index size) {
    device_.call(COVEY_CUDA_FUNCTION(cuMemcpyHtoDAsync), pointer(to) + offset, from, size, stream);
    device_.call(COVEY_CUDA_FUNCTION(cuStreamSynchronize), stream);
  }

  CudaDevice& device_;
  OwnedStream stream_;
  OwnedStream aside_;
  std::map<std::pair<std::string_view, std::string_view>, CUfunction> kernels_;
  std::vector<void*> parameters_;
};

inline std::unique_ptr<Stream> CudaDevice::open() { return std::make_unique<CudaStream>(*this); }

}  // namespace covey::detail::gpu::cuda
