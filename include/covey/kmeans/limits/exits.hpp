#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "covey/kmeans/limits/shortlist.hpp"

namespace covey::detail {

/// The ways out of one cluster. An edge holds the members that list one other cluster, in order of
/// what their moves would add to the cost, which does not depend on the prices.
///
/// Each order is a pairing heap (Fredman et al., 1986), since most are only ever asked for their
/// first. A row that has left stays in the heaps until `settle` meets it.
class Exits {
 public:
  static constexpr std::int32_t none = -1;

  struct Edge {
    double extra;  ///< of the first move, and so a lower bound for those of present members
    Label to;
    std::int32_t first;
    std::int32_t row;  ///< of the first move
  };

  [[nodiscard]] Index size() const { return std::ssize(edges_); }
  [[nodiscard]] std::span<Edge> edges() { return edges_; }

  void clear() {
    edges_.clear();
    moves_.clear();
    linked_ = 0;
  }

  /// Notes a member's moves that cost up to `ceiling` with their prices, for the next `link`.
  [[gnu::noinline]] void note(Index row, const Shortlist& list, const double* prices,
                              double ceiling) {
    const double own = list.own().cost;
    for (const Candidate other : list.others()) {
      if (other.cost - own + prices[other.label] > ceiling) continue;
      moves_.push_back({other.cost - own, static_cast<std::int32_t>(row), other.label});
    }
  }

  /// `edge_to` has a place for each cluster, and may hold anything that is not negative.
  [[gnu::noinline]] void link(std::int32_t* edge_to) {
    for (std::int32_t edge = 0; edge < size(); ++edge) edge_to[edges_[edge].to] = edge;
    for (; linked_ < std::ssize(moves_); ++linked_) {
      const Label to = moves_[linked_].to;
      std::int32_t& edge = edge_to[to];
      if (edge >= size() || edges_[edge].to != to) {
        edge = static_cast<std::int32_t>(size());
        edges_.push_back({0, to, none, none});
      }
      set_first(edges_[edge], meld(edges_[edge].first, linked_));
    }
  }

  /// Drops the first moves of an edge while their rows are not in `cluster`, which is this one.
  void settle(Edge& edge, const Label* labels, Label cluster) {
    while (edge.first != none && labels[edge.row] != cluster) drop_first(edge);
  }

 private:
  struct Move {
    double extra;
    std::int32_t row;
    Label to;
    std::int32_t child = none;
    std::int32_t sibling = none;
  };

  void set_first(Edge& edge, std::int32_t first) const {
    edge.first = first;
    edge.row = first == none ? none : moves_[first].row;
    edge.extra = first == none ? std::numeric_limits<double>::infinity() : moves_[first].extra;
  }

  std::int32_t meld(std::int32_t a, std::int32_t b) {
    if (a == none || b == none) return a == none ? b : a;
    if (moves_[b].extra < moves_[a].extra) std::swap(a, b);
    moves_[b].sibling = std::exchange(moves_[a].child, b);
    return a;
  }

  /// Melds its children in pairs from the first, and then the pairs from the last.
  [[gnu::noinline]] void drop_first(Edge& edge) {
    std::int32_t pairs = none;
    for (std::int32_t next = moves_[edge.first].child; next != none;) {
      const std::int32_t a = next;
      const std::int32_t b = moves_[a].sibling;
      next = b == none ? none : moves_[b].sibling;
      const std::int32_t pair = meld(a, b);
      moves_[pair].sibling = std::exchange(pairs, pair);
    }
    std::int32_t root = none;
    while (pairs != none) root = meld(root, std::exchange(pairs, moves_[pairs].sibling));
    set_first(edge, root);
  }

  std::vector<Edge> edges_;
  std::vector<Move> moves_;
  std::int32_t linked_ = 0;
};

}  // namespace covey::detail
