#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/data/directions.hpp"
#include "covey/kmeans/clustering.hpp"
#include "covey/kmeans/convergence.hpp"
#include "covey/kmeans/label_distances.hpp"
#include "covey/kmeans/medians/update.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/kmeans/refill.hpp"

namespace covey::detail {

/// Any `Step`.
template <Scalar T>
using StepRef = FunctionRef<StepReport(const Matrix<T>&, Partition<T>&)>;

/// The step as something that a `StepRef` can borrow.
template <Scalar T>
auto assignment_of(Step<T> auto& step) {
  return [&step](const Matrix<T>& centroids, Partition<T>& partition) {
    return step.assign(centroids, partition);
  };
}

/// Where a run stands between two iterations. With the centroids, it fixes the rest of the run.
struct RunState {
  int restart = 0;
  int iterations = 0;
  StopMemory last = {};
};

/// 1 for each cluster that holds a row with weight, and otherwise 0.
template <Scalar T>
std::vector<char> clusters_in_use(const Dataset<T>& data, const Labels& labels, Index clusters) {
  std::vector<char> in_use(clusters);
  Index unseen = clusters;
  for (Index row = 0; row < data.rows() && unseen > 0; ++row) {
    if (data.weight(row) > 0 && std::exchange(in_use[labels[row]], char{1}) == 0) --unseen;
  }
  return in_use;
}

inline std::vector<Index> count_labels(const Labels& labels, Index clusters, int threads) {
  // A part has counts of its own, which pays only while it has many rows for each.
  const Index rows = std::ssize(labels);
  const Index parts = std::clamp<Index>(rows / (16 * clusters + 65536), 1, threads);
  const Index stride = clusters + 8;  // keeps the parts on different cache lines
  std::vector<Index> sizes(parts * stride);
  parallel_for(parts, threads, [&](Index part, int) {
    Index* counts = &sizes[part * stride];
    const Index last = rows * (part + 1) / parts;
    for (Index row = rows * part / parts; row < last; ++row) ++counts[labels[row]];
  });
  for (Index part = 1; part < parts; ++part) {
    for (Index label = 0; label < clusters; ++label) sizes[label] += sizes[part * stride + label];
  }
  sizes.resize(clusters);
  return sizes;
}

/// All that the driver asks of the rows, for rows that are all here. `ShardedRows` gives the same
/// answers, bit for bit, for rows that are spread over shards.
///
/// Its kinds differ by virtual functions, so that a program compiles the driver once for them all.
template <Scalar T>
class LocalRows {
 public:
  LocalRows(const Dataset<T>& data, Index clusters)
      : data_(data), partition_(data, clusters), clusters_(clusters) {}
  virtual ~LocalRows() = default;

  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] const Labels& labels() const { return partition_.labels(); }
  [[nodiscard]] const simd::RowKernels<T>& kernels() const { return data_.row_kernels(); }

  virtual StepReport assign(const Matrix<T>& centroids) = 0;
  void take_means(Matrix<T>& centroids) {
    if (data_.metric() == Metric::manhattan()) return take_medians(data_, partition_, centroids);
    partition_.take_means(centroids);
  }
  [[nodiscard]] bool has_moves() const { return partition_.has_moves(); }
  [[nodiscard]] std::span<const double> weights() const {
    return partition_.weights().first(clusters_);
  }

  bool refill(Matrix<T>& centroids) const {
    return refill_empty_clusters(data_, labels(), weights(), centroids);
  }
  [[nodiscard]] std::vector<char> in_use() const {
    return clusters_in_use(data_, labels(), clusters_);
  }
  [[nodiscard]] virtual double sse(const Matrix<T>& centroids) {
    return sum_of_squares(data_, labels(), centroids);
  }
  [[nodiscard]] double loss(const Matrix<T>& centroids) const {
    return exact_loss(data_, labels(), centroids, weights()).value();
  }

  /// Is told of each iteration that another follows.
  void pass(const Matrix<T>& /*centroids*/, const RunState& /*state*/) const {}

  /// Hands over the labels and sizes.
  virtual void finish(Clustering<T>& fit) {
    fit.labels = std::move(partition_).labels();
    fit.sizes = count_labels(fit.labels, clusters_, data_.threads());
  }

 protected:
  Partition<T>& partition() { return partition_; }

  /// Goes on with another number of clusters, no more than it was made for.
  void use_clusters(Index clusters) { clusters_ = clusters; }

