#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "covey/core/index.hpp"

namespace covey::detail {

/// Asks for huge pages under a large allocation: faulting in small ones costs more than a pass
/// over the data. A refusal only costs time.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

/// Uninitialised bytes that start on a cache line, with one more line after them.
class Allocation {
 public:
  Allocation() = default;

  [[gnu::noinline]] explicit Allocation(std::size_t bytes) {
    constexpr std::size_t line = 64;
    std::size_t space = bytes + 2 * line;
    start_ = block_ = ::operator new(space);
    std::align(line, bytes + line, start_, space);
    prefer_huge_pages(start_, bytes);
  }

  Allocation(Allocation&& other) noexcept { swap(other); }
  Allocation& operator=(Allocation&& other) noexcept {
    Allocation(std::move(other)).swap(*this);
    return *this;
  }
  ~Allocation() { ::operator delete(block_); }

  [[nodiscard]] void* start() const { return start_; }

  /// Trades these bytes for new ones, giving them up first.
  [[gnu::noinline]] void replace(std::size_t bytes) {
    *this = {};
    *this = Allocation(bytes);
  }

 private:
  void swap(Allocation& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(start_, other.start_);
  }

  void* block_ = nullptr;
  void* start_ = nullptr;
};

/// An uninitialised array that starts on a cache line. One more line follows it, so a kernel may
/// read or write a whole vector at any element.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Index size) : memory_(bytes(size)), size_(size) {}
  Buffer(Index size, T value) : Buffer(size) { fill(value); }

  /// Makes room for `size` elements. The contents are lost if it has to grow.
  void make_room(Index size) {
    if (size <= size_ && data() != nullptr) return;
    memory_.replace(bytes(size));
    size_ = size;
  }

  void fill(T value) { std::fill_n(data(), size(), value); }

  [[nodiscard]] Index size() const { return data() == nullptr ? 0 : size_; }
  [[nodiscard]] T* data() { return static_cast<T*>(memory_.start()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.start()); }
  T& operator[](Index index) { return data()[index]; }
  const T& operator[](Index index) const { return data()[index]; }

 private:
  static std::size_t bytes(Index size) { return static_cast<std::size_t>(size) * sizeof(T); }

  Allocation memory_;
  Index size_ = 0;
};

}  // namespace covey::detail
