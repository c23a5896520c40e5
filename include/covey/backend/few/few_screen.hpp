#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "covey/core/buffer.hpp"
#include "covey/core/points.hpp"
#include "covey/data/frame.hpp"
#include "covey/simd/row_types.hpp"

namespace covey::detail {

/// A few centroids, prepared to be measured against rows where they lie.
template <Scalar T>
class FewScreen {
 public:
  /// The most rows in one call.
  static constexpr Index block_rows = 1024;

  /// For each measured row. Where the screen cannot tell, the label is `noise` and nothing is
  /// known.
  struct Found {
    Label labels[block_rows + 16];
    float upper[block_rows + 16];
    float least[block_rows + 16];

    simd::Leads leads() { return {labels, upper, least}; }
  };

  FewScreen(const Frame<T>& frame, const simd::RowKernels<T>& kernels)
      : frame_(frame), kernels_(kernels) {}

  /// The most centroids for which a single pass is quicker here than by lists or tiles.
  static Index most_for_one_pass(Index dims) {
    return dims <= 8 ? 16 : std::min(24 + 2000 / dims, simd::most_few_centroids);
  }

  /// Blocks small enough to share among the threads, of whole strips.
  static Index block_rows_for(Index rows, int threads) {
    return std::min(block_rows, round_up(divide_up(rows, threads > 1 ? 8 * threads : 1), 64));
  }

  /// Each call gives as many centroids as the first.
  void load(const Matrix<T>& centroids) {
    count_ = centroids.rows() - 1;
    const Index dims = centroids.cols();
    stride_ = round_up(dims, 16);
    if (factors_.size() == 0) {
      factors_ = Buffer<float>(std::max<Index>(count_, 2) * stride_, 0);
      origin_ = Buffer<T>(stride_, 0);
    }
    pivot_ = most_central(centroids);
    const T scale = frame_.map().scale;
    for (Index col = 0; col < dims; ++col) origin_[col] = centroids(pivot_, col) * scale;
    for (Label place = 0; place < count_; ++place) {
      const T* centroid = &centroids(simd::label_at(view(), place), 0);
      double squared = 0;
      for (Index col = 0; col < dims; ++col) {
        const auto value = static_cast<float>(centroid[col] * scale - origin_[col]);
        factors_[place * stride_ + col] = -2 * value;
        squared += double{value} * value;
      }
      squared_norms_[place] = static_cast<float>(squared);
      norms_[place] = static_cast<float>(std::sqrt(squared)) + simd::smallest_length;
    }
    // One rounding for each term of a lane and for each run of those, two for the mapping of x and
    // c, and some for the sums that follow. The last hundredth covers the errors of the errors.
    const Index roundings = std::min(dims, simd::most_few_terms) + dims / simd::most_few_terms + 12;
    error_ = static_cast<float>(roundings) * 0x1p-24F * 1.01F;
  }

  /// The same for centroids of unit length. From then on `measure` finds labels alone, and they are
  /// those of the rows' directions.
  ///
  /// A row cannot be centred before its length is known. So with p the pivot, a direction u scores
  /// |c|^2 - |p|^2 - 2 u.(c - p), whose terms are each at most 2 |u| |c - p|. The length brings
  /// half the roundings of a product, and a few more cover scaling by it and the true direction's
  /// own.
  void load_directions(const Matrix<T>& centroids) {
    load(centroids);
    const T scale = frame_.map().scale;
    for (Label place = 0; place < count_; ++place) {
      double excess = 0;
      for (Index col = 0; col < centroids.cols(); ++col) {
        const double own = centroids(simd::label_at(view(), place), col);
        const double pivot = centroids(pivot_, col);
        excess += (own - pivot) * (own + pivot);
      }
      squared_norms_[place] = static_cast<float>(excess * scale * scale);
    }
    origin_.fill(0);
    radius_ = static_cast<float>(scale);
    error_ = 1.5F * error_ + 12 * 0x1p-24F;
  }

  void measure(Points<T> points, simd::RowList rows, simd::Leads found) const {
    kernels_.nearest_of_few(strided(points), rows, map(), view(), found);
  }

  void measure(Points<T> points, simd::Leads found) const {
    measure(points, simd::first_rows(points.rows()), found);
  }

  /// Takes the centroids as trials of k-means++.
  void score(Points<T> points, simd::RowList rows, simd::SeededRows seeded,
             simd::TrialGains& gains) const {
    kernels_.score_few_trials(strided(points), rows, map(), view(), seeded, gains);
  }

 private:
  static simd::StridedRows<T> strided(Points<T> points) {
    return {points.data(), points.cols(), points.row_stride(), points.col_stride()};
  }

  /// Errors grow with the distance from the pivot. Choosing the centroid nearest to the data's
  /// centre at most doubles each centroid's distance from the origin.
  [[nodiscard]] Label most_central(const Matrix<T>& centroids) const {
    Label best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (Label label = 0; label < centroids.rows(); ++label) {
      const double squared =
          kernels_.distance(&centroids(label, 0), frame_.centre(), centroids.cols());
      if (squared < least) {
        least = squared;
        best = label;
      }
    }
    return best;
  }

  [[nodiscard]] simd::FrameMap<T> map() const { return {origin_.data(), frame_.map().scale}; }

  [[nodiscard]] simd::FewCentroids view() const {
    return {factors_.data(), stride_, squared_norms_.data(), norms_.data(), count_, pivot_,
            error_,          radius_};
  }

  const Frame<T>& frame_;
  const simd::RowKernels<T>& kernels_;
  Buffer<T> origin_;
  Buffer<float> factors_;
  std::array<float, simd::most_few_centroids> squared_norms_{};
  std::array<float, simd::most_few_centroids> norms_{};
  Index stride_ = 0;
  Index count_ = 0;
  Label pivot_ = 0;
  float error_ = 0;
  float radius_ = 0;
};

}  // namespace covey::detail
