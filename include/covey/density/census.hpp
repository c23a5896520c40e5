#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "covey/density/contacts.hpp"
#include "covey/density/leaf_search.hpp"
#include "covey/density/weight_tally.hpp"

namespace covey::detail {

/// What counting each point's neighbours within `length`, until there are `min_points`, finds out.
struct Census {
  template <Scalar T>
  Census(const LeafIndex<T>& index, double within, Index enough)
      : length(within),
        min_points(enough),
        cores(index.tree().node_limit(), 0),
        borders(index.tree().node_limit(), 0),
        neighbors(index.size()),
        contacts(index, enough) {}

  double length;
  Index min_points;
  Buffer<LeafMask> cores;      ///< by leaf
  Buffer<LeafMask> borders;    ///< by leaf: the other points with neighbours beyond their contacts
  Buffer<LeafMask> neighbors;  ///< by position: those in the point's own leaf
  Contacts contacts;
};

/// Takes the census of one leaf at a time, by a search from each point that ends when it has enough
/// neighbours. It is one worker's.
template <Scalar T>
class CensusTaker {
 public:
  /// Enters some points of a leaf, which have no contacts yet, in the census.
  void count(const LeafIndex<T>& index, Node leaf, LeafMask points, Census& census) {
    index_ = &index;
    census_ = &census;
    search_.start(index, leaf, census.length);
    sparse_ = points;
    std::fill_n(counts_, leaf_capacity, 0);
    tallies_.assign(index.data().weights().empty() ? 0 : index.count(leaf), {});

    search_.run([&](Node node) { return count_whole(node); },
                [&](Node other, LeafMask queries) {
                  for (const int query : EachOf(queries)) {
                    const LeafMask found = search_.within(query, other);
                    if (other == leaf) census.neighbors[search_.position(query)] = found;
                    const bool has_room = counts_[query] < census.contacts.room();
                    add(query, index.first(other), found);
                    if (has_room) keep_contacts(query, index.first(other), found);
                  }
                });

    const Index accounted_for = std::max<Index>(census.contacts.room(), 1);  // 1 is the point
    LeafMask borders = 0;
    for (const int query : EachOf(sparse_)) {
      borders |= LeafMask{counts_[query] > accounted_for} << query;
    }
    census.cores[leaf] |= points & ~sparse_;
    census.borders[leaf] |= borders;
  }

  /// How many pairs the last `count` screened.
  [[nodiscard]] Index screened() const { return search_.screened(); }

 private:
  /// Counts a node at once if it is all in range, and too large to be kept as contacts. Returns the
  /// queries that must look inside it.
  LeafMask count_whole(Node node) {
    if (sparse_ == 0 || !tallies_.empty() || !search_.covers(node)) return sparse_;
    if (index_->count(node) <= census_->contacts.room()) return sparse_;
    for (const int query : EachOf(sparse_)) {
      counts_[query] += index_->count(node);
      if (counts_[query] >= census_->min_points) sparse_ &= ~only(query);
    }
    return 0;
  }

  void add(int query, Position first, LeafMask found) {
    counts_[query] += std::popcount(found);
    bool dense = counts_[query] >= census_->min_points;
    if (!tallies_.empty()) {
      for (const int target : EachOf(found)) {
        tallies_[query].add(index_->data().weight(index_->row(first + target)));
      }
      dense = tallies_[query].reaches(census_->min_points);
    }
    sparse_ &= ~(LeafMask{dense} << query);
  }

  void keep_contacts(int query, Position first, LeafMask found) {
    // For a core, one contact in a leaf is as good as several.
    if ((sparse_ & only(query)) == 0) found = only(first_of(found));
    Contacts& contacts = census_->contacts;
    for (const int target : EachOf(found)) {
      if (contacts.add(search_.position(query), first + target) == contacts.room()) break;
    }
  }

  LeafSearch<T> search_;
  const LeafIndex<T>* index_ = nullptr;
  Census* census_ = nullptr;
  LeafMask sparse_ = 0;
  Index counts_[leaf_capacity] = {};
  std::vector<WeightTally> tallies_;  ///< empty without weights
};

}  // namespace covey::detail
