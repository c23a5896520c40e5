#pragma once

#include <optional>
#include <span>
#include <utility>

#include "covey/core/shuffle.hpp"
#include "covey/kmeans.hpp"
#include "covey/online_vq/options.hpp"
#include "covey/online_vq/prototypes.hpp"

namespace covey {

/// Sequential vector quantisation, or online k-means (Durut, 2012, algorithm 2): each point in turn
/// pulls its nearest centroid some way towards itself. A point costs one exact distance to each
/// centroid, and no allocation.
///
/// `fit` and `fit_from` are const, and many threads may call them at once. The other members work
/// on a stream whose state the object holds. Bad options or data throw `std::invalid_argument`.
template <Scalar T>
class OnlineVQ {
 public:
  explicit OnlineVQ(OnlineVQOptions options, Cpu cpu = {})
      : options_(std::move(options)), cpu_(cpu) {
    detail::check(options_);
  }

  /// Seeds the centroids, runs the epochs, and labels the rows.
  [[nodiscard]] Clustering<T> fit(const Source<T>& points) const {
    return fit_from(labeller().fit(points).centroids, points);
  }

  /// Runs the epochs from `start`, which has one row for each cluster, and labels the rows.
  [[nodiscard]] Clustering<T> fit_from(Points<T> start, const Source<T>& points) const {
    const detail::DefaultArithmetic arithmetic;
    detail::Prototypes<T> prototypes = prototypes_at(start, 0);
    const Dataset<T> data = checked("points", points, start.cols());
    detail::Random random(options_.seed, 1);
    for (int epoch = 0; epoch < options_.epochs; ++epoch) {
      const detail::Shuffle order(data.rows(), random);
      detail::parallel_blocks(data.rows(), run_length, 1, [&](detail::Range run, int) {
        Index rows[run_length];
        for (Index place = run.first; place < run.last; ++place) {
          rows[place - run.first] = options_.shuffle ? order[place] : place;
        }
        data.visit(std::span(rows, run.size()), [&](Index, simd::Rows<T> piece) {
          for (Index i = 0; i < piece.count; ++i) {
            prototypes.step(piece.data + i * piece.stride, options_.step);
          }
        });
      });
    }
    Clustering<T> fit = labeller().fit_from(prototypes.centroids(), points);
    fit.iterations = options_.epochs;
    fit.distance_count += prototypes.steps() * options_.clusters;
    return fit;
  }

  /// Takes the stream's next point, and returns the label of the centroid that it moved. Unless
  /// `resume` gave the centroids, the first distinct points become them.
  Label update(std::span<const T> point) {
    const detail::DefaultArithmetic arithmetic;
    const Index dims = std::ssize(point);
    // Far below any overflow, a point of the right size needs no `Dataset`, which would allocate.
    const bool is_plain =
        prototypes_ && dims == centroids().cols() &&
        simd::row_kernels_of<T>(cpu_.kernels()).magnitudes({point.data(), 1, dims, dims}).largest <
            1e100;
    if (!is_plain) static_cast<void>(checked("point", {point.data(), 1, dims}, stream_cols(dims)));
    return take(point.data(), dims);
  }

  /// Does `update` for each row in order. If a row is bad, none is taken.
  void partial_fit(const Source<T>& points) {
    const detail::DefaultArithmetic arithmetic;
    if (points.rows() == 0) return;
    const Dataset<T> data = checked("points", points, stream_cols(points.cols()));
    data.visit(detail::Range{0, data.rows()}, [&](Index, simd::Rows<T> piece) {
      for (Index i = 0; i < piece.count; ++i) take(piece.data + i * piece.stride, piece.dims);
    });
  }

  /// Continues the stream from `centroids`, as if `steps` points had been seen and each centroid
  /// had won an equal share of them.
  void resume(Points<T> centroids, Index steps = 0) {
    const detail::DefaultArithmetic arithmetic;
    detail::require(steps >= 0, "steps is ", steps, "; it must be 0 or more");
    prototypes_ = prototypes_at(centroids, steps);
    placed_ = options_.clusters;
  }

  /// The stream's centroids. Those that still await a distinct point repeat the first point.
  [[nodiscard]] const Matrix<T>& centroids() const {
    detail::require(prototypes_.has_value(), "there are no centroids before the first point");
    return prototypes_->centroids();
  }

  /// How many steps the stream has made. Placing a centroid is not one.
  [[nodiscard]] Index steps() const { return prototypes_ ? prototypes_->steps() : 0; }

  [[nodiscard]] const OnlineVQOptions& options() const { return options_; }

 private:
  /// The rows that an epoch fetches at once.
  static constexpr Index run_length = 1024;

  [[nodiscard]] KMeans<T> labeller() const {
    return KMeans<T>(detail::labelling_options(options_), cpu_);
  }

  [[nodiscard]] Index stream_cols(Index first) const {
    return prototypes_ ? centroids().cols() : first;
  }

  [[nodiscard]] Dataset<T> checked(const char* name, const Source<T>& points, Index cols) const {
    detail::check_columns(name, points.cols(), cols);
    return {name, points, {}, cpu_.kernels(), 1};
  }

  [[nodiscard]] detail::Prototypes<T> prototypes_at(Points<T> start, Index steps) const {
    detail::require(start.rows() == options_.clusters, "start has ", start.rows(),
                    " rows, but clusters is ", options_.clusters);
    return {checked("start", start, start.cols()).points(), cpu_.kernels(), steps};
  }

  Label take(const T* point, Index dims) {
    if (placed_ == options_.clusters) return prototypes_->step(point, options_.step);
    if (!prototypes_) {
      prototypes_.emplace(Points<T>(point, options_.clusters, dims, 0), cpu_.kernels());
    } else if (prototypes_->nearest(point, placed_).distance == 0) {
      return prototypes_->step(point, options_.step);
    }
    prototypes_->place(placed_, point);
    return static_cast<Label>(placed_++);
  }

  OnlineVQOptions options_;
  Cpu cpu_;
  std::optional<detail::Prototypes<T>> prototypes_;
  Index placed_ = 0;
};

}  // namespace covey
