#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <string_view>

#include "covey/backend/concept.hpp"
#include "covey/core/parallel.hpp"

namespace covey {
namespace detail {

/// Lloyd's assignment on Eigen's matrix product, in the floats of the problem's frame.
template <Scalar T>
class EigenStep {
 public:
  explicit EigenStep(const Problem<T>& problem) : problem_(problem) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const Dataset<T>& data = problem_.data();
    const Matrix<float> mapped = in_frame(Points<T>(centroids));
    const Eigen::ArrayXf norms = mapped.rowwise().squaredNorm();
    const Index block_rows = std::clamp<Index>((Index{1} << 18U) / centroids.rows(), 1, 256);
    parallel_blocks(data.rows(), block_rows, data.threads(), [&](Range range, int worker) {
      const HeldRows<T> held = data.read(range);
      const Points<T> points(held.data, held.count, held.dims, held.stride);
      const Matrix<float> rows = in_frame(points);
      Eigen::MatrixXf products;
      without_threads([&] { products.noalias() = mapped * rows.transpose(); });
      partition.write(worker, [&](auto& writer) {
        Labels near;
        for (Index i = 0; i < range.size(); ++i) {
          list_near(rows.row(i).squaredNorm(), norms, products.col(i), near);
          writer.set(range.first + i, data.nearest_of(points.row(i), centroids, near));
        }
      });
    });
    return {Algorithm::lloyd, data.rows() * centroids.rows()};
  }

 private:
  [[nodiscard]] Matrix<float> in_frame(Points<T> points) const {
    Matrix<float> mapped(points.rows(), points.cols());
    for (Index row = 0; row < points.rows(); ++row) {
      problem_.frame().map_point(points.row(row), &mapped(row, 0));
    }
    return mapped;
  }

  /// Lists the centroids that may be nearest. In whatever order Eigen sums, mapping and rounding
  /// change |x|^2 - 2 x.c + |c|^2 by less than (dims + 8) 2^-23 (|x|^2 + |c|^2); 1.5 covers the
  /// terms of higher order.
  void list_near(float norm, const Eigen::ArrayXf& norms,
                 const Eigen::Ref<const Eigen::VectorXf>& products, Labels& near) const {
    const float error = 1.5F * static_cast<float>(problem_.data().cols() + 8) * 0x1p-23F;
    const float upper = ((1 + error) * norms - 2 * products.array()).minCoeff();
    const float limit = upper + 2 * error * norm + simd::smallest_length * simd::smallest_length;
    near.clear();
    for (Label label = 0; label < norms.size(); ++label) {
      if ((1 - error) * norms[label] - 2 * products[label] <= limit) near.push_back(label);
    }
  }

  const Problem<T>& problem_;
};

}  // namespace detail

/// The portable back end: Eigen's matrix product, at whatever speed the compiler's flags give it.
/// It runs no code that is chosen by looking at the processor.
struct EigenBackend {
  static constexpr std::string_view name = "eigen";
  static constexpr bool streams = true;

  static const simd::Kernels& kernels() { return simd::baseline::kernels; }

  template <Scalar T>
  detail::EigenStep<T> bind(Problem<T>& problem) const {
    return detail::EigenStep<T>(problem);
  }
};

}  // namespace covey
