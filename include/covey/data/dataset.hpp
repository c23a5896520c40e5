#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/metric.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/points.hpp"
#include "covey/core/require.hpp"
#include "covey/data/source.hpp"
#include "covey/simd/dispatch.hpp"

namespace covey {

/// The most columns that points may have. The screens' margins are proven up to here.
inline constexpr Index max_columns = Index{1} << 22U;

namespace detail {

template <Scalar T>
void check_shape(const char* name, const Source<T>& points) {
  require(points.rows() > 0, name, " has no rows");
  require(points.cols() > 0, name, " has no columns");
  require(points.cols() <= max_columns, name, " has ", points.cols(), " columns; the most is ",
          max_columns);
  require(!points.in_place() || points.in_place()->data() != nullptr, name, " is a null pointer");
}

/// Refuses weights that are not one for each row, or whose sum could be negative or overflow.
template <Scalar T>
void check_each_weight(std::span<const T> weights, Index rows) {
  require(std::ssize(weights) == rows, "weights has ", weights.size(), " values for ", rows,
          " rows");
  const double limit = 1e280 / static_cast<double>(rows);
  for (Index row = 0; row < rows; ++row) {
    require(weights[row] >= 0 && weights[row] <= limit, "weights has ", weights[row], " at row ",
            row, "; weights must be from 0 to ", limit);
  }
}

/// The largest magnitude at which a weighted sum of squared distances cannot overflow.
inline double summable_limit(Index rows, Index cols, double largest_weight) {
  const double terms = static_cast<double>(rows) * static_cast<double>(cols);
  return std::sqrt(1e300 / terms / std::max(1.0, largest_weight));
}

/// The positive weights below which weighted squares, and weighted sums, would vanish in underflow.
struct LeastWeights {
  double of_heaviest;
  double of_each;
};

inline LeastWeights least_weights(double largest_value) {
  if (largest_value == 0) return {0, 0};
  const double largest = std::min(largest_value, 1.0);
  // Squares that underflow are lost before any weight can scale them up.
  const double heaviest = 0x1p-990 / largest / largest;
  return {heaviest <= 1 ? heaviest : HUGE_VAL, 0x1p-960 / largest};
}

}  // namespace detail

/// Rows that are borrowed from a dataset or, if they had to be read, held here.
template <Scalar T>
struct HeldRows : simd::Rows<T> {
  detail::Buffer<T> storage;
};

/// Points and weights that have been checked, with the kernels and threads that will work on them.
///
/// It borrows contiguous rows of T. Other resident rows it copies once, and other streamed ones it
/// reads when they are asked for.
template <Scalar T>
class Dataset {
 public:
  /// Is given consecutive pieces of some rows, each after the number of rows before it.
  using PieceVisitor = detail::FunctionRef<void(Index, simd::Rows<T>)>;

  /// `name` is what error messages call the points. `weights` is empty, or has one for each row.
  Dataset(const char* name, Source<T> points, std::span<const T> weights,
          const simd::Kernels& kernels, int threads)
      : source_(std::move(points)),
        weights_(weights),
        kernels_(&kernels),
        row_kernels_(&simd::row_kernels_of<T>(kernels)),
        threads_(threads) {
    detail::check_shape(name, source_);
    borrow_points();
    if (!weights.empty()) check_weights();
    if (source_.is_copied()) hold_points();
    check_points(name);
  }

  [[nodiscard]] Index rows() const { return source_.rows(); }
  [[nodiscard]] Index cols() const { return source_.cols(); }
  [[nodiscard]] const Source<T>& source() const { return source_; }

  /// Whether the points may be too many to copy, even in part.
  [[nodiscard]] bool is_streamed() const { return source_.is_streamed(); }

  /// Whether `points`, `row` and `block` may be called. It is so for resident points of T.
  [[nodiscard]] bool has_points() const { return points_.data() != nullptr; }

  /// Makes `has_points` true, by a copy if need be.
  void hold_points() {
    if (has_points()) return;
    copy_ = detail::Buffer<T>(rows() * cols());
    detail::parallel_blocks(rows(), 256, threads_, [&](detail::Range range, int) {
      source_.read(range.first, range.size(), &copy_[range.first * cols()]);
    });
    points_ = {copy_.data(), rows(), cols()};
    source_ = points_;
  }

