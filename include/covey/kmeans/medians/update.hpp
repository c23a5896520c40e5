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
        kernels_(simd::manhattan_kernels_for<T>(data.kernels())),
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
          std::upper_bound(tasks_.data(), &tasks_[clusters_], task.first) - &tasks_[1];
      const std::span rows(&members_[starts_[cluster]], &members_[starts_[cluster + 1]]);
      const Index cols = width(std::ssize(rows));
      const Index first = (task.first - tasks_[cluster]) * cols;
      take_strip(rows, {first, std::min(first + cols, data_.cols())}, rooms[worker],
                 &centroids(cluster, 0));
    });
  }

 private:
  /// The columns in a strip of a cluster with so many rows. Those of resident rows fit the cache,
  /// but are a line wide at least. Streamed rows are read anew for each strip, so theirs are wide.
  [[nodiscard]] Index width(Index rows) const {
    const Index fitting = data_.is_streamed() ? divide_up(streamed_index_size / 4, rows)
                                              : std::max<Index>((Index{1} << 16U) / rows, 16);
    const Index share = divide_up(data_.cols() * (data_.rows() / rows), data_.threads());
    return std::min({fitting, share, data_.cols()});
  }

  void take_strip(std::span<const Index> rows, Range cols, Buffer<T>& room, T* centroid) const {
    const Index count = std::ssize(rows);
    const Index stride =
        round_up(count, 16) | 16;  // odd in lines, so columns do not evict each other
    room.make_room((cols.size() + 1) * stride);
    T* columns = room.data();
    if (data_.has_points()) {
      transpose(data_.block({0, data_.rows()}), rows.data(), count, cols, columns, stride);
    } else {
      data_.visit(rows, [&](Index first, simd::Rows<T> piece) {
        transpose(piece, nullptr, piece.count, cols, columns + first, stride);
      });
    }

    T* weights = data_.weights().empty() ? nullptr : columns + cols.size() * stride;
    for (Index i = 0; weights != nullptr && i < stride; ++i)
      weights[i] = i < count ? data_.weights()[rows[i]] : 0;
    const MedianSearch<T> search(kernels_, weights, count);
    for (Index col = cols.first; col < cols.last; ++col) {
      T* column = columns + (col - cols.first) * stride;
      std::fill(column + count, column + round_up(count, 16), std::numeric_limits<T>::quiet_NaN());
      centroid[col] = search.median(column, centroid[col]);
    }
  }

  /// Copies the listed rows, or without a list the first. The last is repeated up to a whole tile.
  [[gnu::noinline]] void transpose(simd::Rows<T> from, const Index* listed, Index count, Range cols,
                                   T* columns, Index stride) const {
    const auto row = [&](Index i) {
      i = std::min(i, count - 1);
      return from.data + (listed != nullptr ? listed[i] : i) * from.stride + cols.first;
    };
    for (Index first = 0; first < count; first += simd::tile_size) {
      const T* tile[simd::tile_size];
      for (Index i = 0; i < simd::tile_size; ++i) {
        tile[i] = row(first + i);
        prefetch(row(first + i + simd::tile_size), std::min<Index>(cols.size(), 64));
      }
      kernels_.to_columns(tile, cols.size(), columns + first, stride);
    }
  }

  const Dataset<T>& data_;
  const simd::ManhattanKernels<T>& kernels_;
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
