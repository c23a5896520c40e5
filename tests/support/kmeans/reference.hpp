#pragma once

// K-means as its definition reads, on one thread and with no screen. Every fast path must give
// these bits.

#include <cstdint>
#include <span>

#include "covey/kmeans/clustering.hpp"

namespace covey::test {

/// Lloyd's algorithm from `start`, until no label changes or the iterations run out.
template <Scalar T>
Clustering<T> reference_lloyd(const Matrix<T>& start, const Matrix<T>& points,
                              std::span<const T> weights, int max_iterations);

/// Greedy k-means++ that measures every row against every trial, with the draws of a fit's restart.
template <Scalar T>
Matrix<T> reference_seeding(const Matrix<T>& points, std::span<const T> weights, Index clusters,
                            std::uint64_t seed, int restart = 0);

}  // namespace covey::test