  /// Reads from another source of the same values.
  void read_from(const Source<T>& same) {
    source_ = same;
    borrow_points();
  }

  /// Says that these are rows for `metric`, whose `distance` is the one in `kernels`.
  void measure_by(Metric metric, const simd::RowKernels<T>& kernels) {
    metric_ = metric;
    row_kernels_ = &kernels;
    // A mean that is scaled to unit length may have a larger coordinate than any row.
    if (metric == Metric::cosine()) magnitudes_.largest = 1 + 0x1p-20;
  }

  [[nodiscard]] Metric metric() const { return metric_; }

  /// The points, with contiguous rows.
  [[nodiscard]] Points<T> points() const {
    assert(has_points());
    return points_;
  }
  [[nodiscard]] const T* row(Index row) const { return points().row(row); }
  [[nodiscard]] simd::Rows<T> block(detail::Range range) const {
    return {row(range.first), range.size(), cols(), points_.row_stride()};
  }

  /// Some rows, wherever they are.
  [[nodiscard]] HeldRows<T> read(detail::Range range) const {
    if (has_points()) return {block(range), {}};
    return read_source(range);
  }
  [[nodiscard]] HeldRows<T> read(Index row) const { return read(detail::Range{row, row + 1}); }

  /// Passes the rows of a range, in pieces that stay in cache if they have to be read.
  void visit(detail::Range range, PieceVisitor visitor) const {
    if (has_points()) return visitor(0, block(range));
    visit_pieces(range.size(), visitor, [&](Index first, Index count, T* to) {
      source_.read(range.first + first, count, to);
    });
  }

  /// Passes copies of the listed rows, likewise. All pieces but the last have a multiple of 16
  /// rows.
  void visit(std::span<const Index> listed, PieceVisitor visitor) const {
    visit_pieces(std::ssize(listed), visitor, [&](Index first, Index count, T* to) {
      source_.gather(listed.subspan(first, count), to);
    });
  }

  /// A copy of the listed rows, made in parallel.
  void gather(std::span<const Index> listed, Matrix<T>& rows) const {
    rows.resize(std::ssize(listed), cols());
    const int threads = detail::thread_count(threads_, static_cast<double>(rows.size()));
    detail::parallel_blocks(rows.rows(), 128, threads, [&](detail::Range range, int) {
      source_.gather(listed.subspan(range.first, range.size()), &rows(range.first, 0));
    });
  }

  /// Empty if every row counts once.
  [[nodiscard]] std::span<const T> weights() const { return weights_; }
  [[nodiscard]] double weight(Index row) const { return weights_.empty() ? 1.0 : weights_[row]; }

  [[nodiscard]] simd::Magnitudes magnitudes() const { return magnitudes_; }
  [[nodiscard]] simd::Magnitudes weight_magnitudes() const { return weight_magnitudes_; }

  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] const simd::RowKernels<T>& row_kernels() const { return *row_kernels_; }
  [[nodiscard]] int threads() const { return threads_; }

  /// The exact squared distance between two points with these columns, or under the Manhattan
  /// metric the L1 distance. It defines every label.
  [[nodiscard]] double distance(const T* a, const T* b) const {
    return row_kernels().distance(a, b, cols());
  }

  /// Of some centroids, the one nearest to a point; of equally near ones, the lowest.
  [[nodiscard]] Label nearest_of(const T* point, const Matrix<T>& centroids,
                                 std::span<const Label> candidates) const {
    if (candidates.size() == 1) return candidates[0];
    Label best = noise;
    double least = std::numeric_limits<double>::infinity();
    for (const Label candidate : candidates) {
      const double squared = distance(point, centroids.data() + candidate * cols());
      if (squared < least || (squared == least && candidate < best)) {
        least = squared;
        best = candidate;
      }
    }
    return best;
  }

  /// The same of all centroids, which are no more than the rows of a block.
  [[nodiscard]] Label nearest_of(const T* point, const Matrix<T>& centroids) const {
    assert(centroids.rows() <= simd::max_block_rows);
    return nearest_of(point, centroids,
                      std::span(simd::first_rows(centroids.rows()).rows, centroids.rows()));
  }

