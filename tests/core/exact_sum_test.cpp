#include "covey/core/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "catch.hpp"
#include "covey/core/random.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test {
namespace {

using detail::ExactSum;

double exact_sum_of(const std::vector<double>& values) {
  ExactSum sum;
  for (const double value : values) sum.add(value);
  ExactSum at_once;
  at_once.add(values);
  REQUIRE(compare(at_once, sum) == 0);
  return sum.value();
}

TEST_CASE("ExactSum returns a single value as it is") {
  CHECK(exact_sum_of({}) == 0);
  CHECK(exact_sum_of({-0.0}) == 0);
  CHECK(exact_sum_of({std::numeric_limits<double>::max()}) == std::numeric_limits<double>::max());
  for (int exponent = -1074; exponent <= 1022; ++exponent) {
    const double value = std::ldexp(0x1.fffffffffffffp0, exponent);
    REQUIRE(exact_sum_of({value}) == value);
  }
}

TEST_CASE("ExactSum rounds once, with ties to even") {
  constexpr double least = std::numeric_limits<double>::denorm_min();
  CHECK(exact_sum_of({0x1p53, 1}) == 0x1p53);
  CHECK(exact_sum_of({0x1p53, 3}) == 0x1p53 + 4);
  CHECK(exact_sum_of({0x1p53, 1, 1}) == 0x1p53 + 2);
  CHECK(exact_sum_of({least, least, least}) == 3 * least);
  for (int exponent = -1074; exponent < 0; ++exponent) {
    REQUIRE(exact_sum_of({0x1p53, 1, std::ldexp(1.0, exponent)}) == 0x1p53 + 2);
  }
}

TEST_CASE("ExactSum takes many full mantissas of one exponent, and zeros beside any") {
  CHECK(exact_sum_of(std::vector<double>(8192, 0x1.fffffffffffffp0)) == 0x1.fffffffffffffp13);
  for (const double value : {0x1p-1074, 0x1p-1022, 1.0, 0x1p1023}) {
    CHECK(exact_sum_of({value, 0.0, -0.0}) == value);
    CHECK(exact_sum_of({-0.0, value}) == value);
  }
}

TEST_CASE("ExactSum equals a wide sum, in any order and from any parts") {
  detail::Random random(1);
  for (int lowest = -1070; lowest < 950; lowest += 37) {
    // 53 bits, spread over 45 and summed 1,000 times, fit in 113.
    std::vector<double> values(1000);
    Quad expected = 0;
    for (double& value : values) {
      const double fraction = random.unit();
      value = std::ldexp(fraction, lowest + static_cast<int>(random.below(45)));
      expected += value;
    }
    REQUIRE(exact_sum_of(values) == static_cast<double>(expected));

    std::sort(values.begin(), values.end());
    detail::PerWorker<ExactSum> parts(3);
    for (const double value : values) parts[static_cast<int>(random.below(3))].add(value);
    REQUIRE(total(parts) == static_cast<double>(expected));
  }
}

}  // namespace
}  // namespace covey::test
