#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "covey/backend/partition.hpp"
#include "covey/backend/problem.hpp"
#include "covey/kmeans/medians/median_search.hpp"

namespace covey::detail {

/// Finds the medians of some clusters. A task copies a strip of one cluster's columns, each into a
/// run of its own, and searches them while they are in cache.
template <Scalar T>
class MedianUpdate {
 public:
  /// Takes in the clusters that are flagged in `wanted`.
  MedianUpdate(const Dataset<T>& data, const Labels& labels, std::span<const char> wanted)
      : data_(data),
        clusters_(std::ssize(wanted)),
        starts_(clusters_ + 2, 0),
        tasks_(clusters_ + 1, 0) {
    const auto counts = [&](Index row) { return wanted[labels[row]] != 0 && data.weight(row) > 0; };
    for (Index row = 0; row < data.rows(); ++row) starts_[labels[row] + 2] += counts(row) ? 1 : 0;
    for (Index cluster = 0; cluster < clusters_; ++cluster) {
      const Index size = starts_[cluster + 2];
      starts_[cluster + 2] += starts_[cluster + 1];
      tasks_[cluster + 1] = tasks_[cluster] + (size > 0 ? divide_up(data.cols(), width(size)) : 0);
    }
    members_ = Buffer<Index>(starts_[clusters_ + 1]);
    for (Index row = 0; row < data.rows(); ++row) {
      if (counts(row)) members_[starts_[labels[row] + 1]++] = row;
    }
  }

  /// Overwrites the centroids, which are also the guesses. That of a cluster with no weight stays.
  void write_to(Matrix<T>& centroids) const {
    const int threads =
        thread_count(data_.threads(), 8.0 * static_cast<double>(members_.size() * data_.cols()));
    PerWorker<Buffer<T>> rooms(threads);
    parallel_blocks(tasks_[clusters_], 1, threads, [&](Range task, int worker) {
      const Index cluster =
          std::upper_bound(&tasks_[0], &tasks_[clusters_], task.first) - &tasks_[1];
      const std::span rows(&members_[starts_[cluster]], &members_[starts_[cluster + 1]]);
      const Index cols = width(std::ssize(rows));
      const Index first = (task.first - tasks_[cluster]) * cols;
      take_strip(rows, {first, std::min(first + cols, data_.cols())}, rooms[worker],
                 &centroids(cluster, 0));
    });
  }

 private:
  /// The columns in a strip: a few cache lines of each row at least, but enough strips for all
  /// threads. Streamed rows are read whole for each strip, so theirs are wide.
  [[nodiscard]] Index width(Index rows) const {
    const Index room = data_.has_points() ? Index{1} << 16U : streamed_index_size / 4;
    const Index share = divide_up(data_.cols() * (data_.rows() / rows), data_.threads());
    return std::min({std::max<Index>(room / rows, 16), share, data_.cols()});
  }

  void take_strip(std::span<const Index> rows, Range cols, Buffer<T>& room, T* centroid) const {
    const Index count = std::ssize(rows);
    const Index stride =
        round_up(count, 16) | 16;  // odd in lines, so columns do not evict each other
    room.make_room((cols.size() + 1) * stride);
    T* columns = room.data();
    for (Index col = 0; col <= cols.size(); ++col) {
      std::fill_n(columns + col * stride + (count - 1) / 16 * 16, 16,
                  std::numeric_limits<T>::quiet_NaN());
    }
    const auto copy = [&](Index i, const T* row) {
      for (Index col = 0; col < cols.size(); ++col)
        columns[col * stride + i] = row[cols.first + col];
    };
    if (data_.has_points()) {
      for (Index i = 0; i < count; ++i) {
        if (i + 8 < count) prefetch(data_.row(rows[i + 8]) + cols.first, cols.size());
        copy(i, data_.row(rows[i]));
      }
    } else {
      data_.visit(rows, [&](Index first, simd::Rows<T> piece) {
        for (Index i = 0; i < piece.count; ++i) copy(first + i, piece.data + i * piece.stride);
      });
    }

    T* weights = data_.weights().empty() ? nullptr : columns + cols.size() * stride;
    for (Index i = 0; weights != nullptr && i < count; ++i) weights[i] = data_.weights()[rows[i]];
    const MedianSearch<T> search(simd::manhattan_kernels_for<T>(data_.kernels()), weights, count);
    for (Index col = cols.first; col < cols.last; ++col) {
      centroid[col] = search.median(columns + (col - cols.first) * stride, centroid[col]);
    }
  }

  const Dataset<T>& data_;
  Index clusters_;
  Buffer<Index> starts_;  // of each cluster in `members_`, and of the end
  Buffer<Index> tasks_;   // before each cluster's, and in all
  Buffer<Index> members_;
};

/// `Partition::take_means`, with medians in place of the means.
template <Scalar T>
void take_medians(const Dataset<T>& data, Partition<T>& partition, Matrix<T>& centroids) {
  const MedianUpdate<T> update(data, partition.labels(), partition.sums()->changed());
  Matrix<T> unused = centroids;
  partition.take_means(unused);  // for the clusters' weights
  update.write_to(centroids);
}

}  // namespace covey::detail
