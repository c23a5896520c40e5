#include "covey/kmeans/seeding/mass_tree.hpp"

#include <cmath>
#include <vector>

#include "catch.hpp"
#include "covey/core/random.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

using detail::MassTree;

constexpr double largest_fraction = 1 - 0x1p-53;

MassTree tree_of(const std::vector<double>& masses, int threads = 1) {
  MassTree tree(std::ssize(masses), threads);
  for (Index row = 0; row < std::ssize(masses); ++row) tree.set(row, masses[row]);
  tree.refresh_all();
  return tree;
}

TEST_CASE("MassTree gives each row a share of the draws equal to its mass") {
  for (const Index rows : {1, 7, 8, 9, 64, 65, 1000}) {
    const auto masses = make_weights<double>(Weighting::whole, rows);
    const MassTree tree = tree_of(masses);
    std::vector<double> draws(rows);
    for (Index i = 0; i < static_cast<Index>(tree.total()); ++i) {
      ++draws.at(tree.draw((static_cast<double>(i) + 0.5) / tree.total()));
    }
    CHECK(draws == masses);
  }
}

TEST_CASE("MassTree draws a row of positive mass at both ends of the range") {
  std::vector<double> masses(1001, 1);
  masses.front() = 0x1p24;
  CHECK(tree_of(masses).draw(largest_fraction) == 1000);

  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    masses = make_weights<double>(Weighting::wide, 100, seed);
    masses.insert(masses.begin(), 70, 0);
    masses.insert(masses.end(), 70, 0);
    const MassTree tree = tree_of(masses);
    REQUIRE(masses.at(tree.draw(0)) > 0);
    REQUIRE(masses.at(tree.draw(largest_fraction)) > 0);
  }
}

TEST_CASE("MassTree's draws depend on the masses, not on their history or the threads") {
  auto masses = make_weights<double>(Weighting::wide, 50000);
  MassTree updated = tree_of(masses);
  detail::Random random(5);
  for (int change = 0; change < 1000; ++change) {
    const Index row = random.below(std::ssize(masses));
    updated.set(row, masses[row] *= random.unit());
    updated.refresh(row);
  }
  const MassTree fresh = tree_of(masses, 3);
  CHECK(updated.total() == fresh.total());
  for (int draw = 0; draw < 1000; ++draw) {
    const double fraction = random.unit();
    REQUIRE(updated.draw(fraction) == fresh.draw(fraction));
  }
}

}  // namespace
}  // namespace covey::test
