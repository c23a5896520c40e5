#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <span>
#include <utility>

#include "covey/core/points.hpp"
#include "covey/core/require.hpp"
#include "covey/data/row_readers.hpp"

namespace covey {
namespace detail {

/// What a fit does with rows that it gets from a reader.
enum class Access {
  streamed,  ///< reads them whenever it needs them, and keeps little else
  computed,  ///< reads them likewise, but they come from resident rows, which it may index freely
  copied,    ///< reads them once
};

}  // namespace detail

/// A borrowed view of points that can be read as T, however they are stored. Everything below
/// converts to it, and so does `MappedPoints`.
///
/// Points of type T in memory are *resident*. All others are *streamed*: they are read block by
/// block whenever they are needed, and a fit keeps no copy of them.
template <Scalar T>
class Source {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a view, like std::span

  /// `Points<T>`, or an Eigen matrix, map or block of T.
  template <std::convertible_to<Points<T>> P>
  Source(const P& points) : points_(points) {}

  /// The same of a narrow type.
  template <class P>
  requires NarrowScalar<typename P::Scalar> &&
      std::convertible_to<const P&, Points<typename P::Scalar>>
      Source(const P& points)
      : Source(points.rows(), points.cols(),
               std::make_shared<detail::NarrowReader<typename P::Scalar, T>>(points)) {
    detail::require(points.data() != nullptr || rows() == 0 || cols() == 0,
                    "points is a null pointer");
  }

  /// A block source that the caller writes.
  template <BlockSourceOf<T> S>
  Source(const S& blocks)
      : Source(blocks.rows(), blocks.cols(),
               std::make_shared<detail::BlockReader<const S&, T>>(blocks)) {}

  // NOLINTEND(google-explicit-constructor)

  /// As for `Points<T>`.
  Source(const T* data, Index rows, Index cols) : points_(data, rows, cols) {}
  Source(const T* data, Index rows, Index cols, Index row_stride, Index col_stride = 1)
      : points_(data, rows, cols, row_stride, col_stride) {}

  Source(Index rows, Index cols, std::shared_ptr<const detail::RowReader<T>> reader,
         detail::Access access = detail::Access::streamed)
      : points_(nullptr, rows, cols), reader_(std::move(reader)), access_(access) {}

  /// Points of type T that are to be streamed, such as those of a file that the caller has mapped.
  static Source streamed(Points<T> points) {
    Source source(points);
    source.access_ = detail::Access::streamed;
    return source;
  }

  [[nodiscard]] Index rows() const { return points_.rows(); }
  [[nodiscard]] Index cols() const { return points_.cols(); }
  [[nodiscard]] bool is_streamed() const { return access_ == detail::Access::streamed; }

  /// Whether a fit works on a copy of the points.
  [[nodiscard]] bool is_copied() const {
    return access_ == detail::Access::copied && (reader_ || !points_.has_contiguous_rows());
  }

  /// The points, or null if they do not lie in memory as T.
  [[nodiscard]] const Points<T>* in_place() const { return reader_ ? nullptr : &points_; }

  /// Null if the points lie in memory as T.
  [[nodiscard]] const detail::RowReader<T>* reader() const { return reader_.get(); }

  /// Writes `count` rows from `first` on, one after another. They must exist.
  void read(Index first, Index count, T* to) const {
    if (reader_) return reader_->read({first, first + count}, to);
    if (points_.has_contiguous_rows()) {
      for (Index row = 0; row < count; ++row) read_row(first + row, to + row * cols());
      return;
    }
    // Strips of columns keep both the lines read and the lines written in cache.
    for (Index strip = 0; strip < cols(); strip += 8) {
      const Points<T> from = points_.middle_cols(strip, std::min<Index>(8, cols() - strip));
      for (Index row = 0; row < count; ++row) {
        T* values = to + row * cols() + strip;
        for (Index col = 0; col < from.cols(); ++col) values[col] = from(first + row, col);
      }
    }
  }

  /// Writes the listed rows, one after another. They must exist.
  void gather(std::span<const Index> rows, T* to) const {
    if (reader_) return reader_->gather(rows, to);
    detail::gather_rows(points_, rows, to, [&](Index row, T* place) { read_row(row, place); });
  }

 private:
  void read_row(Index row, T* to) const {
    if (points_.has_contiguous_rows()) {
      std::copy_n(points_.row(row), cols(), to);
    } else {
      for (Index col = 0; col < cols(); ++col) to[col] = points_(row, col);
    }
  }

  Points<T> points_;
  std::shared_ptr<const detail::RowReader<T>> reader_;
  detail::Access access_ = detail::Access::copied;
};

}  // namespace covey
