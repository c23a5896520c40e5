#pragma once

#include <algorithm>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/core/random.hpp"
#include "covey/kmeans/options.hpp"
#include "covey/kmeans/seeding/kmeans_plus_plus.hpp"
#include "covey/kmeans/seeding/mass_tree.hpp"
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

/// The first centroids. If the rows to choose from run out, the rest repeat the first, and so
/// start as empty clusters.
template <Scalar T>
Matrix<T> seed(Problem<T>& problem, Seeding seeding, Random random) {
  const Dataset<T>& data = problem.data();
  if (seeding == Seeding::first_rows)
    return to_matrix(data.points().middle_rows(0, problem.clusters()));

  MassTree masses(data.rows(), data.threads());
  for (Index row = 0; row < data.rows(); ++row) masses.set(row, data.weight(row));
  masses.refresh_all();
  std::vector<Index> rows;
  if (seeding == Seeding::random_rows) {
    rows = draw_rows(masses, problem.clusters(), random);
  } else if (problem.suits_tree()) {
    rows = KMeansPlusPlus<T, TreeSeedScreen<T>>(problem, masses).choose(random);
  } else {
    rows = KMeansPlusPlus<T, TileSeedScreen<T>>(problem, masses).choose(random);
  }

  rows.resize(problem.clusters(), rows.front());
  Matrix<T> centroids(problem.clusters(), data.cols());
  for (Index cluster = 0; cluster < problem.clusters(); ++cluster) {
    std::copy_n(data.row(rows[cluster]), data.cols(), &centroids(cluster, 0));
  }
  return centroids;
}

}  // namespace covey::detail
