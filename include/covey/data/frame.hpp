#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/random.hpp"
#include "covey/core/rounded.hpp"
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

    // Medians of three, three times over, since one outlier would drag a mean away from the rest.
    std::array<Index, 27> sample{};
    Random random(0);
    for (Index& row : sample) row = random.below(points.rows());
    Buffer<T> rows(std::ssize(sample) * dims_);
    points.gather(sample, rows.data());
    for (Index third = rows.size() / 3; third >= dims_; third /= 3) {
      take_medians(rows.data(), third);
    }
    centre_.assign(rows.data(), rows.data() + dims_);
    for (Index col = 0; col < dims_; ++col) origin_[col] = centre_[col] * scale_;
  }

  /// Whether coordinates as large as `reach` are safe from overflow in this frame.
  [[nodiscard]] bool covers(double reach) const { return reach * scale_ <= 0x1p40; }

  [[nodiscard]] simd::FrameMap<T> map() const { return {origin_.data(), scale_}; }

  /// The origin, in the points' own coordinates.
  [[nodiscard]] const T* centre() const { return centre_.data(); }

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
    // Size limits compare prices with this, so it must not depend on whether a compiler fuses.
    const double length = rounded(std::sqrt(squared_distance) * scale_ * (1 + 0x1p-20));
    return static_cast<float>(length) + simd::smallest_length;
  }

 private:
  /// Sets each of the first `third` values to its median with those one and two thirds on. It takes
  /// whole vectors, which spares it the branches that compilers give to scalars.
  static void take_medians(T* values, Index third) {
    using Vector [[gnu::vector_size(16)]] = T;
    for (Index i = 0; i < third; i += Index{sizeof(Vector) / sizeof(T)}) {
      Vector three[3];
      for (Index part = 0; part < 3; ++part)
        std::memcpy(&three[part], values + i + part * third, 16);
      const auto [a, b, c] = three;
      const Vector low = a < b ? a : b;
      const Vector high = a < b ? b : a;
      const Vector capped = c < high ? c : high;
      const Vector median = low < capped ? capped : low;
      std::memcpy(values + i, &median, sizeof median);
    }
  }

  std::vector<T> centre_;
  std::vector<T> origin_;  // padded with zeros to whole vectors
  Index dims_;
  T scale_;
};

}  // namespace covey::detail
