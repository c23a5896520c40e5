#pragma once

#include <concepts>
#include <cstdint>
#include <span>

#include "covey/backend/concept.hpp"
#include "covey/density/cpu_graph_builder.hpp"

namespace covey {

/// The two passes that build a neighbour graph, on a dataset and a greatest length.
///
/// The length between two rows is the rounded square root of `Dataset::distance`. `count` writes
/// how many other rows are within the limit of each. `fill` writes row i's neighbours and their
/// lengths from `offsets[i]` on, sorted by length and then by row. Between the two, the library
/// scans the counts and checks the size. In place of `count`, `count_and_scan` may write the
/// offsets.
template <class G>
concept GraphBuilder = requires(G builder, std::span<Index> degrees, std::span<const Index> offsets,
                                std::span<std::int32_t> neighbors, std::span<double> lengths) {
  requires(
      requires { builder.count(degrees); } || requires { builder.count_and_scan(degrees); });
  builder.fill(offsets, neighbors, lengths);
};

/// A back end that builds neighbour graphs itself. The dataset outlives the builder. Cosine and
/// great-circle graphs ask for a builder in double, whatever the points' type.
template <class B, class T>
concept GraphBackendFor = requires(const B backend, const Dataset<T>& data, double max_length) {
  { backend.bind_graph(data, max_length) } -> GraphBuilder;
};

namespace detail {

/// The back end's own builder if it has one, and else the CPU's.
template <class B, Scalar T>
auto bind_graph(const B& backend, const Dataset<T>& data, double max_length) {
  if constexpr (GraphBackendFor<B, T>) {
    return backend.bind_graph(data, max_length);
  } else {
    return CpuGraphBuilder<T>(data, max_length);
  }
}

}  // namespace detail
}  // namespace covey
