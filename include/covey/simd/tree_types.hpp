#pragma once

// Searches around one point, in a tree whose nodes are tested 16 children at a time.

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/list_types.hpp"

namespace covey::simd {

/// Children of a node. Child `i` of node `n` is branch `n * branch_count + i`.
inline constexpr Index branch_count = 16;

/// The positions of a leaf's points.
struct LeafRange {
  std::int32_t first;
  std::int32_t count;
};

/// `boxes` has, for each node and column, its branches' low sides and then their high ones. The
/// sides of an unused branch are infinite.
struct WideNodes {
  Columns points;
  const float* boxes;
  const std::int32_t* children;  ///< by branch: a node or, for a leaf, the complement of the branch
  const LeafRange* leaves;       ///< by branch
  std::int32_t root;
  Margin margin;
};

/// Room for listing leaves: an entry for each node, and one for each branch.
struct LeafRoom {
  std::int32_t* queue;
  std::int32_t* leaves;
};

/// Pairs of a node or a leaf, and the query that has to visit it.
struct Visits {
  std::int32_t* targets;
  std::int32_t* queries;
  Index count;
};

/// A search expands so many visits at a time, so its stack needs room for this many nodes' branches
/// for each level of the tree.
inline constexpr Index visits_per_round = 64;

/// Points that look for their nearest in a tree.
struct Queries {
  const float* points;  ///< row by row
  const Label* labels;  ///< the id of each one's nearest so far, or `noise`
  const float* known;   ///< what is measured to that or, with no label, to any of the tree's points
  const bool* confined;
  const std::uint16_t* open_branches;  ///< by node: those that a confined query enters
  Index count;
};

struct TreeKernels {
  /// Lists in `room.leaves` the leaves whose box is within the finite squared gap `limit`.
  /// `reaches`, unless it is null, has a further limit for each branch.
  Index (*leaves_near)(const WideNodes& tree, const float* point, float limit, const float* reaches,
                       LeafRoom room);

  /// Keeps those of the listed leaves that hold a point which `point` may be nearer to than its
  /// entry in `nearest`, a squared distance by position.
  Index (*leaves_won)(const WideNodes& tree, const float* point, const float* nearest,
                      std::int32_t* leaves, Index count);

  /// For each of some points, stored row by row, the least that is measured in the leaf to which
  /// the nearest boxes lead, and in those of the points just before it.
  void (*guess_nearest)(const WideNodes& tree, const float* points, Index count, float* known);

  /// Lists the queries whose nearest may not be the one that they have. Adds the distances that it
  /// measures to `distance_count`.
  Index (*nearest_points)(const WideNodes& tree, const Queries& queries, Visits stack,
                          Verdict* verdicts, Index& distance_count);
};

}  // namespace covey::simd
