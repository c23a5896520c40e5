#pragma once

// The runtime layer on OpenCL 1.2.

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "covey/backend/gpu/runtime.hpp"

namespace covey::detail::gpu::opencl {

inline void check(cl_int status, const std::string_view call) {
  if (status == CL_SUCCESS) return;
  // A device may allocate at a buffer's first use, so any command can run out.
  const bool is_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                         status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  throw DeviceError(is_memory ? DeviceError::Kind::out_of_memory : DeviceError::Kind::call_failed,
                    std::string(call) + (is_memory ? " ran out of memory" : " failed") +
                        ", with OpenCL status " + std::to_string(status));
}

template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};

template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

/// Calls a function whose last parameter takes the status.
template <class Create, class... Arguments>
auto create(const char* call, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check(status, call);
  return object;
}

/// The text that a `clGet...Info` gives for these arguments.
template <class Get, class... Arguments>
std::string text_of(const char* call, Get function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), call);
  std::string text(size, '\0');
  check(function(arguments..., size, text.data(), nullptr), call);
  text.erase(std::min(text.find('\0'), text.size()));
  return text;
}

template <class Value>
Value info(cl_device_id device, cl_device_info what) {
  Value value{};
  check(clGetDeviceInfo(device, what, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

struct Description {
  cl_device_id id;
  std::string name;
  bool is_processor;
  std::string version;  ///< "OpenCL 1.2", and then the vendor's words
  std::string extensions;
  bool has_subnormal_floats;
  Index block_threads;
  Index shared_bytes;

  /// What the kernels need and the device lacks; empty if nothing.
  [[nodiscard]] std::string lack(bool tensor_cores) const {
    const auto has = [&](const char* word) { return extensions.find(word) != std::string::npos; };
    if (version < "OpenCL 1.2") return "OpenCL 1.2";
    if (!has("cl_khr_fp64")) return "doubles (cl_khr_fp64), which define every distance and sum";
    if (!has("cl_khr_int64_base_atomics")) return "64-bit atomics (cl_khr_int64_base_atomics)";
    if (!has_subnormal_floats) return "subnormal floats (CL_FP_DENORM)";
    if (block_threads < gpu::block_threads) return "work-groups of 256";
    const Index kilobytes = tensor_cores ? 36 : 32;
    if (shared_bytes >= kilobytes * 1024) return "";
    return std::to_string(kilobytes) + " kB of local memory";
  }

  void require_capable(bool tensor_cores) const {
    if (lack(tensor_cores).empty()) return;
    throw DeviceError(DeviceError::Kind::unsupported, name + " lacks " + lack(tensor_cores));
  }
};

inline Description describe(cl_device_id id) {
  const auto text = [&](cl_device_info what) {
    return text_of("clGetDeviceInfo", clGetDeviceInfo, id, what);
  };
  return {id,
          text(CL_DEVICE_NAME),
          (info<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
          text(CL_DEVICE_VERSION),
          text(CL_DEVICE_EXTENSIONS),
          (info<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0,
          static_cast<Index>(info<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          static_cast<Index>(info<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE))};
}

inline std::vector<cl_platform_id> list_platforms() {
  constexpr cl_int no_platform = -1001;  // CL_PLATFORM_NOT_FOUND_KHR, from the loader
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status != no_platform) check(status, "clGetPlatformIDs");
  if (status == no_platform || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  return platforms;
}

inline std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) return {};
  check(status, "clGetDeviceIDs");
  std::vector<cl_device_id> ids(count);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "clGetDeviceIDs");
  return ids;
}

/// The devices of the platforms that work, with processors last. Each platform is a driver of its
/// own, so no status of one, even CL_OUT_OF_HOST_MEMORY, speaks for the others. A failure is thrown
/// only if no device is left, as it is then the likely cause.
inline std::vector<Description> list_devices(
    const std::vector<cl_platform_id>& platforms = list_platforms()) {
  std::vector<Description> found;
  std::exception_ptr failure;
  for (cl_platform_id platform : platforms) {
    try {
      for (cl_device_id id : devices_of(platform)) found.push_back(describe(id));
    } catch (const DeviceError&) {
      failure = std::current_exception();
    }
  }
  if (found.empty() && failure) std::rethrow_exception(failure);
  std::stable_partition(found.begin(), found.end(),
                        [](const Description& device) { return !device.is_processor; });
  return found;
}

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(Description description) : description_(std::move(description)) {}

  [[nodiscard]] cl_device_id id() const { return description_.id; }
  [[nodiscard]] std::string name() const override { return description_.name; }

  /// OpenCL does not say how much is free, so only this device's own buffers are known to take any.
  MemoryLimits memory() override {
    const auto total = static_cast<Index>(info<cl_ulong>(id(), CL_DEVICE_GLOBAL_MEM_SIZE));
    return {std::max<Index>(0, total - allocated_) / 4 * 3,
            static_cast<Index>(info<cl_ulong>(id(), CL_DEVICE_MAX_MEM_ALLOC_SIZE))};
  }

  std::unique_ptr<Stream> open() override;

  void count_allocated(Index size) { allocated_ += size; }

  cl_context context() {
    const std::lock_guard lock(mutex_);
    if (context_) return context_.get();
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, info<cl_context_properties>(id(), CL_DEVICE_PLATFORM), 0};
    context_.reset(create("clCreateContext", clCreateContext, +properties, 1U, &description_.id,
                          nullptr, nullptr));
    return context_.get();
  }

  cl_program compiled(const Program& program) {
    cl_context owner = context();
    const std::lock_guard lock(mutex_);
    OwnedProgram& known = programs_[program.name];
    if (!known) known = build(owner, program);
    return known.get();
  }

 private:
  using OwnedProgram = Owned<cl_program, clReleaseProgram>;

  [[nodiscard]] OwnedProgram build(cl_context owner, const Program& program) const {
    const std::string source = program.source();
    const char* text = source.c_str();
    OwnedProgram built(
        create("clCreateProgramWithSource", clCreateProgramWithSource, owner, 1U, &text, nullptr));
    const char* options =
        description_.is_processor ? "-cl-std=CL1.2 -w -DIS_GPU=0" : "-cl-std=CL1.2 -w -DIS_GPU=1";
    const cl_int status =
        clBuildProgram(built.get(), 1, &description_.id, options, nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      throw DeviceError(DeviceError::Kind::build_failed,
                        "the kernels for " + std::string(program.name) + " failed to build on " +
                            name() + ":\n" +
                            text_of("clGetProgramBuildInfo", clGetProgramBuildInfo, built.get(),
                                    id(), cl_program_build_info{CL_PROGRAM_BUILD_LOG}));
    }
    check(status, "clBuildProgram");
    return built;
  }

  Description description_;
  std::atomic<Index> allocated_ = 0;
  std::mutex mutex_;
  Owned<cl_context, clReleaseContext> context_;
  std::map<std::string_view, OwnedProgram> programs_;
};

