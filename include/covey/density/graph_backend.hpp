#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/core/prefetch.hpp"
#include "covey/density/leaf_search.hpp"

namespace covey {

/// The two passes that build a neighbour graph, on a dataset and a greatest length.
///
/// The length between two rows is the rounded square root of `Dataset::distance`. `count` writes
/// how many other rows are within the limit of each. `fill` writes row i's neighbours and their
/// lengths from `offsets[i]` on, sorted by length and then by row. Between the two, the library
/// scans the counts and checks the size. In place of `count`, `count_and_scan` may write the
/// offsets.
template <class G>
concept GraphBuilder = requires(G builder, std::span<Index> degrees, std::span<const Index> offsets,
                                std::span<std::int32_t> neighbors, std::span<double> lengths) {
  requires(
      requires { builder.count(degrees); } || requires { builder.count_and_scan(degrees); });
  builder.fill(offsets, neighbors, lengths);
};

/// A back end that builds neighbour graphs itself. The dataset outlives the builder. Cosine and
/// great-circle graphs ask for a builder in double, whatever the points' type.
template <class B, class T>
concept GraphBackendFor = requires(const B backend, const Dataset<T>& data, double max_length) {
  { backend.bind_graph(data, max_length) } -> GraphBuilder;
};

namespace detail {

template <Scalar T>
class CpuGraphBuilder {
 public:
  CpuGraphBuilder(const Dataset<T>& data, double max_length)
      : index_(data, ExactLengths::many), max_length_(max_length), searches_(data.threads()) {}

  void count(std::span<Index> degrees) {
    index_.for_each_leaf([&](Node leaf, int worker) {
      LeafSearch<T>& search = searches_[worker];
      search.start(index_, leaf, max_length_);
      Index counts[leaf_capacity] = {};
      Index shared = -1;  // a row is not its own neighbour
      const auto uncovered = [&](Node node) -> LeafMask {
        if (!search.covers(node)) return search.queries();
        shared += index_.count(node);
        return 0;
      };
      search.run(uncovered, [&](Node other, LeafMask queries) {
        for (const int query : EachOf(queries)) {
          counts[query] += std::popcount(search.within(query, other));
        }
      });
      for (const int query : EachOf(search.queries())) {
        degrees[index_.row(search.position(query))] = shared + counts[query];
      }
    });
  }

  void fill(std::span<const Index> offsets, std::span<std::int32_t> neighbors,
            std::span<double> lengths) {
    PerWorker<std::vector<std::pair<double, std::int32_t>>> lists(index_.data().threads());
    index_.for_each_leaf([&](Node leaf, int worker) {
      LeafSearch<T>& search = searches_[worker];
      search.start(index_, leaf, max_length_);
      // The lists hold positions until they are measured and sorted.
      Index ends[leaf_capacity];
      for (const int query : EachOf(search.queries())) {
        const Index row = index_.row(search.position(query));
        ends[query] = offsets[row];
        const Index ahead = std::min(offsets[row + 1] - offsets[row], leaf_capacity);
        if (ahead == 0) continue;
        prefetch(&neighbors[ends[query]], ahead);
        prefetch(&lengths[ends[query]], ahead);
      }
      const auto append = [&](Node other, LeafMask queries) {
        for (const int query : EachOf(queries)) {
          const LeafMask self = other == leaf ? only(query) : 0;
          for (const int target : EachOf(search.within(query, other, ~self))) {
            neighbors[ends[query]++] = index_.first(other) + target;
          }
        }
      };
      search.run([](Node) { return ~LeafMask{0}; }, append);

      auto& list = lists[worker];
      for (const int query : EachOf(search.queries())) {
        const Position point = search.position(query);
        Index next = offsets[index_.row(point)];
        list.clear();
        for (const Position other : neighbors.subspan(next, ends[query] - next)) {
          list.emplace_back(index_.length(point, other), index_.row(other));
        }
        std::sort(list.begin(), list.end());
        for (const auto& [length, row] : list) {
          lengths[next] = length;
          neighbors[next++] = row;
        }
      }
    });
  }

 private:
  LeafIndex<T> index_;
  double max_length_;
  PerWorker<LeafSearch<T>> searches_;
};

/// The back end's own builder if it has one, and else the CPU's.
template <class B, Scalar T>
auto bind_graph(const B& backend, const Dataset<T>& data, double max_length) {
  if constexpr (GraphBackendFor<B, T>) {
    return backend.bind_graph(data, max_length);
  } else {
    return CpuGraphBuilder<T>(data, max_length);
  }
}

}  // namespace detail
}  // namespace covey
