#pragma once

// The compact adjacency list of G-OPTICS (Melo et al., 2016).

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/data/column_set.hpp"
#include "covey/density/embedding.hpp"
#include "covey/density/graph_backend.hpp"
#include "covey/density/memory_limit.hpp"
#include "covey/density/options.hpp"

namespace covey {

/// For each row, the other rows within `eps`, nearest first and then by row. It takes 12 bytes for
/// each entry and 8 for each row, and can be moved but not copied. `neighbor_graph` makes one.
class NeighborGraph {
 public:
  /// Counts the degrees, scans them, and fills the lists, on a dataset of the metric's lengths.
  template <Scalar T, class Backend>
  NeighborGraph(const Dataset<T>& space, const GraphOptions& options, const Backend& backend)
      : eps_(options.eps), metric_(options.metric), offsets_(space.rows() + 1, 0) {
    detail::require(space.rows() <= detail::max_column_set_size, "points has ", space.rows(),
                    " rows; the most is ", detail::max_column_set_size);
    auto builder = detail::bind_graph(backend, space, metric_.length_within(eps_));
    if constexpr (requires { builder.count_and_scan(std::span(offsets_)); }) {
      builder.count_and_scan(std::span(offsets_));
    } else {
      builder.count(std::span(offsets_).subspan(1));
      std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    }

    const double bytes = 12 * static_cast<double>(entries()) + 8 * static_cast<double>(rows() + 1);
    const Index limit = options.max_bytes > 0 ? options.max_bytes : detail::memory_limit();
    detail::require(bytes <= static_cast<double>(limit), "eps is ", eps_,
                    ", which gives a graph of ", entries(), " entries and ", bytes / 1e9, " GB; ",
                    options.max_bytes > 0 ? "max_bytes allows " : "this process can have ",
                    static_cast<double>(limit) / 1e9, " GB. dbscan and optics need no graph");
    neighbors_ = detail::Buffer<std::int32_t>(entries());
    distances_ = detail::Buffer<double>(entries());
    const std::span<double> lengths(distances_.data(), entries());
    builder.fill(offsets(), std::span<std::int32_t>(neighbors_.data(), entries()), lengths);
    detail::to_distances(lengths, metric_);
  }

  [[nodiscard]] Index rows() const { return std::ssize(offsets_) - 1; }

  /// The total length of the lists: twice the number of edges.
  [[nodiscard]] Index entries() const { return offsets_.back(); }

  [[nodiscard]] double eps() const { return eps_; }
  [[nodiscard]] Metric metric() const { return metric_; }

  /// Where each row's list starts, and then `entries()`.
  [[nodiscard]] std::span<const Index> offsets() const { return offsets_; }

  /// Every list, one after another.
  [[nodiscard]] std::span<const std::int32_t> neighbors() const {
    return {neighbors_.data(), static_cast<std::size_t>(entries())};
  }
  [[nodiscard]] std::span<const double> distances() const {
    return {distances_.data(), static_cast<std::size_t>(entries())};
  }

  /// One row's list.
  [[nodiscard]] std::span<const std::int32_t> neighbors(Index row) const {
    return part(neighbors(), row);
  }
  [[nodiscard]] std::span<const double> distances(Index row) const {
    return part(distances(), row);
  }

 private:
  template <class Value>
  [[nodiscard]] std::span<const Value> part(std::span<const Value> all, Index row) const {
    detail::require(row >= 0 && row < rows(), "row is ", row, "; the graph has ", rows(), " rows");
    return all.subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
  }

  double eps_;
  Metric metric_;
  std::vector<Index> offsets_;
  detail::Buffer<std::int32_t> neighbors_;
  detail::Buffer<double> distances_;
};

}  // namespace covey