class OpenClStream final : public Stream {
 public:
  explicit OpenClStream(OpenClDevice& device)
      : device_(device), queue_(make_queue()), aside_(make_queue()) {}

  Address allocate(Index size) override {
    cl_mem buffer = create("clCreateBuffer", clCreateBuffer, device_.context(),
                           cl_mem_flags{CL_MEM_READ_WRITE}, size, nullptr);
    device_.count_allocated(size);
    return std::bit_cast<Address>(buffer);
  }

  /// OpenCL keeps a buffer until its commands have run.
  void release(Address buffer, Index size) noexcept override {
    clReleaseMemObject(memory(buffer));
    device_.count_allocated(-size);
  }

  void read(Address from, Index offset, void* to, Index size) override {
    check(clEnqueueReadBuffer(queue_.get(), memory(from), CL_TRUE, offset, size, to, 0, nullptr,
                              nullptr),
          "clEnqueueReadBuffer");
  }

  void write(Address to, Index offset, const void* from, Index size) override {
    write_on(queue_.get(), to, offset, from, size);
  }

  /// A blocking write only promises that the host's copy is free, so it also waits for the queue.
  void write_aside(Address to, Index offset, const void* from, Index size) override {
    write_on(aside_.get(), to, offset, from, size);
    check(clFinish(aside_.get()), "clFinish");
  }

  void fill(Address to, std::int32_t word, Index size) override {
    check(clEnqueueFillBuffer(queue_.get(), memory(to), &word, sizeof word, 0, size, 0, nullptr,
                              nullptr),
          "clEnqueueFillBuffer");
  }

  void launch(const Program& program, const char* name, Index blocks,
              std::span<const Argument> arguments) override {
    // A kernel object holds its arguments, so streams cannot share one.
    auto& kernel = kernels_[{program.name, name}];
    if (!kernel) {
      kernel.reset(create("clCreateKernel", clCreateKernel, device_.compiled(program), name));
    }
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      check(clSetKernelArg(kernel.get(), i, arguments[i].size, arguments[i].value), name);
    }
    const std::size_t local = block_threads;
    const std::size_t global = blocks * local;
    check(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &global, &local, 0,
                                 nullptr, nullptr),
          name);
    check(clFlush(queue_.get()), "clFlush");
  }

  void finish() override { check(clFinish(queue_.get()), "clFinish"); }

 private:
  using OwnedQueue = Owned<cl_command_queue, clReleaseCommandQueue>;

  static cl_mem memory(Address address) { return std::bit_cast<cl_mem>(address); }

  static void write_on(cl_command_queue queue, Address to, Index offset, const void* from,
                       Index size) {
    check(clEnqueueWriteBuffer(queue, memory(to), CL_TRUE, offset, size, from, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }

  [[nodiscard]] OwnedQueue make_queue() const {
    return OwnedQueue(create("clCreateCommandQueue", clCreateCommandQueue, device_.context(),
                             device_.id(), cl_command_queue_properties{0}));
  }

  OpenClDevice& device_;
  OwnedQueue queue_;
  OwnedQueue aside_;
  std::map<std::pair<std::string_view, std::string_view>, Owned<cl_kernel, clReleaseKernel>>
      kernels_;
};

inline std::unique_ptr<Stream> OpenClDevice::open() {
  return std::make_unique<OpenClStream>(*this);
}

}  // namespace covey::detail::gpu::opencl