 private:
  const Dataset<T>& data_;
  Partition<T> partition_;
  Index clusters_;
};

/// The rows of one run, which a step labels.
template <Scalar T>
class WholeRows final : public LocalRows<T> {
 public:
  WholeRows(const Dataset<T>& data, StepRef<T> step, Index clusters)
      : LocalRows<T>(data, clusters), step_(step) {}

  StepReport assign(const Matrix<T>& centroids) override {
    return step_(centroids, this->partition());
  }

 private:
  StepRef<T> step_;
};

/// Whether the last assignment took all the weight from a cluster, which then awaits a refill.
inline bool has_emptied_cluster(std::span<const char> in_use, std::span<const double> weights) {
  for (std::size_t cluster = 0; cluster < in_use.size(); ++cluster) {
    if (in_use[cluster] == 0 && weights[cluster] > 0) return true;
  }
  return false;
}

/// Moves the centroids to the centres of their clusters: under cosine, the means' directions.
template <Scalar T, class Rows>
void take_centres(Rows& rows, Matrix<T>& centroids, const KMeansOptions& options) {
  if (options.metric != Metric::cosine()) return rows.take_means(centroids);
  Matrix<T> means = centroids;
  rows.take_means(means);
  Sphere<T>(rows.kernels(), means.cols()).follow(means, centroids, options.threads);
}

/// One run of batch k-means. Every algorithm and back end is a step under this loop, and every way
/// to hold the rows is a `Rows`, with the members of `LocalRows`.
template <Scalar T, class Rows>
Clustering<T> drive(Rows& rows, Matrix<T> start, const KMeansOptions& options, RunState state) {
  Clustering<T> fit;
  fit.centroids = std::move(start);
  fit.metric = options.metric;
  Convergence<T> convergence(rows.kernels(), options, state.last);

  std::optional<double> known_sse;
  const auto sse = [&] {
    if (!known_sse) known_sse = rows.sse(fit.centroids);
    return *known_sse;
  };
  const auto assign = [&] {
    const StepReport report = rows.assign(fit.centroids);
    fit.algorithm = report.algorithm;
    fit.distance_count += report.distance_count;
    known_sse.reset();
  };
  const auto iterate = [&]() -> std::optional<Stop> {
    if (state.iterations >= options.max_iterations) return Stop::iteration_limit;
    ++state.iterations;
    convergence.before_update(fit.centroids);
    take_centres(rows, fit.centroids, options);
    const bool refilled = rows.refill(fit.centroids);
    convergence.after_update(fit.centroids, rows.weights(),
                             [&] { return rows.loss(fit.centroids); });
    assign();

    if (options.on_progress && !options.on_progress({state.restart, state.iterations, sse})) {
      return Stop::cancelled;
    }
    if (!rows.has_moves()) return Stop::converged;
    if (!refilled && convergence.is_met(sse) &&
        !has_emptied_cluster(rows.in_use(), rows.weights())) {
      return Stop::tolerance;
    }
    rows.pass(fit.centroids, state);
    return std::nullopt;
  };

  assign();
  std::optional<Stop> stop;
  while (!stop) stop = iterate();

  fit.iterations = state.iterations;
  fit.stop = *stop;
  fit.sse = sse();
  rows.finish(fit);
  return fit;
}

/// One run from a start, on rows that are all here.
template <Scalar T>
Clustering<T> run_kmeans(const Dataset<T>& data, StepRef<T> step, Matrix<T> start,
                         const KMeansOptions& options, int restart) {
  WholeRows<T> rows(data, step, options.clusters);
  return drive<T, LocalRows<T>>(rows, std::move(start), options, {.restart = restart});
}

/// Makes the runs from `first` up to `last`, and leaves in `best` the earliest with the least SSE.
/// If `first` is not 0, `best` starts as the best of the runs before it.
template <Scalar T>
void keep_best_run(int first, int last, Clustering<T>& best, FunctionRef<Clustering<T>(int)> run) {
  for (int restart = first; restart < last; ++restart) {
    Clustering<T> fit = run(restart);
    const bool cancelled = fit.stop == Stop::cancelled;
    if (restart == 0 || fit.sse < best.sse) best = std::move(fit);
    if (cancelled) {
      best.stop = Stop::cancelled;
      return;
    }
  }
}

}  // namespace covey::detail
