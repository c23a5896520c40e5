#pragma once

// The templates that are slow to compile. A file that sees this header leaves them to
// instances.cpp, so that all the tests and examples share one copy.

#include "covey/covey.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types

#define COVEY_FUNCTION_INSTANCE(KEYWORDS, ...) KEYWORDS decltype(__VA_ARGS__) __VA_ARGS__;

#define COVEY_INSTANCES_OF(KEYWORDS, T)                                   \
  KEYWORDS class covey::Dataset<T>;                                       \
  KEYWORDS class covey::detail::Frame<T>;                                 \
  KEYWORDS class covey::detail::ClusterSums<T>;                           \
  KEYWORDS class covey::Problem<T>;                                       \
  KEYWORDS class covey::detail::CpuStep<T>;                               \
  KEYWORDS class covey::KMeans<T>;                                        \
  KEYWORDS class covey::detail::CentroidIndex<T>;                         \
  KEYWORDS class covey::Codebook<T>;                                      \
  KEYWORDS class covey::detail::Sweep<T>;                                 \
  KEYWORDS class covey::detail::RunningMeans<T>;                          \
  KEYWORDS class covey::MiniBatchKMeans<T>;                               \
  KEYWORDS class covey::OnlineVQ<T>;                                      \
  KEYWORDS class covey::detail::Job<T, covey::Cpu>;                       \
  KEYWORDS class covey::ShardedKMeans<T>;                                 \
  KEYWORDS class covey::detail::LeafIndex<T>;                             \
  KEYWORDS class covey::detail::LeafSearch<T>;                            \
  KEYWORDS class covey::detail::CoreNeighborhoods<T>;                     \
  KEYWORDS class covey::detail::CpuGraphBuilder<T>;                       \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::simd::row_kernels_of<T>)       \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::simd::metric_kernels_for<T>)   \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::simd::approach_for<double, T>) \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::simd::approach_for<float, T>)  \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::detail::seed<T>)               \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::detail::dbscan_in<T>)          \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::detail::predict_in<T>)         \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::detail::optics_in<T>)          \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::detail::hdbscan_in<T>)

#define COVEY_INSTANCES(KEYWORDS)                               \
  COVEY_FUNCTION_INSTANCE(KEYWORDS, covey::simd::kernels_for<>) \
  COVEY_INSTANCES_OF(KEYWORDS, float)                           \
  COVEY_INSTANCES_OF(KEYWORDS, double)

// NOLINTEND(bugprone-macro-parentheses)

COVEY_INSTANCES(extern template)
