#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/data/dataset.hpp"
#include "covey/kmeans/neighbor_list.hpp"
#include "covey/simd/query_kernels.hpp"

namespace covey::detail {

/// Where the `count` nearest centroids of each query go, row after row.
struct NeighborRows {
  Label* labels;
  double* distances;  ///< by `Dataset::distance`
  Index count;

  [[nodiscard]] simd::Candidates row(Index row) const {
    return {labels + row * count, distances + row * count, count};
  }

  void set(Index query, std::span<const Neighbor> neighbors) const {
    for (Index i = 0; i < count; ++i) {
      labels[query * count + i] = neighbors[i].label;
      distances[query * count + i] = neighbors[i].distance;
    }
  }
};

/// Finds the nearest centroids of queries that were measured against all. It is one worker's.
template <Scalar T>
class Ranking {
 public:
  /// The most queries in one call of `from_screen`.
  static constexpr Index batch_rows = 16;

  Ranking(const Dataset<T>& queries, const Matrix<T>& centroids, NeighborRows found)
      : queries_(queries),
        kernels_(simd::ranking_kernels_for(queries.kernels())),
        centroids_{centroids.data(), centroids.rows(), centroids.cols(), centroids.cols()},
        slots_(round_up(centroids.rows(), simd::tile_size)),
        found_(found) {}

  /// `distances` are the exact ones to all centroids, and a vector can be read past them.
  void from_table(Index query, double* distances) {
    if (all_.empty()) {
      all_.resize(centroids_.count);
      std::iota(all_.begin(), all_.end(), 0);
    }
    order(query, {all_.data(), distances, centroids_.count});
  }

  /// The room that one query's measures take: whole tiles, with large values in the spare slots.
  [[nodiscard]] Index slots() const { return slots_; }

  /// `rows` are the queries from `first` on, and `measured` has a screen's values for each.
  /// `widen(i, cutoff)` is the most that a centroid can measure, if it is no further from row `i`
  /// than one within `cutoff` is.
  template <class Widen>
  void from_screen(Index first, const simd::Rows<T>& rows, const float* measured,
                   const Widen& widen) {
    scratch_.make_room(slots_);
    shortlist_.make_room(slots_);
    listed_.make_room(slots_);
    distances_.make_room(slots_ + simd::tile_size);
    // Each limit is a long chain of steps, so those of the whole batch go first and overlap.
    float limits[batch_rows];
    for (Index i = 0; i < rows.count; ++i) {
      limits[i] = widen(
          i, kernels_.cut_roughly(measured + i * slots_, slots_, found_.count, scratch_.data()));
    }
    for (Index i = 0; i < rows.count; ++i, measured += slots_) {
      Index count = shortlist(measured, limits[i]);
      if (count > 2 * found_.count + 8)
        count = shortlist(measured, widen(i, cut_finely(measured, count)));
      std::copy_n(shortlist_.data(), count, listed_.data());
      queries_.row_kernels().distances_to(centroids_, listed_.data(), count,
                                          rows.data + i * rows.stride, distances_.data());
      order(first + i, {shortlist_.data(), distances_.data(), count});
    }
  }

 private:
  Index shortlist(const float* measured, float limit) {
    return kernels_.list_at_most(measured, centroids_.count, limit, shortlist_.data());
  }

  float cut_finely(const float* measured, Index shortlisted) {
    for (Index i = 0; i < shortlisted; ++i) scratch_[i] = measured[shortlist_[i]];
    return kernels_.cut_at_rank(scratch_.data(), shortlisted, found_.count);
  }

  void order(Index query, const simd::Candidates& candidates) {
    if (candidates.count <= simd::most_ordered)
      return kernels_.order(candidates, found_.row(query));
    sorted_.resize(candidates.count);
    for (Index i = 0; i < candidates.count; ++i) {
      sorted_[i] = {candidates.distances[i], candidates.labels[i]};
    }
    std::nth_element(sorted_.begin(), sorted_.begin() + found_.count - 1, sorted_.end());
    std::sort(sorted_.begin(), sorted_.begin() + found_.count);
    found_.set(query, sorted_);
  }

  const Dataset<T>& queries_;
  const simd::RankingKernels& kernels_;
  simd::Rows<T> centroids_;
  Index slots_;
  NeighborRows found_;
  Labels all_;
  Buffer<float> scratch_;
  Buffer<Label> shortlist_;
  Buffer<Index> listed_;
  Buffer<double> distances_;
  std::vector<Neighbor> sorted_;
};

}  // namespace covey::detail
