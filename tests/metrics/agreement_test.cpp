#include <array>
#include <cstdint>
#include <limits>
#include <list>
#include <numeric>
#include <vector>

#include "catch.hpp"
#include "covey/metrics.hpp"
#include "metrics/reference_metrics.hpp"

namespace covey::test {
namespace {

static_assert(LabelRange<std::array<std::uint8_t, 3>> && LabelRange<long[3]> &&
              LabelRange<Eigen::VectorXi>);
static_assert(!LabelRange<std::vector<double>> && !LabelRange<std::list<int>>);
static_assert(!LabelRange<Eigen::MatrixXi> && !LabelRange<Eigen::MatrixXi::RowXpr>);

template <class A, class B>
std::array<double, 3> agreement(const A& first, const B& second, int threads = 0) {
  return {rand_index(first, second, {.threads = threads}),
          adjusted_rand_index(first, second, {.threads = threads}),
          normalized_mutual_info(first, second, {.threads = threads})};
}

TEST_CASE("Agreement counts more pairs than 32 bits hold") {
  Labels halves(200000);
  Labels quarters(200000);
  for (Label i = 0; i < 200000; ++i) {
    halves[i] = i / 100000;
    quarters[i] = i / 50000;
  }
  CHECK(adjusted_rand_index(halves, quarters) == Approx(199996.0 / 399995).epsilon(1e-15));
  CHECK(normalized_mutual_info(halves, quarters) == Approx(2.0 / 3).epsilon(1e-15));
}

TEST_CASE("Agreement with one cluster, or with singletons, is exactly 0 or 1") {
  const Labels zeros(1000, 0);
  Labels stray = zeros;
  stray[17] = 1;
  const Labels singletons = {0, 1, 2, 3, 4};
  CHECK(agreement(zeros, zeros) == std::array{1.0, 1.0, 1.0});
  CHECK(agreement(zeros, stray) == std::array{0.998, 0.0, 0.0});
  CHECK(agreement(singletons, singletons) == std::array{1.0, 1.0, 1.0});
  CHECK(agreement(singletons, Labels(5, 9)) == std::array{0.0, 0.0, 0.0});
  CHECK(agreement(Labels{3}, Labels{4}) == std::array{1.0, 1.0, 1.0});
}

TEST_CASE("Agreement equals its definition, for small and large tables") {
  const Label greatest = GENERATE(1, 6, 70, 1500);
  const Index rows = GENERATE(200, 3000);
  CAPTURE(greatest, rows);
  const Labels first = random_labels(rows, noise, greatest, 1);
  Labels second = random_labels(rows, -3, greatest / 2, 2);
  for (Index row = 0; row < rows; row += 2) second[row] = first[row] / 2;

  const ReferenceAgreement expected = reference_agreement(first, second);
  const auto [rand, adjusted, information] = agreement(first, second);
  CHECK(rand == Approx(expected.rand_index).epsilon(1e-14));
  CHECK(adjusted == Approx(expected.adjusted_rand_index).epsilon(1e-14).margin(1e-15));
  CHECK(information == Approx(expected.normalized_mutual_info).epsilon(1e-14).margin(1e-15));
  // NOLINTNEXTLINE(readability-suspicious-call-argument): the swap is the point
  CHECK(agreement(second, first) == agreement(first, second));
}

TEST_CASE("Agreement depends on neither the threads nor the names of the labels") {
  const Label greatest = GENERATE(30, 40000);
  const Labels first = random_labels(200000, 0, greatest, 3);
  const Labels second = random_labels(200000, 0, 255, 4);
  std::vector<std::uint64_t> scattered(first.begin(), first.end());
  for (std::uint64_t& label : scattered) label = detail::scramble(label);
  const std::vector<std::int8_t> wrapped(second.begin(), second.end());

  const auto expected = agreement(first, second, 1);
  CHECK(agreement(first, second, 3) == expected);
  CHECK(agreement(scattered, wrapped, 2) == expected);
}

TEST_CASE("Agreement takes the extreme values of a type") {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::int64_t extremes[] = {Limits::min(), Limits::max(), 0, Limits::min()};
  CHECK(agreement(extremes, Labels{0, 1, 2, 0}) == std::array{1.0, 1.0, 1.0});
}

TEST_CASE("Agreement of half a million clusters needs no square table") {
  Labels first(500000);
  std::iota(first.begin(), first.end(), 0);
  Labels second = first;
  for (Label& label : second) label /= 2;
  const double entropies[] = {std::log(500000.0), std::log(250000.0)};
  CHECK(normalized_mutual_info(first, second) ==
        Approx(2 * entropies[1] / (entropies[0] + entropies[1])).epsilon(1e-14));
}

TEST_CASE("Agreement refuses bad arguments") {
  CHECK_THROWS_WITH(rand_index(Labels(3), Labels(4)),
                    ContainsSubstring("first has 3 labels, but second has 4"));
  CHECK_THROWS_WITH(adjusted_rand_index(Labels(), Labels()), ContainsSubstring("no labels"));
  CHECK_THROWS_WITH(normalized_mutual_info(Labels(3), Labels(3), {.threads = -1}),
                    ContainsSubstring("threads is -1"));
}

}  // namespace
}  // namespace covey::test
