#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/points.hpp"
#include "covey/core/row_hash.hpp"
#include "covey/data/column_set.hpp"

namespace covey::detail {

/// The numbers of the rows that repeat no earlier row, in order.
template <Scalar T>
Labels distinct_rows(const Matrix<T>& matrix, int threads = 1) {
  const Index dims = matrix.cols();
  const std::uint64_t mask = std::bit_ceil(2 * static_cast<std::uint64_t>(matrix.rows())) - 1;
  Buffer<std::uint64_t> hashes(matrix.rows());
  parallel_blocks(matrix.rows(), 4096, threads, [&](Range range, int) {
    for (Index row = range.first; row < range.last; ++row)
      hashes[row] = row_hash(&matrix(row, 0), dims);
  });

  Buffer<Label> table(static_cast<Index>(mask + 1), noise);
  const auto entry = [&](std::uint64_t hash) { return &table[static_cast<Index>(hash & mask)]; };
  Labels distinct;
  distinct.reserve(matrix.rows());
  for (Label row = 0; row < matrix.rows(); ++row) {
    __builtin_prefetch(entry(hashes[std::min<Index>(row + Index{16}, matrix.rows() - 1)]));
    const T* values = &matrix(row, 0);
    const auto repeats = [&](Label other) {
      return hashes[other] == hashes[row] && std::equal(values, values + dims, &matrix(other, 0));
    };
    std::uint64_t probe = hashes[row];
    while (*entry(probe) != noise && !repeats(*entry(probe))) ++probe;
    if (*entry(probe) != noise) continue;
    *entry(probe) = row;
    distinct.push_back(row);
  }
  return distinct;
}

/// Stores the centroids that repeat no earlier one. A repeat can win no point, but would tie with
/// its twin for every one, and take the exact distance to settle.
template <Scalar T>
simd::Columns assign_distinct(ColumnSet& storage, const Matrix<T>& centroids, const Frame<T>& frame,
                              int threads) {
  const Labels distinct = distinct_rows(centroids, threads);
  const auto row_at = [&](Index i) { return distinct[i]; };
  return storage.assign(Points<T>(centroids), std::ssize(distinct), row_at, frame, threads);
}

}  // namespace covey::detail
