#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "covey/core/points.hpp"
#include "covey/core/require.hpp"
#include "covey/kmeans/moving_centroids.hpp"
#include "covey/online_vq/options.hpp"
#include "covey/simd/dispatch.hpp"

namespace covey::detail {

/// The state of sequential vector quantisation, and its step. It trusts its points to be finite.
template <Scalar T>
class Prototypes {
 public:
  /// Starts as if `steps` points had been seen, and each centroid had won an equal share.
  Prototypes(Points<T> start, const simd::Kernels& kernels, Index steps = 0)
      : centroids_(start, kernels),
        wins_(start.rows()),
        labels_(start.rows()),
        distances_(start.rows()),
        kernels_(&simd::row_kernels_of<T>(kernels)) {
    std::iota(labels_.begin(), labels_.end(), 0);
    set_steps(steps);
  }

  struct Nearest {
    Label label;
    double distance;  ///< squared
  };

  /// The nearest of the first `count` centroids; of equally near ones, the lowest.
  Nearest nearest(const T* point, Index count) {
    const Index dims = centroids().cols();
    kernels_->distances_to({centroids().data(), count, dims, dims}, labels_.data(), count, point,
                           distances_.data());
    const auto least = std::min_element(distances_.begin(), distances_.begin() + count);
    return {static_cast<Label>(least - distances_.begin()), *least};
  }

  /// Moves the nearest centroid towards the point, and returns its label. An empty `sequence`
  /// stands for `fading_step`. Allocates nothing.
  Label step(const T* point, const StepSequence& sequence) {
    return step_by(
        point, [&](Label, VQTime time) { return sequence ? sequence(time) : fading_step(time); });
  }

  /// The same, with the step that `size_of(label, time)` gives.
  template <class SizeOf>
  Label step_by(const T* point, const SizeOf& size_of) {
    const Label label = nearest(point, centroids().rows()).label;
    const VQTime time = {steps_ + 1, wins_[label] + 1};
    const double size = size_of(label, time);
    require(size >= 0 && size <= 1, "step gave ", size, " for step ", time.steps,
            "; it must be from 0 to 1");
    steps_ = time.steps;
    wins_[label] = time.wins;
    centroids_.approach(label, point, size);
    return label;
  }

  /// Puts a centroid on a point.
  void place(Index label, const T* point) { centroids_.place(label, point); }

  [[nodiscard]] const Matrix<T>& centroids() const { return centroids_.rounded(); }
  [[nodiscard]] const Matrix<double>& version() const { return centroids_.precise(); }
  [[nodiscard]] Index steps() const { return steps_; }

  /// Replaces the centroids by as many others, and keeps the counts. Allocates nothing.
  void set_version(const Matrix<double>& version) {
    for (Index label = 0; label < version.rows(); ++label)
      centroids_.place(label, &version(label, 0));
  }

  /// Sets the step count, and gives each centroid an equal share of the wins.
  void set_steps(Index steps) {
    steps_ = steps;
    std::fill(wins_.begin(), wins_.end(), steps / std::ssize(wins_));
  }

 private:
  MovingCentroids<T> centroids_;
  std::vector<Index> wins_;
  std::vector<Index> labels_;  // 0, 1, 2 and so on: the list that the kernel takes
  std::vector<double> distances_;
  const simd::RowKernels<T>* kernels_;
  Index steps_ = 0;
};

}  // namespace covey::detail
