#pragma once

// The screen for few centroids: float products with the caller's rows.

#include <cstdint>

#include "covey/core/index.hpp"
#include "covey/simd/tile_types.hpp"

namespace covey::simd {

/// The most centroids that the screen takes, and the most whose leads a fit follows.
inline constexpr Index most_few_centroids = 64;
inline constexpr Index most_followed_centroids = 8;

/// The most terms that one lane sums before they join those of earlier columns.
inline constexpr Index most_few_terms = 64;

/// Centroids in a frame whose origin is one of them, the pivot. A row x scores |c|^2 - 2 x.c with
/// the centroid c, and its measured score is off by at most `error * (2 |x| |c| + |c|^2)`. The
/// pivot's score is 0, and so takes no product.
struct FewCentroids {
  const float* factors;  ///< -2 c, row by row; zeros fill whole vectors and at least two rows
  Index stride;
  const float* squared_norms;
  const float* norms;  ///< at least `smallest_length`, which covers underflow
  Index count;         ///< without the pivot, which these arrays leave out
  Label pivot;
  float error;
  float radius;  ///< if positive, rows are scaled to this length once they are multiplied
};

/// The label of the centroid at a place in those arrays.
constexpr Label label_at(const FewCentroids& centroids, Label place) {
  return place + (place >= centroids.pivot ? 1 : 0);
}

/// What is known of some rows.
struct Leads {
  Label* labels;
  float* upper;  ///< on the distance to that centroid; infinite if nothing is known
  float* least;  ///< by which the squared distance to any other exceeds the squared one to that
};

/// The same of a block, from one pass to the next. Its labels are the partition's.
struct KeptLeads {
  const Label* labels;
  float* upper;
  float* least;
};

/// A lead becomes at least `factor * lead + offset - turn * upper`.
struct LeadChange {
  float factor;
  float offset;
  float turn;
};

/// How few centroids have moved.
struct FewMoves {
  Index count;
  float drifts[most_followed_centroids];
  /// By own centroid, then by rival.
  LeadChange changes[most_followed_centroids][most_followed_centroids];
};

struct FewKernels {
  /// Applies the moves to some of a block's leads, and lists the rows that are left with none.
  Index (*follow_leads)(Index first, Index last, const FewMoves& moves, KeptLeads leads,
                        std::int32_t* rows);

  /// Keeps the bounds that were found of the listed rows. Lists the places in `list` of those whose
  /// label is new or is `noise`.
  Index (*record_leads)(RowList list, Leads found, KeptLeads leads, std::int32_t* news);
};

}  // namespace covey::simd
