#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "covey/backend/seed_meter.hpp"
#include "covey/core/random.hpp"
#include "covey/kmeans/seeding/kmeans_plus_plus.hpp"
#include "covey/kmeans/seeding/mass_tree.hpp"

namespace covey::detail {

/// The rows that `KMeansPlusPlus` chooses, where a back end measures the distances and the gains.
/// `masses` starts with the weights.
template <Scalar T>
std::vector<Index> metered_seeding(SeedMeter& meter, std::span<const T> weights, Index clusters,
                                   MassTree& masses, Random& random) {
  static_assert(most_trials <= SeedMeter::most_trials);
  const auto count = static_cast<std::size_t>(trial_count(clusters));
  Index trials[most_trials];
  double gains[most_trials];
  std::vector<Index> changed;
  std::vector<Index> centres;
  centres.push_back(masses.draw(random.unit()));
  meter.start();
  while (std::ssize(centres) < clusters) {
    changed.clear();
    meter.accept(centres.back(), [&](Index row, double distance) {
      masses.set(row, weights.empty() ? distance : weights[row] * distance);
      if (!masses.is_many(std::ssize(changed))) changed.push_back(row);
    });
    if (masses.is_many(std::ssize(changed))) {
      masses.refresh_all();
    } else {
      for (const Index row : changed) masses.refresh(row);
    }
    if (masses.total() == 0) break;
    for (Index& row : std::span(trials, count)) row = masses.draw(random.unit());
    meter.score({trials, count}, {gains, count});
    centres.push_back(trials[std::max_element(gains, gains + count) - gains]);
  }
  return centres;
}

}  // namespace covey::detail
