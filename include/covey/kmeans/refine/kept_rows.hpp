#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "covey/core/differences.hpp"
#include "covey/kmeans/driver.hpp"

namespace covey::detail {

/// Binds a back end to a problem, and lends the step to a function.
template <Scalar T>
using StepLender = FunctionRef<void(Problem<T>&, FunctionRef<void(StepRef<T>)>)>;

template <Scalar T, class Backend>
auto lender_of(const Backend& backend) {
  return [&backend](Problem<T>& problem, FunctionRef<void(StepRef<T>)> use) {
    auto step = backend.bind(problem);
    use(assignment_of<T>(step));
  };
}

/// A step with the labels that it last gave, so that its bounds hold from one run to the next.
template <Scalar T>
struct KeptStep {
  StepRef<T> assign;
  Partition<T> partition;
};

/// How a run ended.
struct Outcome {
  double sse = StopMemory{}.sse;  ///< a plain sum, in an order that the labels fix
  int iterations = 0;
  Stop stop = Stop::converged;
  Algorithm algorithm = Algorithm::lloyd;
};

/// The driver's rows for a series of runs, each of which starts near the end of the last, though
/// with another step and number of clusters. Sums and errors are renewed only where rows or
/// centroids have moved.
template <Scalar T>
class KeptRows final : public LocalRows<T> {
 public:
  using LocalRows<T>::data;
  using LocalRows<T>::labels;

  [[gnu::cold]] KeptRows(const Dataset<T>& rows, Index most_clusters)
      : LocalRows<T>(rows, most_clusters),
        row_errors_(rows.rows()),
        errors_(most_clusters),
        measured_(most_clusters * rows.cols(), T{0}) {}

  /// Runs the driver on `centroids`, and returns the SSE.
  [[gnu::cold]] double run(KeptStep<T>& step, Matrix<T>& centroids, const KMeansOptions& options) {
    step_ = &step;
    this->use_clusters(centroids.rows());
    forget_means();
    Clustering<T> fit =
        drive<T, LocalRows<T>>(*this, std::move(centroids), options, {.last = {.sse = last_.sse}});
    centroids = std::move(fit.centroids);
    distance_count_ += fit.distance_count;
    last_ = {fit.sse, fit.iterations, fit.stop, fit.algorithm};
    return last_.sse;
  }

  [[nodiscard]] const Outcome& last() const { return last_; }

  /// Of all runs.
  [[nodiscard]] Index distance_count() const { return distance_count_; }

  /// Completes a fit that has the centroids of the last run, with all but its SSE and counts.
  void describe(Clustering<T>& fit) && {
    LocalRows<T>::finish(fit);
    fit.stop = last_.stop;
    fit.algorithm = last_.algorithm;
  }

  /// Each row's part of the last run's SSE, and each cluster's.
  [[nodiscard]] const double* row_errors() const { return row_errors_.data(); }
  [[nodiscard]] const double* errors() const { return errors_.data(); }

  /// Makes the next `take_means` set every centroid, even one that has won and lost no row.
  void forget_means() {
    std::fill_n(this->partition().sums()->changed().data(), this->weights().size(), 1);
  }

  /// Moves each row to the cluster that `next` has for it.
  [[gnu::noinline]] void relabel(const Labels& next) {
    parallel_blocks(
        data().rows(), difference_block, data().threads(), [&](Range range, int worker) {
          Index moved[difference_block];
          const Index count = list_differences(labels().data(), next.data(), range, moved);
          this->partition().write(worker, [&](typename Partition<T>::Writer& writer) {
            for (const Index row : std::span(moved, count)) {
              row_errors_[row] = unmeasured;
              writer.set(row, next[row]);
            }
          });
        });
  }

  StepReport assign(const Matrix<T>& centroids) override {
    const StepReport report = step_->assign(centroids, step_->partition);
    relabel(step_->partition.labels());
    return report;
  }

  [[nodiscard]] double sse(const Matrix<T>& centroids) override {
    measure(centroids);
    errors_.fill(0);
    for (Index row = 0; row < data().rows(); ++row) errors_[labels()[row]] += row_errors_[row];
    double sum = 0;
    for (Index cluster = 0; cluster < centroids.rows(); ++cluster) sum += errors_[cluster];
    return sum;
  }

  /// The labels stay for the next run.
  void finish(Clustering<T>& /*fit*/) override {}

 private:
  static constexpr double unmeasured = -1;

  /// Renews the errors of the rows that have changed their clusters, or whose centroids have moved.
  void measure(const Matrix<T>& centroids) {
    const Index dims = data().cols();
    Buffer<bool> has_moved(centroids.rows());
    for (Index cluster = 0; cluster < centroids.rows(); ++cluster) {
      has_moved[cluster] =
          std::memcmp(&centroids(cluster, 0), &measured_[cluster * dims], dims * sizeof(T)) != 0;
    }
    std::copy_n(centroids.data(), centroids.size(), measured_.data());

    constexpr Index block_rows = 512;
    parallel_blocks(data().rows(), block_rows, data().threads(), [&](Range range, int) {
      Index stale[block_rows];
      Index count = 0;
      for (Index row = range.first; row < range.last; ++row) {
        stale[count] = row;
        count += (Index{has_moved[labels()[row]]} | Index{row_errors_[row] < 0});
      }
      Label owners[block_rows];
      double distances[block_rows];
      for (Index i = 0; i < count; ++i) owners[i] = labels()[stale[i]];
      data().visit(std::span(stale, count), [&](Index first, simd::Rows<T> piece) {
        this->kernels().label_distances(piece, &owners[first], centroids.data(), &distances[first]);
      });
      for (Index i = 0; i < count; ++i)
        row_errors_[stale[i]] = data().weight(stale[i]) * distances[i];
    });
  }

  Buffer<double> row_errors_;
  Buffer<double> errors_;
  Buffer<T> measured_;  // the centroids that the errors belong to
  KeptStep<T>* step_ = nullptr;
  Outcome last_;
  Index distance_count_ = 0;
};

}  // namespace covey::detail
