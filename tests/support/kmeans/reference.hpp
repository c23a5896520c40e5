#pragma once

// K-means as its definition reads, on one thread and with no screen. Every fast path must give
// these bits.

#include <cstdint>
#include <span>

#include "covey/kmeans/clustering.hpp"

namespace covey::test {

/// Each row scaled to unit length, unless it has that to within rounding.
template <Scalar T>
Matrix<T> reference_directions(Matrix<T> points);

/// Lloyd's algorithm from `start`, until no label changes or the iterations run out. Under cosine,
/// the start and the points must be directions.
template <Scalar T>
Clustering<T> reference_lloyd(const Matrix<T>& start, const Matrix<T>& points,
                              std::span<const T> weights, int max_iterations, Metric metric = {});

/// Greedy k-means++ that measures every row against every trial, with the draws of a fit's restart.
template <Scalar T>
Matrix<T> reference_seeding(const Matrix<T>& points, std::span<const T> weights, Index clusters,
                            std::uint64_t seed, int restart = 0, Metric metric = {});

}  // namespace covey::test
