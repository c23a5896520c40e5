#pragma once

// All that the kernels' host logic asks of OpenCL or CUDA. A failure throws `DeviceError`.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "covey/backend/gpu/error.hpp"
#include "covey/core/index.hpp"

namespace covey::detail::gpu {

/// The threads in a block of any kernel.
inline constexpr Index block_threads = 256;

/// A buffer on a device: a `cl_mem` or a `CUdeviceptr`. A kernel sees `none` as a null pointer.
enum class Address : std::uintptr_t { none = 0 };

/// Kernels that are compiled together, on their first use.
struct Program {
  std::string_view name;
  std::string (*source)();
};

struct Argument {
  const void* value;
  std::size_t size;
};

/// Runs commands on a device, in order. It is for one thread at a time. Sizes are in bytes, and
/// positive.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual Address allocate(Index size) = 0;

  /// The commands that use the buffer may not have run yet.
  virtual void release(Address buffer, Index size) noexcept = 0;

  // These three return when the copy is made.
  virtual void read(Address from, Index offset, void* to, Index size) = 0;
  virtual void write(Address to, Index offset, const void* from, Index size) = 0;

  /// Copies while earlier commands run. They must not use the buffer.
  virtual void write_aside(Address to, Index offset, const void* from, Index size) = 0;

  /// Repeats four bytes.
  virtual void fill(Address to, std::int32_t word, Index size) = 0;

  /// `kernel` is a string literal.
  virtual void launch(const Program& program, const char* kernel, Index blocks,
                      std::span<const Argument> arguments) = 0;

  /// Waits for all commands.
  virtual void finish() = 0;
};

struct MemoryLimits {
  Index total;    ///< the bytes that a fit may plan with
  Index largest;  ///< of one buffer
};

/// A device, which takes no resources until it is opened. Many threads may use it at once, and it
/// outlives its streams.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  virtual MemoryLimits memory() = 0;
  virtual std::unique_ptr<Stream> open() = 0;
};

}  // namespace covey::detail::gpu
