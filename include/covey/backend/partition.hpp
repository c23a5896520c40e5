#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/parallel.hpp"
#include "covey/data/cluster_sums.hpp"
#include "covey/data/dataset.hpp"

namespace covey {

/// The label of each row, and the exact sums of each cluster. A step writes the labels, and the
/// sums follow the rows that move.
template <Scalar T>
class Partition {
 public:
  /// Takes one worker's labels, and passes the moves to the sums in batches.
  class Writer {
   public:
    /// Each row may be set by one worker in an assignment.
    void set(Index row, Label label) {
      const Label before = std::exchange(partition_.labels_[row], label);
      moves_[count_] = {row, before, label};
      count_ += before != label ? 1 : 0;
      if (count_ == std::size(moves_)) flush();
    }

   private:
    friend Partition;
    Writer(Partition& partition, int worker) : partition_(partition), worker_(worker) {}

    void flush() {
      if (count_ == 0) return;
      if (partition_.sums_) partition_.sums_->move({moves_, count_}, worker_);
      if (!partition_.has_moves_.load(std::memory_order_relaxed)) partition_.has_moves_ = true;
      count_ = 0;
    }

    Partition& partition_;
    int worker_;
    std::size_t count_ = 0;
    simd::Move moves_[256];
  };

  /// Labels alone, for prediction.
  explicit Partition(Index rows) : labels_(rows, noise) {}

  Partition(const Dataset<T>& data, Index clusters) : Partition(data.rows()) {
    sums_.emplace(data, clusters);
    weights_.resize(clusters);
  }

  /// For a part of the rows, with sums on the grid of them all.
  Partition(const Dataset<T>& data, Index clusters, const detail::SumGrid& grid)
      : Partition(data.rows()) {
    sums_.emplace(data, clusters, grid);
  }

  /// Whether no row has a label yet. A step then forgets what it knew of earlier centroids.
  [[nodiscard]] bool is_blank() const { return labels_.front() == noise; }

  /// Calls `body(writer)`. Workers, numbered below the dataset's threads, may do so at once.
  template <class Body>
  void write(int worker, const Body& body) {
    Writer writer(*this, worker);
    body(writer);
    writer.flush();
  }

  /// Whether a row has moved since the means were last taken.
  [[nodiscard]] bool has_moves() const { return has_moves_; }

  /// Sets each changed cluster's centroid to its mean. An empty cluster's stays.
  void take_means(Matrix<T>& centroids) {
    sums_->visit_changed(labels_, [&](Index cluster, double weight, const double* mean) {
      weights_[cluster] = weight;
      if (weight == 0) return;
      T* centroid = &centroids(cluster, 0);
      for (Index col = 0; col < centroids.cols(); ++col) centroid[col] = static_cast<T>(mean[col]);
    });
    has_moves_ = false;
  }

  /// The weight of each cluster when the means were last taken.
  [[nodiscard]] std::span<const double> weights() const { return weights_; }

  /// For adding to those of other rows, in place of `take_means`. Null if it has labels alone.
  [[nodiscard]] detail::ClusterSums<T>* sums() { return sums_ ? &*sums_ : nullptr; }

  [[nodiscard]] const Labels& labels() const& { return labels_; }
  [[nodiscard]] Labels labels() && { return std::move(labels_); }

 private:
  Labels labels_;
  std::optional<detail::ClusterSums<T>> sums_;
  std::vector<double> weights_;
  std::atomic<bool> has_moves_ = false;
};

}  // namespace covey
