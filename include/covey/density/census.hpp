#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "covey/density/leaf_search.hpp"
#include "covey/density/weight_tally.hpp"

namespace covey::detail {

/// A point that is no core, and one of its neighbours.
struct Contact {
  Position point;
  Position neighbor;
};

/// What counting each point's neighbours, until there are enough, finds out.
struct Census {
  Buffer<LeafMask> cores;      ///< by leaf
  Buffer<LeafMask> borders;    ///< by leaf: the other points that have neighbours, but no contacts
  Buffer<LeafMask> neighbors;  ///< by position: those in the point's own leaf
  std::vector<Contact> contacts;
};

/// Takes the census of one leaf at a time. It is one worker's.
template <Scalar T>
class CensusTaker {
 public:
  void count(const LeafIndex<T>& index, Node leaf, double length, Index min_points,
             Census& census) {
    index_ = &index;
    min_points_ = min_points;
    search_.start(index, leaf, length);
    sparse_ = search_.queries();
    std::fill_n(counts_, leaf_capacity, 0);
    tallies_.assign(index.data().weights().empty() ? 0 : index.count(leaf), {});
    // In many dimensions a second search is dear, and the rows take more room than a few contacts.
    room_ = index.tiles() != nullptr ? index.count(leaf) * index.data().cols() : -1;
    const Index old_contacts = std::ssize(contacts_);

    search_.run([&](Node node) { return count_whole(node); },
                [&](Node other, LeafMask queries) {
                  for (const int query : EachOf(queries)) {
                    const LeafMask found = search_.within(query, other);
                    if (other == leaf) census.neighbors[search_.position(query)] = found;
                    add(query, index.first(other), found);
                  }
                });

    census.cores[leaf] = search_.queries() & ~sparse_;
    census.borders[leaf] = 0;
    const auto is_spare = [&](Contact contact) {
      return room_ < 0 || (sparse_ & only(contact.point - index.first(leaf))) == 0;
    };
    contacts_.erase(std::remove_if(contacts_.begin() + old_contacts, contacts_.end(), is_spare),
                    contacts_.end());
    for (const int query : EachOf(room_ < 0 ? sparse_ : 0)) {
      census.borders[leaf] |= counts_[query] > 1 ? only(query) : 0;
    }
  }

  [[nodiscard]] const std::vector<Contact>& contacts() const { return contacts_; }

 private:
  /// Counts a node at once if it is all in range. Returns the queries that must look inside it.
  LeafMask count_whole(Node node) {
    if (sparse_ == 0 || !tallies_.empty() || !search_.covers(node)) return sparse_;
    room_ = -1;
    for (const int query : EachOf(sparse_)) {
      counts_[query] += index_->count(node);
      if (counts_[query] >= min_points_) sparse_ &= ~only(query);
    }
    return 0;
  }

  void add(int query, Position first, LeafMask found) {
    counts_[query] += std::popcount(found);
    bool dense = counts_[query] >= min_points_;
    if (!tallies_.empty()) {
      for (const int target : EachOf(found)) {
        tallies_[query].add(index_->data().weight(index_->row(first + target)));
      }
      dense = tallies_[query].reaches(min_points_);
    }
    sparse_ &= ~(LeafMask{dense} << query);
    if (room_ < 0 || dense) return;
    room_ -= std::popcount(found);
    for (const int target : EachOf(found)) {
      contacts_.push_back({search_.position(query), first + target});
    }
  }

  LeafSearch<T> search_;
  const LeafIndex<T>* index_ = nullptr;
  Index min_points_ = 0;
  LeafMask sparse_ = 0;
  Index counts_[leaf_capacity] = {};
  std::vector<WeightTally> tallies_;  ///< empty without weights
  Index room_ = 0;                    ///< for this leaf's contacts; negative once one is left out
  std::vector<Contact> contacts_;
};

template <Scalar T>
Census take_census(const LeafIndex<T>& index, double length, Index min_points) {
  const Index nodes = index.tree().node_limit();
  Census census = {
      Buffer<LeafMask>(nodes), Buffer<LeafMask>(nodes), Buffer<LeafMask>(index.size()), {}};
  PerWorker<CensusTaker<T>> takers(index.data().threads());
  index.for_each_leaf([&](Node leaf, int worker) {
    takers[worker].count(index, leaf, length, min_points, census);
  });
  takers.for_each([&](const CensusTaker<T>& taker) {
    census.contacts.insert(census.contacts.end(), taker.contacts().begin(), taker.contacts().end());
  });
  return census;
}

}  // namespace covey::detail
