#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "covey/density/census.hpp"

namespace covey::detail {

/// Takes a census by measuring each pair once, for both its ends.
///
/// A leaf is searched against those after it, and goes on for their sake when its own points have
/// enough neighbours. That halves the work where most searches would run to their end anyway.
template <Scalar T>
class CensusSweep {
 public:
  /// Fills an empty census that has room for contacts.
  CensusSweep(const LeafIndex<T>& index, Census& census)
      : index_(index),
        census_(census),
        weights_(index.data().weights().empty() ? 0 : index.size()),
        undecided_(index.tree().node_limit()) {
    PerWorker<LeafSearch<T>> searches(index.data().threads());
    index.for_each_leaf([&](Node leaf, int worker) { sweep(leaf, searches[worker]); });
    index.for_each_leaf([&](Node leaf, int) { close(leaf); });
  }

  /// The points that are left out of the census, since only an exact sum can judge their weight.
  [[nodiscard]] LeafMask undecided(Node leaf) const { return undecided_[leaf]; }

 private:
  /// The points not yet known to be cores. A stale answer only costs time.
  [[nodiscard]] LeafMask sparse(Node leaf) const {
    const LeafMask cores = std::atomic_ref(census_.cores[leaf]).load(std::memory_order_relaxed);
    return all_of(index_.count(leaf)) & ~cores;
  }

  void sweep(Node leaf, LeafSearch<T>& search) {
    search.start(index_, leaf, census_.length);
    const auto still_to_meet = [&](Node node) -> LeafMask {
      if (index_.tree().range(node).last <= index_.first(leaf)) return 0;
      const bool all_cores = node != leaf && index_.tree().is_leaf(node) && sparse(node) == 0;
      return all_cores ? sparse(leaf) : search.queries();
    };
    search.run(still_to_meet, [&](Node other, LeafMask queries) {
      for (const int query : EachOf(queries)) {
        const LeafMask found = search.within(query, other);
        if (other == leaf) census_.neighbors[search.position(query)] = found;
        credit(leaf, query, other, found);
      }
    });
  }

  /// Credits both ends of the pairs that a query has found in a leaf. In its own, each end finds
  /// the pair itself.
  void credit(Node leaf, int query, Node other, LeafMask found) {
    for (const int target : EachOf((sparse(leaf) & only(query)) != 0 ? found : 0)) {
      if (meet(leaf, query, index_.first(other) + target)) break;
    }
    if (other == leaf) return;
    for (const int target : EachOf(found & sparse(other))) {
      meet(other, target, index_.first(leaf) + query);
    }
  }

  /// Gives a member of a leaf one more neighbour. Returns whether it is then surely a core.
  bool meet(Node leaf, int member, Position neighbor) {
    const Position point = index_.first(leaf) + member;
    bool dense = census_.contacts.add(point, neighbor) >= census_.min_points;
    if (!weights_.empty()) {
      const double weight = index_.data().weight(index_.row(neighbor));
      const double before = weights_[point].fetch_add(weight, std::memory_order_relaxed);
      dense = surely_reaches(before + weight, census_.min_points);
    }
    if (dense) {
      std::atomic_ref(census_.cores[leaf]).fetch_or(only(member), std::memory_order_relaxed);
    }
    return dense;
  }

  void close(Node leaf) {
    undecided_[leaf] = 0;
    for (const int member : EachOf(sparse(leaf))) {
      const Position point = index_.first(leaf) + member;
      if (!weights_.empty() && may_reach(weights_[point], census_.min_points)) {
        undecided_[leaf] |= only(member);
        census_.contacts.clear(point);
      } else if (census_.contacts.has_overflowed(point)) {
        census_.borders[leaf] |= only(member);
      }
    }
  }

  const LeafIndex<T>& index_;
  Census& census_;
  std::vector<std::atomic<double>> weights_;  ///< by position, as rough sums; empty without weights
  Buffer<LeafMask> undecided_;
};

/// Whether a sweep would screen fewer pairs than a search from each point, by a trial of both on a
/// few points. It leaves an empty census as it was.
template <Scalar T>
bool sweep_pays(const LeafIndex<T>& index, Census& census) {
  constexpr Index stride = 16;
  if (census.contacts.room() == 0 || std::ssize(index.leaves()) < stride) return false;
  const int threads = index.data().threads();
  const auto for_each_sample = [&](const auto& body) {
    parallel_for(std::ssize(index.leaves()) / stride, threads, [&](Index task, int worker) {
      const Node leaf = index.leaves()[task * stride + stride / 2];
      body(leaf, all_of(std::min<Index>(index.count(leaf), 4)), worker);
    });
  };

  std::atomic<Index> searched = 0;
  PerWorker<CensusTaker<T>> takers(threads);
  for_each_sample([&](Node leaf, LeafMask points, int worker) {
    takers[worker].count(index, leaf, points, census);
    searched += takers[worker].screened();
    census.cores[leaf] = census.borders[leaf] = 0;
    for (const int point : EachOf(points)) census.contacts.clear(index.first(leaf) + point);
  });

  // A sweep screens half the pairs of searches that never stop, and each costs it a little more.
  const Index most_pairs = searched * 7 / 4;
  std::atomic<Index> pairs = 0;
  PerWorker<LeafSearch<T>> searches(threads);
  for_each_sample([&](Node leaf, LeafMask points, int worker) {
    LeafSearch<T>& search = searches[worker];
    const Index left = most_pairs - pairs;
    search.start(index, leaf, census.length);
    search.run([&](Node) { return search.screened() < left ? points : 0; }, [](Node, LeafMask) {});
    pairs += search.screened();
  });
  return pairs < most_pairs;
}

}  // namespace covey::detail
