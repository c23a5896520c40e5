#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/core/random.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/kmeans/seeding/few_seed_screen.hpp"
#include "covey/kmeans/seeding/kmeans_plus_plus.hpp"
#include "covey/kmeans/seeding/mass_tree.hpp"
#include "covey/kmeans/seeding/metered_seeding.hpp"
#include "covey/kmeans/seeding/tile_seed_screen.hpp"
#include "covey/kmeans/seeding/tree_seed_screen.hpp"

namespace covey::detail {

/// Up to `count` different rows, each drawn in proportion to its mass.
inline std::vector<Index> draw_rows(MassTree& masses, Index count, Random& random) {
  std::vector<Index> rows;
  while (std::ssize(rows) < count && masses.total() > 0) {
    rows.push_back(masses.draw(random.unit()));
    masses.set(rows.back(), 0);
    masses.refresh(rows.back());
  }
  return rows;
}

template <Scalar T>
std::unique_ptr<SeedScreen> seed_screen_for(Problem<T>& problem) {
  const Index dims = problem.data().cols();
  const Index clusters = problem.clusters();
  // Seeding makes a pass for each centre, so a tree pays sooner here than in the iterations.
  const bool tree_pays = clusters >= 12 && (dims <= 5 || suits_tree(dims, 8 * clusters, clusters));
  if (tree_pays && problem.fits_columns()) {
    return std::make_unique<TreeSeedScreen<T>>(problem, trial_count(clusters));
  }
  // A tile wastes slots, but reads half the bytes, and a fit with more centroids needs those
  // anyway.
  constexpr Index most_with_five_trials = 54;
  const bool reading_is_cheap = dims <= 48 || problem.data().rows() * dims <= Index{1} << 22U;
  if (clusters <= (reading_is_cheap ? most_with_five_trials : simd::most_followed_centroids) &&
      problem.data().has_points()) {
    return std::make_unique<FewSeedScreen<T>>(problem, trial_count(clusters));
  }
  return std::make_unique<TileSeedScreen<T>>(problem, trial_count(clusters));
}

/// Makes the screen of k-means++. That of `seed_screen_for` is for squared Euclidean distances.
template <Scalar T>
using ScreenMaker = std::unique_ptr<SeedScreen> (*)(Problem<T>&);

/// The rows of the first centroids. They are too few if the rows to choose from run out.
template <Scalar T>
std::vector<Index> seed_rows(Problem<T>& problem, Seeding seeding, Random random,
                             ScreenMaker<T> screen_for = seed_screen_for<T>) {
  const Dataset<T>& data = problem.data();
  const Index clusters = problem.clusters();
  if (seeding == Seeding::first_rows) {
    std::vector<Index> rows;
    for (Index row = 0; row < data.rows() && std::ssize(rows) < clusters; ++row) {
      if (data.weight(row) > 0) rows.push_back(row);
    }
    return rows;
  }

  MassTree masses(data.rows(), data.threads());
  parallel_blocks(data.rows(), 16384, data.threads(), [&](Range range, int) {
    for (Index row = range.first; row < range.last; ++row) masses.set(row, data.weight(row));
  });
  masses.refresh_all();
  if (seeding == Seeding::random_rows) return draw_rows(masses, clusters, random);
  if (SeedMeter* meter = problem.seed_meter()) {
    return metered_seeding(*meter, data.weights(), clusters, masses, random);
  }
  return KMeansPlusPlus<T>(problem, *screen_for(problem), masses).choose(random);
}

/// The first centroids. Any for which there is no row repeat the first, and so start empty.
template <Scalar T>
Matrix<T> seed(Problem<T>& problem, Seeding seeding, Random random,
               ScreenMaker<T> screen_for = seed_screen_for<T>) {
  const Dataset<T>& data = problem.data();
  std::vector<Index> rows = seed_rows(problem, seeding, random, screen_for);
  rows.resize(problem.clusters(), rows.front());
  Matrix<T> centroids;
  data.gather(rows, centroids);
  return centroids;
}

}  // namespace covey::detail
