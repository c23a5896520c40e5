#pragma once

#include <algorithm>
#include <limits>

#include "covey/density/leaf_search.hpp"

namespace covey::detail {

/// Above every label.
inline constexpr Label no_label = std::numeric_limits<Label>::max();

/// By node, the lowest label of its cores.
template <Scalar T>
Buffer<Label> lowest_labels(const LeafIndex<T>& index, const Buffer<LeafMask>& cores,
                            const Buffer<Label>& labels) {
  Buffer<Label> lowest(index.tree().node_limit());
  index.for_each_leaf([&](Node leaf, int) {
    Label least = no_label;
    for (const int core : EachOf(cores[leaf])) {
      least = std::min(least, labels[index.first(leaf) + core]);
    }
    lowest[leaf] = least;
  });
  index.fold(lowest, [](Label left, Label right) { return std::min(left, right); });
  return lowest;
}

/// Labels some points of the leaf at which a search has started.
template <Scalar T>
void label_leaf(const LeafIndex<T>& index, LeafSearch<T>& search, LeafMask askers,
                const Buffer<LeafMask>& cores, const Buffer<Label>& lowest, Buffer<Label>& labels) {
  Label best[leaf_capacity];
  std::fill_n(best, leaf_capacity, no_label);
  LeafMask labelled = 0;
  const auto could_improve = [&](Node node) {
    LeafMask wanted = lowest[node] == no_label ? 0 : askers;
    for (const int query : EachOf(labelled))
      wanted &= ~(LeafMask{best[query] <= lowest[node]} << query);
    return wanted;
  };
  search.run(could_improve, [&](Node other, LeafMask queries) {
    for (const int query : EachOf(queries)) {
      for (const int core : EachOf(search.within(query, other, cores[other]))) {
        best[query] = std::min(best[query], labels[index.first(other) + core]);
        labelled |= only(query);
        if (best[query] == lowest[other]) break;
      }
    }
  });
  for (const int query : EachOf(askers)) {
    labels[search.position(query)] = best[query] == no_label ? noise : best[query];
  }
}

/// Gives each of the `askers` the lowest label of the `cores` within `length`, or `noise`. The
/// masks are by leaf, and `labels` is by position.
template <Scalar T>
void label_borders(const LeafIndex<T>& index, double length, const Buffer<LeafMask>& cores,
                   const Buffer<LeafMask>& askers, Buffer<Label>& labels) {
  const Buffer<Label> lowest = lowest_labels(index, cores, labels);
  PerWorker<LeafSearch<T>> searches(index.data().threads());
  index.for_each_leaf([&](Node leaf, int worker) {
    if (askers[leaf] == 0) return;
    searches[worker].start(index, leaf, length);
    label_leaf(index, searches[worker], askers[leaf], cores, lowest, labels);
  });
}

}  // namespace covey::detail
