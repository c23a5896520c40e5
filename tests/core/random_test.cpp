#include "covey/core/random.hpp"

#include <cmath>
#include <set>
#include <vector>

#include "catch.hpp"

namespace covey::test {
namespace {

using detail::Random;

TEST_CASE("The scrambler gives SplitMix64's sequence for the seed 0") {
  constexpr std::uint64_t increment = 0x9e3779b97f4a7c15U;
  CHECK(detail::scramble(increment) == 0xe220a8397b1dcdafU);
  CHECK(detail::scramble(2 * increment) == 0x6e789e6aa1b965f4U);
}

// Every seeded result of the library changes if this does.
TEST_CASE("A seed gives the same draws on every platform") {
  Random random(42, 1);
  CHECK(random.bits() == 0x8a126a344796755fU);
  CHECK(random.unit() == 0x1.428812b7f4508p-3);
  CHECK(random.below(1000) == 786);
}

TEST_CASE("Nearby seeds and streams share no draws") {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    for (std::uint64_t stream = 0; stream < 20; ++stream) {
      Random random(seed, stream);
      for (int draw = 0; draw < 20; ++draw) seen.insert(random.bits());
    }
  }
  CHECK(seen.size() == 20 * 20 * 20);
}

TEST_CASE("Draws are uniform and within their bounds") {
  constexpr int expected = 4000;
  Random random(7);
  for (const Index bound : {1, 2, 5, 17}) {
    std::vector<int> counts(2 * bound);
    for (Index draw = 0; draw < expected * bound; ++draw) {
      ++counts.at(random.below(bound));
      ++counts.at(bound + static_cast<Index>(random.unit() * static_cast<double>(bound)));
    }
    for (const int count : counts) CHECK(std::abs(count - expected) < 4 * std::sqrt(expected));
  }
}

}  // namespace
}  // namespace covey::test
