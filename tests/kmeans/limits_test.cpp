#include <cmath>
#include <vector>

#include "catch.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

TEST_CASE("Doubles whose squares would underflow are refused") {
  const Matrix<double> points = on_a_line({1, 2, 9, 10}) * std::ldexp(1.0, -600);
  CHECK_THROWS_WITH(cpu_subject().fit({.clusters = 2}, points), ContainsSubstring("underflow"));
}

TEST_CASE("A weight whose products would underflow is refused by its row") {
  const std::vector<double> weights = {1, 0, 5e-324, 1};
  CHECK_THROWS_WITH(cpu_subject().fit({.clusters = 2}, on_a_line({0.1, 0.2, 0.9, 0.9}), weights),
                    ContainsSubstring("at row 2"));
}

TEST_CASE("The first rows leave out those of no weight") {
  const std::vector<double> weights = {0, 1, 1};
  const auto fit =
      cpu_subject().fit({.clusters = 2, .max_iterations = 0, .seeding = Seeding::first_rows},
                        on_a_line({1000, 3, 4}), weights);
  CHECK(centroids_of(fit) == std::vector<double>{3, 4});
}

TEST_CASE("An integer that is no seeding is refused") {
  CHECK_THROWS_WITH(
      cpu_subject().fit({.clusters = 1, .seeding = static_cast<Seeding>(7)}, on_a_line({1})),
      ContainsSubstring("seeding is 7"));
}

}  // namespace
}  // namespace covey::test
