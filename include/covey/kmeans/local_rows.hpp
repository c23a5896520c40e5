#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/kmeans/clustering.hpp"
#include "covey/kmeans/convergence.hpp"
#include "covey/kmeans/label_distances.hpp"
#include "covey/kmeans/medians/update.hpp"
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

inline std::vector<Index> count_labels(const Labels& labels, Index clusters, int threads = 1) {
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

}  // namespace covey::detail
