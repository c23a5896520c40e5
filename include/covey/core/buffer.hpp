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

/// An uninitialised array that starts on a cache line. One more line follows it, so a kernel may
/// read or write a whole vector at any element.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;

  explicit Buffer(Index size) : size_(size) {
    constexpr std::size_t line = 64;
    const std::size_t bytes = static_cast<std::size_t>(size) * sizeof(T) + line;
    std::size_t space = bytes + line;
    storage_ = std::make_unique_for_overwrite<std::byte[]>(space);
    void* start = storage_.get();
    data_ = static_cast<T*>(std::align(line, bytes, start, space));
    prefer_huge_pages(data_, bytes);
  }

  Buffer(Index size, T value) : Buffer(size) { fill(value); }

  Buffer(Buffer&& other) noexcept { *this = std::move(other); }

  Buffer& operator=(Buffer&& other) noexcept {
    storage_ = std::move(other.storage_);
    data_ = std::exchange(other.data_, nullptr);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  /// Makes room for `size` elements. The contents are lost if it has to grow.
  void make_room(Index size) {
    if (size > size_ || data_ == nullptr) *this = Buffer(size);
  }

  void fill(T value) { std::fill_n(data_, size_, value); }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  T& operator[](Index index) { return data_[index]; }
  const T& operator[](Index index) const { return data_[index]; }

 private:
  std::unique_ptr<std::byte[]> storage_;
  T* data_ = nullptr;
  Index size_ = 0;
};

}  // namespace covey::detail