  /// Refuses `values` if the weighted sum of squared distances from these points to them might
  /// overflow. Only doubles can.
  void require_summable(const char* name, const Source<T>& values, double largest) const {
    const double limit = detail::summable_limit(rows(), cols(), weight_magnitudes_.largest);
    if (largest <= limit) return;
    std::vector<T> point(cols());
    for (Index row = 0; row < values.rows(); ++row) {
      values.read(row, 1, point.data());
      for (Index col = 0; col < cols(); ++col) {
        const double value = point[col];
        detail::require(std::isfinite(value), name, " has ", value, " at row ", row, ", column ",
                        col, "; values must be finite");
        detail::require(std::abs(value) <= limit, name, " has ", value, " at row ", row,
                        ", column ", col, "; sums of squares could overflow above ", limit);
      }
    }
  }

  /// Refuses doubles so small that their weighted sums or squares would vanish in underflow.
  void require_resolvable() const {
    const detail::LeastWeights least = detail::least_weights(magnitudes_.largest);
    detail::require(weight_magnitudes_.largest >= least.of_heaviest,
                    "points has no value larger than ", magnitudes_.largest,
                    "; weighted squares would underflow, so scale the points or the weights up");
    if (weight_magnitudes_.smallest >= least.of_each) return;
    for (Index row = 0; row < rows(); ++row) {
      detail::require(weight(row) == 0 || weight(row) >= least.of_each, "weights has ", weight(row),
                      " at row ", row, "; sums would underflow, so use 0 or at least ",
                      least.of_each);
    }
  }

 private:
  /// Enough rows to outweigh the cost of handing them to a thread.
  [[nodiscard]] Index block_rows() const { return std::max<Index>(16, (Index{1} << 14U) / cols()); }

  void borrow_points() {
    const Points<T>* given = source_.in_place();
    if (given != nullptr && given->has_contiguous_rows()) points_ = *given;
  }

  void check_weights() {
    detail::check_each_weight(weights_, rows());
    weight_magnitudes_ = row_kernels().magnitudes({weights_.data(), 1, rows(), rows()});
    detail::require(weight_magnitudes_.largest > 0, "weights are all 0; one must be positive");
  }

  [[nodiscard, gnu::noinline]] HeldRows<T> read_source(detail::Range range) const {
    detail::Buffer<T> storage(range.size() * cols());
    source_.read(range.first, range.size(), storage.data());
    const simd::Rows<T> rows = {storage.data(), range.size(), cols(), cols()};
    return {rows, std::move(storage)};
  }

  /// `fill(first, count, to)` writes some of the `total` rows.
  void visit_pieces(Index total, PieceVisitor visitor,
                    detail::FunctionRef<void(Index, Index, T*)> fill) const {
    const Index piece = std::min(total, detail::round_up(block_rows() / 2, 16));
    detail::Buffer<T> storage(piece * cols());
    for (Index first = 0; first < total; first += piece) {
      const Index count = std::min(piece, total - first);
      fill(first, count, storage.data());
      visitor(first, {storage.data(), count, cols(), cols()});
    }
  }

  void check_points(const char* name) {
    if (const auto known = source_.reader() ? source_.reader()->magnitudes() : std::nullopt) {
      magnitudes_ = *known;
    } else {
      find_magnitudes();
    }
    require_summable(name, source_, magnitudes_.largest);
  }

  void find_magnitudes() {
    const auto widen = [](simd::Magnitudes& range, simd::Magnitudes other) {
      range = {std::max(range.largest, other.largest), std::min(range.smallest, other.smallest)};
    };
    detail::PerWorker<simd::Magnitudes> found(threads_);
    found.for_each([&](simd::Magnitudes& range) { range = magnitudes_; });
    detail::parallel_blocks(rows(), block_rows(), threads_, [&](detail::Range range, int worker) {
      visit(range, [&](Index, simd::Rows<T> piece) {
        widen(found[worker], row_kernels().magnitudes(piece));
      });
    });
    found.for_each([&](simd::Magnitudes range) { widen(magnitudes_, range); });
  }

  Source<T> source_;
  Points<T> points_;  // null while the rows have to be read
  std::span<const T> weights_;
  detail::Buffer<T> copy_;
  const simd::Kernels* kernels_;
  const simd::RowKernels<T>* row_kernels_;
  int threads_;
  Metric metric_;
  simd::Magnitudes magnitudes_ = {0, std::numeric_limits<double>::infinity()};
  simd::Magnitudes weight_magnitudes_ = {1, 1};
};

}  // namespace covey
