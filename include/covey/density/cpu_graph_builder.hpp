#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>

#include "covey/density/leaf_search.hpp"
#include "covey/density/length_sorter.hpp"

namespace covey::detail {

/// The CPU's `GraphBuilder`. A leaf is searched against those after it, and each pair that it finds
/// serves both its ends.
template <Scalar T>
class CpuGraphBuilder {
 public:
  CpuGraphBuilder(const Dataset<T>& data, double max_length)
      : index_(data, ExactLengths::many),
        max_length_(max_length),
        searches_(data.threads()),
        tallies_(index_.size(), 0) {}

  void count(std::span<Index> degrees) {
    // A node that is all in range is counted whole, as a step up at its start and down at its end.
    Buffer<Index> steps(index_.size() + Index{1}, 0);
    const auto count_whole = [&](Node a, Node b) {
      add(steps[index_.first(a)], index_.count(b));
      add(steps[index_.tree().range(a).last], -index_.count(b));
    };
    index_.for_each_leaf([&](Node leaf, int worker) {
      const auto is_counted = [&](Node node) {
        if (!searches_[worker].covers(node)) return false;
        count_whole(leaf, node);
        count_whole(node, leaf);
        return true;
      };
      search(leaf, worker, is_counted, [&](Node other, const Pairs& pairs) {
        for (const int query : EachOf(pairs.queries)) {
          add(tallies_[index_.first(leaf) + query], std::popcount(pairs.of_query[query]));
        }
        for (const int target : EachOf(pairs.targets)) {
          add(tallies_[index_.first(other) + target], pairs.target_counts[target]);
        }
      });
    });
    std::partial_sum(steps.data(), steps.data() + index_.size(), steps.data());
    for_each_point(
        [&](Position point) { degrees[index_.row(point)] = steps[point] + tallies_[point]; });
  }

  void fill(std::span<const Index> offsets, std::span<std::int32_t> neighbors,
            std::span<double> lengths) {
    for_each_point([&](Position point) { tallies_[point] = offsets[index_.row(point)]; });
    index_.for_each_leaf([&](Node leaf, int worker) {
      search(
          leaf, worker, [](Node) { return false; },
          [&](Node other, const Pairs& pairs) { append(leaf, other, pairs, neighbors, lengths); });
    });
    PerWorker<LengthSorter> sorters(index_.data().threads());
    parallel_blocks(index_.size(), 64, index_.data().threads(), [&](Range range, int worker) {
      for (Index row = range.first; row < range.last; ++row) {
        const Index degree = offsets[row + 1] - offsets[row];
        sorters[worker].sort(neighbors.subspan(offsets[row], degree),
                             lengths.subspan(offsets[row], degree));
      }
    });
  }

 private:
  /// Those in range between a leaf's points, the queries, and another's, the targets.
  struct Pairs {
    LeafMask queries = 0;
    LeafMask targets = 0;
    LeafMask of_query[leaf_capacity];
    std::uint8_t target_counts[leaf_capacity] = {};
  };

  static Index add(Index& shared, Index amount) {
    return std::atomic_ref(shared).fetch_add(amount, std::memory_order_relaxed);
  }

  template <class Body>
  void for_each_point(const Body& body) const {
    parallel_blocks(index_.size(), 4096, index_.data().threads(), [&](Range range, int) {
      for (auto point = static_cast<Position>(range.first); point < range.last; ++point)
        body(point);
    });
  }

  /// Calls `visit(other leaf, pairs)` for the pairs from a leaf's points to later ones, but for
  /// those under a node that it `skips`.
  template <class Skips, class Visit>
  void search(Node leaf, int worker, const Skips& skips, const Visit& visit) {
    LeafSearch<T>& search = searches_[worker];
    search.start(index_, leaf, max_length_);
    const auto wanted = [&](Node node) -> LeafMask {
      return index_.first(node) < index_.first(leaf) || skips(node) ? 0 : search.queries();
    };
    search.run(wanted, [&](Node other, LeafMask queries) {
      Pairs pairs;
      for (const int query : EachOf(queries)) {
        const LeafMask later = other == leaf ? ~all_of(query + 1) : ~LeafMask{0};
        const LeafMask found = pairs.of_query[query] = search.within(query, other, later);
        pairs.queries |= LeafMask{found != 0} << query;
        pairs.targets |= found;
        for (const int target : EachOf(found)) ++pairs.target_counts[target];
      }
      visit(other, pairs);
    });
  }

  void append(Node leaf, Node other, const Pairs& pairs, std::span<std::int32_t> neighbors,
              std::span<double> lengths) {
    const auto claim = [&](Position point, Index count) {
      const Index place = add(tallies_[point], count);
      __builtin_prefetch(&neighbors[place]);
      __builtin_prefetch(&lengths[place]);
      return place;
    };
    Index query_ends[leaf_capacity];
    Index target_ends[leaf_capacity];
    for (const int query : EachOf(pairs.queries)) {
      query_ends[query] = claim(index_.first(leaf) + query, std::popcount(pairs.of_query[query]));
    }
    for (const int target : EachOf(pairs.targets)) {
      target_ends[target] = claim(index_.first(other) + target, pairs.target_counts[target]);
    }
    const auto write = [&](Index& end, Position neighbor, double length) {
      neighbors[end] = index_.row(neighbor);
      lengths[end++] = length;
    };
    for (const int query : EachOf(pairs.queries)) {
      for (const int target : EachOf(pairs.of_query[query])) {
        const Position near = index_.first(leaf) + query;
        const Position far = index_.first(other) + target;
        const double length = index_.length(near, far);
        write(query_ends[query], far, length);
        write(target_ends[target], near, length);
      }
    }
  }

  LeafIndex<T> index_;
  double max_length_;
  PerWorker<LeafSearch<T>> searches_;
  Buffer<Index> tallies_;  // by position: first a degree, and then the end of a list
};

}  // namespace covey::detail
