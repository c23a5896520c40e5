#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/random.hpp"
#include "covey/data/source.hpp"
#include "covey/simd/row_types.hpp"

namespace covey::detail {

/// The coordinates in which screens work: floats, centred on the data and scaled by a power of two.
///
/// A screen's error grows with a point's distance from the origin, so centring keeps it small on
/// far offsets. Scaling keeps squares within float's range. Mapping rounds each coordinate once.
template <Scalar T>
class Frame {
 public:
  /// A frame for `points`, and for anything else whose coordinates are within `reach` of zero.
  Frame(const Source<T>& points, double reach)
      : origin_(round_up(points.cols(), 16)), dims_(points.cols()) {
    // The limit for double keeps `smallest_length` above the underflow of the exact distance.
    constexpr int most_doublings = sizeof(T) == 4 ? 126 : 440;
    const int doublings = reach > 0 ? std::min(24 - std::ilogb(reach), most_doublings) : 0;
    scale_ = std::ldexp(T{1}, doublings);

    // The median of a sample, since one outlier would drag a mean away from all the other points.
    std::array<Index, 15> sample{};
    Random random(0);
    for (Index& row : sample) row = random.below(points.rows());
    Buffer<T> rows(std::ssize(sample) * dims_);
    points.gather(sample, rows.data());
    for (Index col = 0; col < dims_; ++col) {
      std::array<T, sample.size()> values{};
      for (Index i = 0; i < std::ssize(sample); ++i) values[i] = rows[i * dims_ + col];
      const auto middle = values.begin() + values.size() / 2;
      std::nth_element(values.begin(), middle, values.end());
      origin_[col] = *middle * scale_;
    }
  }

  /// Whether coordinates as large as `reach` are safe from overflow in this frame.
  [[nodiscard]] bool covers(double reach) const { return reach * scale_ <= 0x1p40; }

  [[nodiscard]] simd::FrameMap<T> map() const { return {origin_.data(), scale_}; }

  /// The function that maps values of one column.
  [[nodiscard]] auto column(Index col) const {
    return [scale = scale_, origin = origin_[col]](T value) {
      return static_cast<float>(value * scale - origin);
    };
  }

  void map_point(const T* point, float* mapped) const {
    for (Index col = 0; col < dims_; ++col) mapped[col] = column(col)(point[col]);
  }

  /// An exact squared distance, in this frame's units and to float's precision.
  [[nodiscard]] float squared_length(double squared_distance) const {
    return static_cast<float>(squared_distance * scale_ * scale_);
  }

  /// An upper bound on the length, in this frame, that an exact squared distance stands for.
  [[nodiscard]] float length_above(double squared_distance) const {
    return static_cast<float>(std::sqrt(squared_distance) * scale_) * (1 + 0x1p-20F) +
           simd::smallest_length;
  }

 private:
  std::vector<T> origin_;  // padded with zeros to whole vectors
  Index dims_;
  T scale_;
};

}  // namespace covey::detail
