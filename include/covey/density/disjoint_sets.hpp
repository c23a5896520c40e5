#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/core/index.hpp"

namespace covey::detail {

/// Union-find without locks. A set's root is its lowest member, so parents only ever fall and a
/// stale one is still an ancestor: no access needs ordering.
class DisjointSets {
 public:
  explicit DisjointSets(std::int32_t size) : parents_(size) {
    for (std::int32_t member = 0; member < size; ++member) attach(member, member);
  }

  /// Sets the parent of a member that no other thread is uniting. It must not be higher.
  void attach(std::int32_t member, std::int32_t parent) {
    parents_[member].store(parent, std::memory_order_relaxed);
  }

  std::int32_t find(std::int32_t member) {
    std::int32_t parent = parent_of(member);
    for (std::int32_t above = parent_of(parent); above != parent; above = parent_of(parent)) {
      attach(member, above);
      member = std::exchange(parent, above);
    }
    return parent;
  }

  /// Returns whether the two were apart.
  bool unite(std::int32_t a, std::int32_t b) {
    while (true) {
      a = find(a);
      b = find(b);
      if (a == b) return false;
      if (a < b) std::swap(a, b);
      std::int32_t root = a;
      if (parents_[a].compare_exchange_weak(root, b, std::memory_order_relaxed)) return true;
    }
  }

 private:
  [[nodiscard]] std::int32_t parent_of(std::int32_t member) const {
    return parents_[member].load(std::memory_order_relaxed);
  }

  std::vector<std::atomic<std::int32_t>> parents_;
};

}  // namespace covey::detail
