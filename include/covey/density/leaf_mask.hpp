#pragma once

#include <bit>

#include "covey/simd/leaf_types.hpp"

namespace covey::detail {

using simd::leaf_capacity;
using simd::LeafMask;

/// The mask of one point of a leaf.
constexpr LeafMask only(int member) { return LeafMask{1} << member; }

/// The mask of a leaf's first `count` points, for a positive count.
constexpr LeafMask all_of(Index count) { return ~LeafMask{0} >> (leaf_capacity - count); }

constexpr int first_of(LeafMask mask) { return std::countr_zero(mask); }

/// The points of a mask in order, for a range-based loop.
class EachOf {
 public:
  explicit EachOf(LeafMask mask) : mask_(mask) {}

  [[nodiscard]] EachOf begin() const { return *this; }
  [[nodiscard]] static EachOf end() { return EachOf(0); }
  int operator*() const { return first_of(mask_); }
  void operator++() { mask_ &= mask_ - 1; }
  bool operator==(const EachOf&) const = default;

 private:
  LeafMask mask_;
};

}  // namespace covey::detail
