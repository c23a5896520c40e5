#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "covey/density/contacts.hpp"
#include "covey/density/disjoint_sets.hpp"
#include "covey/density/leaf_search.hpp"

namespace covey::detail {

/// Joins the core points that are within a length of each other.
///
/// Within a leaf, cores form *pieces*, and their contacts join those. Each leaf is then searched
/// against the leaves before it, and a piece skips any node whose cores are all joined to it
/// already. In dense data that is nearly every node, so the time does not grow with the size of a
/// neighbourhood.
template <Scalar T>
class CoreLinks {
 public:
  /// `cores` is by leaf. `neighbors` is by position: at least the cores of a core's own leaf that
  /// are within `length` of it. The `contacts` are cores.
  CoreLinks(const LeafIndex<T>& index, double length, const Buffer<LeafMask>& cores,
            Buffer<LeafMask> neighbors, const Contacts& contacts)
      : index_(index),
        length_(length),
        cores_(cores),
        pieces_(std::move(neighbors)),
        anchors_(index.tree().node_limit()),
        sets_(index.size()) {
    index.for_each_leaf([&](Node leaf, int) { form_pieces(leaf); });
    if (contacts.room() > 0)
      index.for_each_leaf([&](Node leaf, int) { link_contacts(leaf, contacts); });

    const int threads = index.data().threads();
    PerWorker<LeafSearch<T>> searches(threads);
    std::vector<Node> subtrees = index.tree().subtrees();
    parallel_for(std::ssize(subtrees), threads, [&](Index task, int worker) {
      link_subtree(subtrees[task], subtrees[task], searches[worker]);
    });
    if (subtrees.size() == 1) return;

    index.for_each_leaf([&](Node leaf, int) { anchors_[leaf] = anchor_of(leaf); });
    index.fold(anchors_, [&](Position left, Position right) { return common(left, right); });
    std::vector<Position> starts;
    starts.reserve(subtrees.size());
    for (const Node subtree : subtrees) starts.push_back(index.first(subtree));
    std::sort(starts.begin(), starts.end());
    index.for_each_leaf([&](Node leaf, int worker) {
      const Position start = std::upper_bound(starts.begin(), starts.end(), index.first(leaf))[-1];
      link_leaf(leaf, KdTree::root, start, searches[worker]);
    });
  }

  /// Calls `visit(piece, root)` for each piece of a leaf, with the root of its cluster.
  template <class Visit>
  void for_each_piece(Node leaf, const Visit& visit) {
    for (LeafMask left = cores_[leaf]; left != 0;) {
      const Position head = index_.first(leaf) + first_of(left);
      visit(pieces_[head], sets_.find(head));
      left &= ~pieces_[head];
    }
  }

 private:
  /// A node's anchor is a core to which all its cores are known to be joined, or one of these.
  static constexpr Position no_cores = -1;
  static constexpr Position divided = -2;

  struct Piece {
    LeafMask members;
    Position root;  ///< as last seen
  };

  Position common(Position a, Position b) {
    if (a == no_cores || b == no_cores) return a == no_cores ? b : a;
    return a != divided && b != divided && sets_.find(a) == sets_.find(b) ? a : divided;
  }

  Position anchor_of(Node leaf) {
    Position anchor = no_cores;
    for_each_piece(leaf, [&](LeafMask, Position root) { anchor = common(anchor, root); });
    return anchor;
  }

  Position link_subtree(Node node, Node top, LeafSearch<T>& search) {
    if (index_.tree().is_leaf(node)) {
      link_leaf(node, top, index_.first(node), search);
      return anchors_[node] = anchor_of(node);
    }
    const auto [left, right] = index_.tree().children(node);
    const Position left_anchor = link_subtree(left, top, search);
    return anchors_[node] = common(left_anchor, link_subtree(right, top, search));
  }

  /// Replaces each core's neighbours by its whole piece.
  void form_pieces(Node leaf) {
    const Position first = index_.first(leaf);
    for (LeafMask left = cores_[leaf]; left != 0;) {
      LeafMask piece = only(first_of(left));
      for (LeafMask spread = 0; spread != piece && piece != left;) {
        const LeafMask front = piece & ~spread;
        spread = piece;
        for (const int core : EachOf(front)) piece |= pieces_[first + core] & left;
      }
      for (const int core : EachOf(piece)) {
        pieces_[first + core] = piece;
        sets_.attach(first + core, first + first_of(piece));
      }
      left &= ~piece;
    }
  }

  void link_contacts(Node leaf, const Contacts& contacts) {
    for (const int core : EachOf(cores_[leaf])) {
      const Position point = index_.first(leaf) + core;
      for (const Position other : contacts.of(point)) sets_.unite(point, other);
    }
  }

  /// Joins a leaf's pieces to the cores under `top` in the nodes that start before `end`.
  void link_leaf(Node leaf, Node top, Position end, LeafSearch<T>& search) {
    Piece storage[leaf_capacity];
    std::size_t count = 0;
    for_each_piece(leaf, [&](LeafMask piece, Position root) { storage[count++] = {piece, root}; });
    if (count == 0) return;
    const std::span<Piece> own(storage, count);

    const auto not_yet_joined = [&](Node node) -> LeafMask {
      if (index_.first(node) >= end || anchors_[node] == no_cores) return 0;
      if (anchors_[node] == divided) return cores_[leaf];
      const Position root = sets_.find(anchors_[node]);
      LeafMask wanted = 0;
      for (const Piece& piece : own) wanted |= piece.root == root ? 0 : piece.members;
      return wanted;
    };
    const auto join = [&](Node other, LeafMask queries) {
      for (Piece& piece : own) {
        LeafMask unjoined = cores_[other];
        for (const int query : EachOf(queries & piece.members)) {
          for (LeafMask hits = search.within(query, other, unjoined); hits != 0; hits &= unjoined) {
            const Position target = index_.first(other) + first_of(hits);
            sets_.unite(piece.root, target);
            piece.root = sets_.find(piece.root);
            unjoined &= ~pieces_[target];
          }
          if (unjoined == 0) break;
        }
      }
    };
    search.start(index_, leaf, length_);
    search.run(not_yet_joined, join, top);
  }

  const LeafIndex<T>& index_;
  double length_;
  const Buffer<LeafMask>& cores_;
  Buffer<LeafMask> pieces_;
  Buffer<Position> anchors_;
  DisjointSets sets_;
};

}  // namespace covey::detail
