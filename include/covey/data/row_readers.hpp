#pragma once

// The ways to get rows that do not lie in memory as T.

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/points.hpp"
#include "covey/core/prefetch.hpp"
#include "covey/simd/row_types.hpp"
#include "covey/simd/stream_kernels.hpp"

namespace covey {

/// Points that the caller reads on demand, from a database or a compressed file, say.
///
/// `read(first, count, rows)` writes `count` rows from `first` on, one after another. Several
/// threads call it at once, in no fixed order, and it must give the same values every time.
/// Whatever it throws reaches the caller of the fit.
template <class S, class T>
concept BlockSourceOf = requires(const S& source, Index first, Index count, T* rows) {
  { source.rows() } -> std::convertible_to<Index>;
  { source.cols() } -> std::convertible_to<Index>;
  source.read(first, count, rows);
};

/// The types of one and two bytes that points may be stored in.
template <class U>
concept NarrowScalar = std::same_as<U, std::uint8_t> || std::same_as<U, std::int8_t> ||
    std::same_as<U, Eigen::half> || std::same_as<U, Eigen::bfloat16>;

namespace detail {

/// Rows that are wanted for the tile screen, as `RowKernels::quantize` would write them.
template <Scalar T>
struct QuantizeTask {
  const simd::Kernels& kernels;
  Index first;
  simd::RowList rows;  ///< counted from `first`; each goes to its own place in `out`
  simd::FrameMap<T> frame;
  float norm;
  simd::ByteMemory memory;
  simd::QuantizedRows out;
};

/// Writes rows as T, one after another. Many threads may call it at once.
template <Scalar T>
class RowReader {
 public:
  RowReader() = default;
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  virtual ~RowReader() = default;

  virtual void read(Range range, T* to) const = 0;
  virtual void gather(std::span<const Index> rows, T* to) const = 0;

  /// Does the task if it has a quicker way than through T, and says whether it has.
  [[nodiscard]] virtual bool quantize(const QuantizeTask<T>& /*task*/) const { return false; }

  // Rows on a device are slow to read, so their reader makes these two passes where they lie.

  /// The magnitudes of all values, if it finds them itself.
  [[nodiscard]] virtual std::optional<simd::Magnitudes> magnitudes() const { return std::nullopt; }

  /// Whether it measures itself, and has called `visit(range, squared distances to the centroids)`
  /// for all rows, in turn.
  [[nodiscard]] virtual bool visit_label_distances(
      const Labels& /*labels*/, const Matrix<T>& /*centroids*/,
      FunctionRef<void(Range, double*)> /*visit*/) const {
    return false;
  }
};

/// Calls `read_row(row, to)` for each listed row, while the next few are on their way from memory.
template <class Stored, class T, class ReadRow>
void gather_rows(Points<Stored> points, std::span<const Index> rows, T* to,
                 const ReadRow& read_row) {
  constexpr std::size_t ahead = 8;
  const Index fetched = points.has_contiguous_rows() ? points.cols() : 1;
  for (std::size_t i = 0; i < rows.size() + ahead; ++i) {
    if (i < rows.size())
      prefetch(points.row(rows[i]), std::min<Index>(fetched, 1024 / sizeof(Stored)));
    if (i >= ahead) read_row(rows[i - ahead], to + (i - ahead) * points.cols());
  }
}

template <NarrowScalar Stored>
inline constexpr simd::Narrow narrow_format =
    std::same_as<Stored, std::uint8_t>  ? simd::Narrow::uint8
    : std::same_as<Stored, std::int8_t> ? simd::Narrow::int8
    : std::same_as<Stored, Eigen::half> ? simd::Narrow::half
                                        : simd::Narrow::bfloat16;

/// Narrow points in memory, with any strides.
template <NarrowScalar Stored, Scalar T>
class NarrowReader final : public RowReader<T> {
 public:
  explicit NarrowReader(Points<Stored> points) : points_(points) {}

