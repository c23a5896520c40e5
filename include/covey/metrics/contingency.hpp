#pragma once

#include <span>
#include <utility>
#include <vector>

#include "covey/core/parallel.hpp"
#include "covey/core/require.hpp"
#include "covey/metrics/members.hpp"
#include "covey/metrics/numbering.hpp"

namespace covey::detail {

/// How two labelings overlap: their contingency table, without its zeros or its layout.
struct Contingency {
  Index rows;
  std::vector<Index> first_sizes;   ///< of the clusters of the first labeling
  std::vector<Index> second_sizes;  ///< of those of the second
  std::vector<Index> shared_sizes;  ///< of the intersections that are not empty

  void add(Index first, Index second, Index size) {
    if (size == 0) return;
    first_sizes[first] += size;
    second_sizes[second] += size;
    shared_sizes.push_back(size);
  }
};

/// Counts in a whole table for each worker.
template <class A, class B>
void count_in_tables(const Numbering<A>& first, const Numbering<B>& second, int threads,
                     Contingency& contingency) {
  constexpr Index block_rows = 1024;
  const Index width = second.size();
  PerWorker<std::vector<Index>> tables(threads);
  tables.for_each([&](std::vector<Index>& table) { table.resize(first.size() * width); });
  parallel_blocks(contingency.rows, block_rows, threads, [&](Range range, int worker) {
    Label firsts[block_rows];
    Label seconds[block_rows];
    first.encode(range, firsts);
    second.encode(range, seconds);
    Index* const table = tables[worker].data();
    for (Index i = 0, step = width; i < range.size(); ++i) ++table[firsts[i] * step + seconds[i]];
  });
  for (Index row = 0; row < first.size(); ++row) {
    for (Index col = 0; col < width; ++col) {
      Index size = 0;
      tables.for_each([&](const std::vector<Index>& table) { size += table[row * width + col]; });
      contingency.add(row, col, size);
    }
  }
}

/// Counts one row of the table at a time, and visits only the cells that it touched.
template <class A, class B>
void count_by_cluster(const Numbering<A>& first, const Numbering<B>& second, int threads,
                      Contingency& contingency) {
  const Members members(first.encode(threads), first.size());
  const Labels seconds = second.encode(threads);
  std::vector<Index> sizes(second.size());
  for (Index cluster = 0; cluster < first.size(); ++cluster) {
    for (const Index row : members.of(cluster)) ++sizes[seconds[row]];
    for (const Index row : members.of(cluster)) {
      contingency.add(cluster, seconds[row], std::exchange(sizes[seconds[row]], 0));
    }
  }
}

template <class A, class B>
Contingency find_contingency(std::span<const A> first_labels, std::span<const B> second_labels,
                             int requested_threads) {
  const Index rows = std::ssize(first_labels);
  require(std::ssize(second_labels) == rows, "first has ", rows, " labels, but second has ",
          second_labels.size());
  require(rows > 0, "first and second have no labels");
  const int threads = thread_count(requested_threads, static_cast<double>(rows));
  const Numbering<A> first(first_labels, threads);
  const Numbering<B> second(second_labels, threads);
  Contingency contingency = {
      rows, std::vector<Index>(first.size()), std::vector<Index>(second.size()), {}};
  if (first.size() * second.size() <= 2 * rows / threads) {
    count_in_tables(first, second, threads, contingency);
  } else {
    count_by_cluster(first, second, threads, contingency);
  }
  return contingency;
}

}  // namespace covey::detail
