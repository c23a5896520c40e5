#pragma once

#include <Eigen/Core>
#include <concepts>
#include <type_traits>

#include "covey/core/index.hpp"

namespace covey {

/// The types in which covey returns centroids.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double>;

/// An owned row-major matrix. It is unaligned, so it may cross code built with other `-m` flags.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor | Eigen::DontAlign>;

/// An Eigen matrix, array, map or block: an expression whose elements lie in memory.
template <class M>
concept EigenStorage = requires(const M& matrix) {
  matrix.data();
  matrix.rowStride();
  matrix.colStride();
};

template <class M, class T>
concept EigenStorageOf = EigenStorage<M> && std::same_as<typename M::Scalar, T>;

/// A borrowed view of points, one in each row. Strides count elements.
template <class T>
class Points {
 public:
  using Scalar = T;

  Points() = default;
  Points(const T* data, Index rows, Index cols) : Points(data, rows, cols, cols) {}
  Points(const T* data, Index rows, Index cols, Index row_stride, Index col_stride = 1)
      : data_(data), rows_(rows), cols_(cols), row_stride_(row_stride), col_stride_(col_stride) {}

  template <EigenStorageOf<T> M>
  Points(const M& matrix)  // NOLINT(google-explicit-constructor): a view, like std::span
      : Points(matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(),
               matrix.colStride()) {}

  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index row_stride() const { return row_stride_; }
  [[nodiscard]] Index col_stride() const { return col_stride_; }
  [[nodiscard]] bool has_contiguous_rows() const { return col_stride_ == 1 || cols_ == 1; }

  /// The first element of a row.
  [[nodiscard]] const T* row(Index row) const { return data_ + row * row_stride_; }
  const T& operator()(Index row, Index col) const { return this->row(row)[col * col_stride_]; }

  /// `count` rows from `first` on.
  [[nodiscard]] Points middle_rows(Index first, Index count) const {
    return {row(first), count, cols_, row_stride_, col_stride_};
  }

  /// `count` columns from `first` on.
  [[nodiscard]] Points middle_cols(Index first, Index count) const {
    return {data_ + first * col_stride_, rows_, count, row_stride_, col_stride_};
  }

 private:
  const T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index row_stride_ = 0;
  Index col_stride_ = 1;
};

template <EigenStorage M>
Points(const M&) -> Points<typename M::Scalar>;

/// An owned copy of the points.
template <class T>
Matrix<T> to_matrix(Points<T> points) {
  Matrix<T> matrix(points.rows(), points.cols());
  T* to = matrix.data();
  for (Index row = 0; row < points.rows(); ++row) {
    for (Index col = 0; col < points.cols(); ++col) *to++ = points(row, col);
  }
  return matrix;
}

/// Anything that `Points<float>` or `Points<double>` can view.
template <class P>
concept PointSource =
    Scalar<typename P::Scalar> && std::convertible_to<const P&, Points<typename P::Scalar>>;

}  // namespace covey
