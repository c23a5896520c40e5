#pragma once

// Fits that are slow to compile, behind plain declarations.

#include <algorithm>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "covey/sharding.hpp"

namespace covey::test {

/// Everything that a fit is given, but for how it is sharded.
template <Scalar T>
struct Task {
  KMeansOptions options;
  Matrix<T> points;
  std::optional<Matrix<T>> start = {};
  std::vector<T> weights = {};

  /// The same task, with the rows from `first` up to `last` alone.
  [[nodiscard]] Task part(Index first, Index last) const {
    Task task = {options, to_matrix(Points<T>(points).middle_rows(first, last - first)), start};
    if (!weights.empty()) task.weights.assign(weights.begin() + first, weights.begin() + last);
    return task;
  }
};

template <Scalar T>
Clustering<T> whole_fit(const Task<T>& task);

template <Scalar T>
Clustering<T> sharded_fit(const Task<T>& task, const Sharding& sharding);

Clustering<float> sharded_fit_on_eigen(const Task<float>& task, const Sharding& sharding);

/// The fit with the labels of the rows from `first` up to `last` alone.
template <Scalar T>
Clustering<T> part_of(Clustering<T> fit, Index first, Index last) {
  fit.labels = Labels(fit.labels.begin() + first, fit.labels.begin() + last);
  return fit;
}

struct Blobs {
  Matrix<float> points;
  Labels truth;
};

/// Groups as in Wolff's sets: centres in [-10, 10], with a deviation of 1.5.
Blobs make_blobs(Index rows, Index cols, Index groups, bool is_sorted, std::uint64_t seed = 0);

}  // namespace covey::test
