#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "covey/backend/gpu/runtime.hpp"
#include "covey/simd/margin.hpp"

namespace covey::detail::gpu {

/// A stream with the small buffers that its last users gave up. A mini-batch fit asks for the same
/// ones in each batch, and allocating them would take longer than labelling it.
class Workspace {
 public:
  explicit Workspace(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {
    spare_.reserve(most_buffers + 1);
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { trim(0); }

  [[nodiscard]] Stream& stream() const { return *stream_; }

  /// Afterwards the spare buffers take at most `room`.
  Address take(Index size, Index room) {
    const auto fits = std::find_if(spare_.begin(), spare_.end(),
                                   [&](const Spare& spare) { return spare.size == size; });
    Address found = Address::none;
    if (fits != spare_.end()) {
      found = fits->address;
      spare_size_ -= size;
      spare_.erase(fits);
    }
    trim(room);
    return found != Address::none ? found : stream_->allocate(size);
  }

  void give(Address address, Index size) noexcept {
    if (size > most_bytes) return stream_->release(address, size);
    spare_.push_back({address, size});
    spare_size_ += size;
    trim(most_bytes);
  }

 private:
  static constexpr std::size_t most_buffers = 64;
  static constexpr Index most_bytes = Index{1} << 26U;

  struct Spare {
    Address address;
    Index size;
  };

  void trim(Index room) noexcept {
    while (spare_size_ > room || spare_.size() > most_buffers) {
      stream_->release(spare_.front().address, spare_.front().size);
      spare_size_ -= spare_.front().size;
      spare_.erase(spare_.begin());
    }
  }

  std::unique_ptr<Stream> stream_;
  std::vector<Spare> spare_;  // oldest first
  Index spare_size_ = 0;
};

/// A device and its idle workspaces, as all copies of a back end share them.
class SharedDevice {
 public:
  explicit SharedDevice(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  [[nodiscard]] Device& device() const { return *device_; }

  std::unique_ptr<Workspace> borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>(device_->open());
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  void give_back(std::unique_ptr<Workspace> workspace) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::unique_ptr<Device> device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

/// The types of kernel parameters. No runtime converts an argument, so all integers are `Index`.
template <class A>
concept KernelArgument = std::same_as<A, Address> || std::same_as<A, Index> ||
    std::same_as<A, double> || std::same_as<A, simd::Margin>;

/// One user's stream, and its share of the device's memory.
class Queue {
 public:
  /// It may allocate one of `sharers` equal parts of what the device has, or of `max_bytes` if that
  /// is positive and less.
  explicit Queue(std::shared_ptr<SharedDevice> device, Index max_bytes = 0, Index sharers = 1)
      : device_(std::move(device)), limits_(device_->device().memory()) {
    if (max_bytes > 0) limits_.total = std::min(limits_.total, max_bytes);
    limits_.total /= sharers;
    workspace_ = device_->borrow();
  }

  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  ~Queue() {
    try {
      stream().finish();
      device_->give_back(std::move(workspace_));
    } catch (const std::exception&) {
      workspace_.reset();  // a stream that has failed is not used again
    }
  }

  [[nodiscard]] Stream& stream() const { return workspace_->stream(); }

  /// What is left of its share.
  [[nodiscard]] MemoryLimits room() const { return {limits_.total - used_, limits_.largest}; }

  /// Throws unless `size` more bytes fit in its share. `what` would take them.
  void require_room(const char* what, Index size) const {
    if (size > room().total) refuse(what, used_ + size, limits_.total);
  }

  Address allocate(Index size) {
    require_room("the buffers", size);
    if (size > limits_.largest) refuse("the contents of one buffer", size, limits_.largest);
    const Address address = workspace_->take(size, room().total - size);
    used_ += size;
    return address;
  }

  void release(Address address, Index size) noexcept {
    used_ -= size;
    workspace_->give(address, size);
  }

  /// Runs at least so many threads, and none for 0.
  template <KernelArgument... Arguments>
  void launch(const Program& program, const char* kernel, Index threads, Arguments... arguments) {
    const Argument list[] = {{&arguments, sizeof arguments}...};
    if (threads > 0) stream().launch(program, kernel, divide_up(threads, block_threads), list);
  }

 private:
  [[noreturn]] void refuse(const std::string& what, Index size, Index limit) const {
    throw DeviceError(DeviceError::Kind::out_of_memory,
                      what + " need " + std::to_string(size) + " bytes on " +
                          device_->device().name() + ", but can have only " +
                          std::to_string(limit));
  }

  std::shared_ptr<SharedDevice> device_;
  MemoryLimits limits_;
  Index used_ = 0;
  std::unique_ptr<Workspace> workspace_;
};

/// Uninitialised values on a device. With none, its address is `none`. The queue outlives it.
template <class Value>
class Array {
 public:
  Array() = default;
  Array(Queue& queue, Index count)
      : queue_(&queue),
        size_(count * width),
        address_(count > 0 ? queue.allocate(size_) : Address::none) {}

  /// A copy of `values`.
  Array(Queue& queue, std::span<const Value> values) : Array(queue, std::ssize(values)) {
    write(values.data(), std::ssize(values));
  }

  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array&& other) noexcept {
    Array(std::move(other)).swap(*this);
    return *this;
  }
  ~Array() {
    if (address_ != Address::none) queue_->release(address_, size_);
  }

  [[nodiscard]] Address address() const { return address_; }

  /// Makes room for `count` values. The contents are lost if it has to grow.
  void make_room(Queue& queue, Index count) {
    if (count * width <= size_) return;
    *this = {};
    *this = Array(queue, count);
  }

  void read(Value* to, Index count, Index first = 0) const {
    if (count > 0) queue_->stream().read(address_, first * width, to, count * width);
  }
  void write(const Value* from, Index count, Index first = 0) {
    if (count > 0) queue_->stream().write(address_, first * width, from, count * width);
  }
  void write_aside(const Value* from, Index count, Index first = 0) {
    if (count > 0) queue_->stream().write_aside(address_, first * width, from, count * width);
  }

  /// Sets every four bytes.
  void fill(std::int32_t word) { queue_->stream().fill(address_, word, size_); }

 private:
  static constexpr Index width = sizeof(Value);

  void swap(Array& other) noexcept {
    std::swap(queue_, other.queue_);
    std::swap(size_, other.size_);
    std::swap(address_, other.address_);
  }

  Queue* queue_ = nullptr;
  Index size_ = 0;
  Address address_ = Address::none;
};

}  // namespace covey::detail::gpu
