#pragma once

#include <algorithm>

#include "covey/core/points.hpp"
#include "covey/simd/stream_kernels.hpp"

namespace covey::detail {

/// Centroids that move in small steps. They are kept in double, because late steps are too short to
/// move a float, and beside that rounded to T, which is what points are measured against.
template <Scalar T>
class MovingCentroids {
 public:
  MovingCentroids(Points<T> start, const simd::Kernels& kernels)
      : rounded_(to_matrix(start)), precise_(start.rows(), start.cols()), kernels_(&kernels) {
    std::copy_n(rounded_.data(), rounded_.size(), precise_.data());
  }

  [[nodiscard]] const Matrix<T>& rounded() const { return rounded_; }
  [[nodiscard]] const Matrix<double>& precise() const { return precise_; }

  /// Moves one centroid the fraction `step` of the way to `target`. Threads may move different
  /// centroids at once.
  template <Scalar Target>
  void approach(Index label, const Target* target, double step) {
    // A whole step must land on the target, which a difference and a sum may miss.
    if (step == 1) return place(label, target);
    simd::approach_for<Target, T> (*kernels_)(target, step, rounded_.cols(), &precise_(label, 0),
                                              &rounded_(label, 0));
  }

  template <Scalar Target>
  void place(Index label, const Target* target) {
    for (Index col = 0; col < rounded_.cols(); ++col) {
      precise_(label, col) = target[col];
      rounded_(label, col) = static_cast<T>(target[col]);
    }
  }

 private:
  Matrix<T> rounded_;
  Matrix<double> precise_;
  const simd::Kernels* kernels_;
};

}  // namespace covey::detail
