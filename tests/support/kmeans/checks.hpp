#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "catch.hpp"
#include "covey/kmeans/clustering.hpp"

namespace covey::test {

/// Empty if two arrays hold the same bits. Otherwise it says where they first differ.
template <class Values>
std::string first_difference(const Values& found, const Values& expected) {
  if (found.size() != expected.size()) return "the sizes differ";
  for (Index i = 0; i < static_cast<Index>(found.size()); ++i) {
    const auto a = static_cast<double>(found.data()[i]);
    const auto b = static_cast<double>(expected.data()[i]);
    if (std::bit_cast<std::uint64_t>(a) != std::bit_cast<std::uint64_t>(b)) {
      std::ostringstream text;
      text << std::setprecision(17) << "element " << i << " is " << a << ", not " << b;
      return text.str();
    }
  }
  return "";
}

template <class Values>
void require_same_bits(const Values& found, const Values& expected) {
  REQUIRE_THAT(first_difference(found, expected), Catch::Matchers::Equals(""));
}

/// Compares everything that must not depend on how a fit was computed.
template <class T>
void require_same_fit(const Clustering<T>& found, const Clustering<T>& expected) {
  require_same_bits(found.labels, expected.labels);
  require_same_bits(found.centroids, expected.centroids);
  require_same_bits(found.sizes, expected.sizes);
  REQUIRE(found.sse == expected.sse);
  REQUIRE(found.iterations == expected.iterations);
  REQUIRE(found.stop == expected.stop);
}

/// The centroids of a fit in one dimension, in order of their labels.
template <class T>
std::vector<double> centroids_of(const Clustering<T>& fit) {
  return {fit.centroids.data(), fit.centroids.data() + fit.centroids.size()};
}

template <class Value>
std::vector<Value> sorted(std::vector<Value> values) {
  std::sort(values.begin(), values.end());
  return values;
}

template <class T>
Index clusters_in_use(const Clustering<T>& fit) {
  return std::ssize(fit.sizes) - std::count(fit.sizes.begin(), fit.sizes.end(), 0);
}

/// The message of the `std::invalid_argument` that `call` throws.
template <class Call>
std::string refusal_of(const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace covey::test

/// Checks that a call throws `std::invalid_argument` with `text` in its message.
#define CHECK_REFUSED(text, ...) \
  CHECK_THAT(::covey::test::refusal_of([&] { return __VA_ARGS__; }), ContainsSubstring(text))
