#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>

#include "covey/core/buffer.hpp"
#include "covey/core/row_hash.hpp"
#include "covey/data/column_set.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// The distinct rows of a dataset, in the order of their first copies.
///
/// m copies of a row tie in m^2 distances, so searches that must see every tie run on the sites.
template <Scalar T>
class Sites {
 public:
  explicit Sites(const Dataset<T>& data) : data_(data) {
    require(data.rows() <= max_column_set_size, "points has ", data.rows(), " rows; the most is ",
            max_column_set_size);
    const Index repeats = chain_copies();
    if (repeats > 0) gather(data.rows() - repeats);
  }

  /// One row for each site.
  [[nodiscard]] const Dataset<T>& distinct() const { return distinct_ ? *distinct_ : data_; }

  /// How many rows there are, copies included.
  [[nodiscard]] std::int32_t rows() const { return static_cast<std::int32_t>(data_.rows()); }

  [[nodiscard]] bool has_copies() const { return distinct_ != nullptr; }
  [[nodiscard]] Index copies(std::int32_t site) const { return has_copies() ? copies_[site] : 1; }
  [[nodiscard]] std::int32_t first_row(std::int32_t site) const {
    return has_copies() ? first_rows_[site] : site;
  }

  /// The next row that equals this one, or -1.
  [[nodiscard]] std::int32_t next_copy(std::int32_t row) const {
    return has_copies() ? next_copies_[row] : -1;
  }

 private:
  /// Links each row to its next copy, and returns how many have one.
  Index chain_copies() {
    Buffer<std::uint32_t> hashes(rows());
    parallel_blocks(rows(), 1024, data_.threads(), [&](Range range, int) {
      for (Index row = range.first; row < range.last; ++row) {
        hashes[row] = static_cast<std::uint32_t>(row_hash(data_.row(row), data_.cols()));
      }
    });
    // An entry is a row, under the bits of its hash that the table's size leaves free.
    const auto mask = static_cast<std::uint32_t>(std::bit_ceil(2 * std::uint64_t(rows()) + 2) - 1);
    constexpr std::uint32_t empty = ~0U;
    Buffer<std::uint32_t> table(Index{mask} + 1, empty);
    next_copies_ = Buffer<std::int32_t>(rows());
    Index repeats = 0;
    for (std::int32_t row = rows() - 1; row >= 0; --row) {
      __builtin_prefetch(&table[hashes[std::max(row - 16, 0)] & mask]);
      const std::uint32_t tag = hashes[row] & ~mask;
      const auto differs = [&](std::uint32_t entry) {
        return (entry & ~mask) != tag ||
               !std::equal(data_.row(row), data_.row(row) + data_.cols(), data_.row(entry & mask));
      };
      std::uint32_t slot = hashes[row] & mask;
      while (table[slot] != empty && differs(table[slot])) slot = (slot + 1) & mask;
      repeats += table[slot] != empty ? 1 : 0;
      next_copies_[row] = table[slot] != empty ? static_cast<std::int32_t>(table[slot] & mask) : -1;
      table[slot] = tag | static_cast<std::uint32_t>(row);
    }
    return repeats;
  }

  void gather(Index count) {
    const Index cols = data_.cols();
    values_ = Buffer<T>(count * cols);
    first_rows_ = Buffer<std::int32_t>(count);
    copies_ = Buffer<std::int32_t>(count, 0);
    Buffer<std::int32_t> sites(rows(), -1);
    for (std::int32_t row = 0, next_site = 0; row < rows(); ++row) {
      if (sites[row] < 0) {
        first_rows_[next_site] = row;
        std::copy_n(data_.row(row), cols, &values_[next_site * cols]);
        sites[row] = next_site++;
      }
      ++copies_[sites[row]];
      if (next_copies_[row] >= 0) sites[next_copies_[row]] = sites[row];
    }
    distinct_ =
        std::make_unique<Dataset<T>>("points", Points<T>(values_.data(), count, cols),
                                     std::span<const T>(), data_.kernels(), data_.threads());
  }

  const Dataset<T>& data_;
  Buffer<std::int32_t> next_copies_;
  Buffer<std::int32_t> first_rows_;
  Buffer<std::int32_t> copies_;
  Buffer<T> values_;
  std::unique_ptr<Dataset<T>> distinct_;
};

}  // namespace covey::detail
