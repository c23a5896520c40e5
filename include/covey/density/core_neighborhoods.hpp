#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "covey/density/leaf_search.hpp"
#include "covey/density/options.hpp"
#include "covey/density/sites.hpp"

namespace covey::detail {

/// Finds the core lengths of one leaf's points. It is one worker's, and reusable.
///
/// The screen alone narrows each query's candidates to its `min_points` nearest sites and their
/// near ties. Only those are measured exactly.
template <Scalar T>
class NearestSearch {
 public:
  void run(const LeafIndex<T>& index, Node leaf, Index min_points, double max_length) {
    index_ = &index;
    min_points_ = min_points;
    max_length_ = max_length;
    for (Candidates& list : lists_) {
      list.count = 0;
      list.narrow_at = min_points > index.count(leaf) ? min_points : crowded(min_points);
    }
    search_.start(index, leaf, max_length);
    search_.shrink_to_own(min_points);
    search_.run([](Node) { return ~LeafMask{0}; },
                [&](Node other, LeafMask queries) {
                  for (const int query : EachOf(queries)) collect(query, index.first(other));
                });
  }

  /// Returns a query's core length, and appends the other sites within it. With no core length,
  /// those are the sites within `max_length`.
  double settle(int query, const Sites<T>& sites, std::vector<Position>& neighbors) {
    const Candidates& list = lists_[query];
    if (list.count > min_points_) narrow(query);
    const Position self = search_.position(query);
    exact_.make_room(list.count);
    const std::span<Neighbor> exact(exact_.data(), list.count);
    for (Index i = 0; i < list.count; ++i) {
      exact[i] = {index_->length(self, list.positions[i]), list.positions[i]};
    }
    double core = core_length(exact, sites);
    if (core > max_length_) core = unbounded;
    for (const auto [length, position] : exact) {
      if (length <= std::min(core, max_length_) && position != self) neighbors.push_back(position);
    }
    return core;
  }

 private:
  struct Candidates {
    std::vector<float> measured;
    std::vector<Position> positions;
    Index count = 0;
    Index narrow_at = 0;
  };

  struct Neighbor {
    double length;
    Position position;
  };

  /// How long a narrowed list may grow before it is worth narrowing again.
  static Index crowded(Index count) { return count + count / 2 + 2; }

  void collect(int query, Position first) {
    Candidates& list = lists_[query];
    if (list.count + 2 * leaf_capacity > std::ssize(list.measured)) {
      list.measured.resize(2 * (list.count + leaf_capacity));
      list.positions.resize(list.measured.size());
    }
    Index count = list.count;
    for (const int target : EachOf(search_.candidates(query))) {
      list.measured[count] = search_.measured(query)[target];
      list.positions[count++] = first + target;
    }
    list.count = count;
    if (count >= list.narrow_at) narrow(query);
  }

  /// Shrinks a query's radius to its `min_points` nearest candidates, and drops those outside it.
  void narrow(int query) {
    Candidates& list = lists_[query];
    const float cut = index_->kernels().cut_at_rank(list.measured.data(), list.count, min_points_);
    search_.shrink(query, search_.radius_above(cut));
    const float limit = search_.limit(query);
    Index kept = 0;
    for (Index i = 0; i < list.count; ++i) {
      const float measured = list.measured[i];
      list.measured[kept] = measured;
      list.positions[kept] = list.positions[i];
      kept += measured <= limit ? 1 : 0;
    }
    list.count = kept;
    list.narrow_at = crowded(kept);
  }

  double core_length(std::span<Neighbor> exact, const Sites<T>& sites) const {
    if (std::ssize(exact) == min_points_ && !sites.has_copies()) {
      double greatest = 0;
      for (const Neighbor& neighbor : exact) greatest = std::max(greatest, neighbor.length);
      return greatest;
    }
    std::sort(exact.begin(), exact.end(),
              [](Neighbor a, Neighbor b) { return a.length < b.length; });
    Index rows = 0;
    for (const auto [length, position] : exact) {
      rows += sites.copies(index_->row(position));
      if (rows >= min_points_) return length;
    }
    return unbounded;
  }

  LeafSearch<T> search_;
  const LeafIndex<T>* index_ = nullptr;
  Index min_points_ = 0;
  double max_length_ = 0;
  Candidates lists_[leaf_capacity];

  Buffer<Neighbor> exact_;
};

/// The sites of a dataset, indexed, each with its core length and the other sites within that.
/// Everything is by position.
template <Scalar T>
class CoreNeighborhoods {
 public:
  /// Lengths above `max_length` count as infinite. Without `keep_neighbors` the lists are empty.
  CoreNeighborhoods(const Dataset<T>& data, Index min_points, double max_length,
                    bool keep_neighbors = true)
      : sites_(data),
        index_(sites_.distinct(), ExactLengths::many),
        max_length_(max_length),
        cores_(index_.size()),
        neighbors_(index_.size()),
        storage_(index_.leaves().size()) {
    // With no core at all, nothing is gained by looking for neighbours.
    const double reach = min_points > data.rows() ? 0 : max_length;
    PerWorker<NearestSearch<T>> searches(data.threads());
    PerWorker<std::vector<Position>> found(data.threads());
    parallel_blocks(std::ssize(storage_), 1, data.threads(), [&](Range task, int worker) {
      const Node leaf = index_.leaves()[task.first];
      const Position first = index_.first(leaf);
      searches[worker].run(index_, leaf, min_points, reach);
      found[worker].clear();
      std::size_t starts[leaf_capacity + 1] = {};
      for (int query = 0; query < index_.count(leaf); ++query) {
        cores_[first + query] = searches[worker].settle(query, sites_, found[worker]);
        if (!keep_neighbors) found[worker].clear();
        starts[query + 1] = found[worker].size();
      }
      const std::span<const Position> lists = storage_[task.first] = found[worker];
      for (int query = 0; query < index_.count(leaf); ++query) {
        neighbors_[first + query] = lists.subspan(starts[query], starts[query + 1] - starts[query]);
      }
    });
  }

  [[nodiscard]] const Sites<T>& sites() const { return sites_; }
  [[nodiscard]] const LeafIndex<T>& index() const { return index_; }
  [[nodiscard]] double max_length() const { return max_length_; }

  /// Infinite if fewer than `min_points` rows are within `max_length`.
  [[nodiscard]] double core(Position position) const { return cores_[position]; }

  /// In no order, and with every tie. For a site with no core length, those within `max_length`.
  [[nodiscard]] std::span<const Position> neighbors(Position position) const {
    return neighbors_[position];
  }

  [[nodiscard]] std::int32_t first_row(Position position) const {
    return sites_.first_row(index_.row(position));
  }

  [[nodiscard]] std::vector<double> cores_by_row() const {
    std::vector<double> cores(sites_.rows());
    parallel_blocks(index_.size(), 4096, index_.data().threads(), [&](Range range, int) {
      for (auto position = static_cast<Position>(range.first); position < range.last; ++position) {
        for (auto row = first_row(position); row >= 0; row = sites_.next_copy(row)) {
          cores[row] = cores_[position];
        }
      }
    });
    return cores;
  }

 private:
  Sites<T> sites_;
  LeafIndex<T> index_;
  double max_length_;
  Buffer<double> cores_;
  Buffer<std::span<const Position>> neighbors_;
  std::vector<std::vector<Position>> storage_;
};

}  // namespace covey::detail
