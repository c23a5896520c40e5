#pragma once

// What every back end must pass. To test your own:
//
//   COVEY_CONFORMANCE_TESTS("MyBackend", {covey::test::Subject(MyBackend())})
//
// and link covey_kmeans_support.

#include <vector>

#include "backend/conformance/hard_cases.hpp"
#include "backend/conformance/hard_settings.hpp"
#include "backend/conformance/properties.hpp"

#define COVEY_CONFORMANCE_TEST(title, check, ...) \
  TEST_CASE(title) { ::covey::test::check(std::vector<::covey::test::Subject>(__VA_ARGS__)); }

/// Defines the test cases for a vector of `Subject`s. They share each reference result.
#define COVEY_CONFORMANCE_TESTS(name, ...)                                                       \
  COVEY_CONFORMANCE_TEST(name " gets the hard cases right", check_hard_cases, __VA_ARGS__)       \
  COVEY_CONFORMANCE_TEST(name " runs on the caller's threads", check_hard_settings, __VA_ARGS__) \
  COVEY_CONFORMANCE_TEST(name " equals plain Lloyd in float", check_lloyd<float>, __VA_ARGS__)   \
  COVEY_CONFORMANCE_TEST(name " equals plain Lloyd in double", check_lloyd<double>, __VA_ARGS__) \
  COVEY_CONFORMANCE_TEST(name " gives the same bits on any threads", check_threads, __VA_ARGS__) \
  COVEY_CONFORMANCE_TEST(name " forgets the restart before", check_restarts, __VA_ARGS__)        \
  COVEY_CONFORMANCE_TEST(name " reads any storage and weights", check_inputs, __VA_ARGS__)