  void read(Range range, T* to) const override {
    const Index cols = points_.cols();
    if (points_.has_contiguous_rows() && points_.row_stride() == cols) {
      return widen_(points_.row(range.first), range.size() * cols, to);
    }
    for (Index row = range.first; row < range.last; ++row, to += cols) read_row(row, to);
  }

  void gather(std::span<const Index> rows, T* to) const override {
    gather_rows(points_, rows, to, [&](Index row, T* place) { read_row(row, place); });
  }

  [[nodiscard]] bool quantize([[maybe_unused]] const QuantizeTask<T>& task) const override {
    if constexpr (sizeof(Stored) == 1) return quantize_bytes(task);
    return false;
  }

 private:
  /// It takes a frame whose origin is a point of bytes, as that of these points is.
  [[nodiscard]] bool quantize_bytes(const QuantizeTask<T>& task) const {
    const Index dims = points_.cols();
    if (!points_.has_contiguous_rows() || dims < simd::least_byte_dims ||
        dims > simd::most_byte_dims) {
      return false;
    }
    // Only rows of zeros fit a finer frame, and the squares of their steps would overflow.
    if (task.frame.scale > 0x1p40) return false;
    constexpr std::int16_t flip = std::same_as<Stored, std::int8_t> ? 128 : 0;
    Buffer<std::int16_t> origin(dims);
    const T unit = 1 / task.frame.scale;
    for (Index col = 0; col < dims; ++col) {
      const T value = task.frame.origin[col] * unit;
      if (!(value >= -flip && value <= 255 - flip)) return false;
      const auto whole = static_cast<std::int16_t>(value);
      if (whole != value) return false;
      origin[col] = static_cast<std::int16_t>(whole + flip);
    }
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(points_.row(task.first));
    simd::quantize_bytes_for(task.kernels)({bytes, dims, points_.row_stride(), flip, origin.data(),
                                            static_cast<float>(task.frame.scale)},
                                           task.rows, task.norm, task.memory, task.out);
    return true;
  }

  void read_row(Index row, T* to) const {
    if (points_.has_contiguous_rows()) return widen_(points_.row(row), points_.cols(), to);
    for (Index col = 0; col < points_.cols(); ++col)
      to[col] = static_cast<float>(points_(row, col));
  }

  Points<Stored> points_;
  simd::Widen<T> widen_ = simd::widen_for<narrow_format<Stored>, T>();
};

/// A block source, which `Holder` is a reference to or a value of.
template <class Holder, Scalar T>
class BlockReader final : public RowReader<T> {
 public:
  explicit BlockReader(Holder source)
      : source_(std::forward<Holder>(source)), cols_(source_.cols()) {}

  void read(Range range, T* to) const override { source_.read(range.first, range.size(), to); }

  /// A call may cost as much as reading a page or two, so rows that lie that close share one.
  void gather(std::span<const Index> rows, T* to) const override {
    const Index most_gap = 1 + 2048 / cols_;
    const Index most_span = std::max<Index>(1, (Index{1} << 16U) / cols_);
    Buffer<T> span;
    for (std::size_t first = 0, last = 0; first < rows.size(); first = last) {
      const auto joins = [&](std::size_t next) {
        const Index gap = rows[next] - rows[next - 1];
        return gap > 0 && gap <= most_gap && rows[next] - rows[first] < most_span;
      };
      for (++last; last < rows.size() && joins(last);) ++last;
      const Range range = {rows[first], rows[last - 1] + 1};
      if (range.size() == static_cast<Index>(last - first)) {
        read(range, to + first * cols_);
        continue;
      }
      span.make_room(range.size() * cols_);
      read(range, span.data());
      for (std::size_t i = first; i < last; ++i) {
        std::copy_n(&span[(rows[i] - range.first) * cols_], cols_, to + i * cols_);
      }
    }
  }

 private:
  Holder source_;
  Index cols_;
};

}  // namespace detail
}  // namespace covey
