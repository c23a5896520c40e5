#pragma once

// DBSCAN (Ester, Kriegel, Sander and Xu, 1996) without stored neighbourhoods.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "covey/density/border_labels.hpp"
#include "covey/density/census.hpp"
#include "covey/density/census_sweep.hpp"
#include "covey/density/core_links.hpp"
#include "covey/density/embedding.hpp"
#include "covey/density/leaf_search.hpp"
#include "covey/density/options.hpp"

namespace covey {

/// Clusters at one radius.
struct DensityClustering {
  /// For each row, its cluster or `noise`.
  Labels labels;
  /// For each row, 1 if its neighbourhood is dense and 0 if not.
  std::vector<std::uint8_t> is_core;
  Index clusters = 0;
  double eps = 0;
  Metric metric;

  /// Labels `fresh` rows as border points: each gets the lowest-numbered cluster that has a core
  /// within `eps`, or `noise`. `points` are the rows that were clustered. Each call indexes their
  /// cores anew, so pass many rows at once.
  template <PointSource P>
  [[nodiscard]] Labels predict(const P& points,
                               std::type_identity_t<Points<typename P::Scalar>> fresh,
                               int threads = 0) const;
};

namespace detail {

template <Scalar T>
Census take_census(const LeafIndex<T>& index, double length, Index min_points) {
  Census census(index, length, min_points);
  std::optional<CensusSweep<T>> sweep;
  if (sweep_pays(index, census)) sweep.emplace(index, census);
  PerWorker<CensusTaker<T>> takers(index.data().threads());
  index.for_each_leaf([&](Node leaf, int worker) {
    const LeafMask points = sweep ? sweep->undecided(leaf) : all_of(index.count(leaf));
    if (points != 0) takers[worker].count(index, leaf, points, census);
  });
  census.contacts.keep_cores(index, census.cores);
  return census;
}

/// Labels the cores by position, numbering the clusters by their lowest row, and returns how many
/// there are. Other points become `noise`.
template <Scalar T>
Index label_cores(const LeafIndex<T>& index, CoreLinks<T> links, Buffer<Label>& labels) {
  // A root is its cluster's first position. Its label holds the lowest row, and then the number.
  PerWorker<std::vector<Position>> found(index.data().threads());
  index.for_each_leaf([&](Node leaf, int worker) {
    links.for_each_piece(leaf, [&](LeafMask piece, Position root) {
      if (root != index.first(leaf) + first_of(piece)) return;
      found[worker].push_back(root);
      labels[root] = index.row(root);
    });
  });
  index.for_each_leaf([&](Node leaf, int) {
    links.for_each_piece(leaf, [&](LeafMask piece, Position root) {
      const std::atomic_ref lowest(labels[root]);
      Label seen = lowest.load(std::memory_order_relaxed);
      Label own = seen;
      for (const int core : EachOf(piece)) own = std::min(own, index.row(index.first(leaf) + core));
      while (own < seen && !lowest.compare_exchange_weak(seen, own, std::memory_order_relaxed)) {
      }
    });
  });
  std::vector<Position> roots;
  found.for_each([&](const auto& own) { roots.insert(roots.end(), own.begin(), own.end()); });
  std::sort(roots.begin(), roots.end(),
            [&](Position a, Position b) { return labels[a] < labels[b]; });
  for (Label number = 0; number < std::ssize(roots); ++number) labels[roots[number]] = number;

  index.for_each_leaf([&](Node leaf, int) {
    LeafMask others = all_of(index.count(leaf));
    links.for_each_piece(leaf, [&](LeafMask piece, Position root) {
      const Label number = labels[root];
      for (const int core : EachOf(piece)) {
        if (index.first(leaf) + core != root) labels[index.first(leaf) + core] = number;
      }
      others &= ~piece;
    });
    for (const int other : EachOf(others)) labels[index.first(leaf) + other] = noise;
  });
  return std::ssize(roots);
}

/// Gives each point that is no core the lowest label of its contacts, which are cores.
template <Scalar T>
void label_contacts(const LeafIndex<T>& index, const Census& census, Buffer<Label>& labels) {
  if (census.contacts.room() == 0) return;
  index.for_each_leaf([&](Node leaf, int) {
    for (const int other : EachOf(all_of(index.count(leaf)) & ~census.cores[leaf])) {
      const Position point = index.first(leaf) + other;
      Label least = no_label;
      for (const Position core : census.contacts.of(point)) least = std::min(least, labels[core]);
      if (least != no_label) labels[point] = least;
    }
  });
}

template <Scalar T>
DensityClustering dbscan_in(const Dataset<T>& space, const DbscanOptions& options) {
  const double length = options.metric.length_within(options.eps);
  const LeafIndex<T> index(space, ExactLengths::few);
  Census census = take_census(index, length, options.min_points);
  Buffer<Label> labels(index.size());
  const Index clusters = label_cores(
      index, {index, length, census.cores, std::move(census.neighbors), census.contacts}, labels);
  label_contacts(index, census, labels);
  label_borders(index, length, census.cores, census.borders, labels);

  DensityClustering result = {Labels(index.size()), std::vector<std::uint8_t>(index.size(), 1),
                              clusters, options.eps, options.metric};
  index.for_each_leaf([&](Node leaf, int) {
    const Position first = index.first(leaf);
    for (int i = 0; i < index.count(leaf); ++i) {
      result.labels[index.row(first + i)] = labels[first + i];
    }
    for (const int other : EachOf(all_of(index.count(leaf)) & ~census.cores[leaf])) {
      result.is_core[index.row(first + other)] = 0;
    }
  });
  return result;
}

/// Labels the rows of `space` that follow the cores, whose labels are given.
template <Scalar T>
Labels predict_in(const Dataset<T>& space, const Labels& core_labels, double length) {
  const LeafIndex<T> index(space, ExactLengths::few);
  const Index known = std::ssize(core_labels);
  Buffer<LeafMask> cores(index.tree().node_limit(), 0);
  Buffer<LeafMask> askers(index.tree().node_limit(), 0);
  Buffer<Label> labels(index.size());
  index.for_each_leaf([&](Node leaf, int) {
    for (int i = 0; i < index.count(leaf); ++i) {
      const Index row = index.row(index.first(leaf) + i);
      (row < known ? cores : askers)[leaf] |= only(i);
      if (row < known) labels[index.first(leaf) + i] = core_labels[row];
    }
  });
  label_borders(index, length, cores, askers, labels);
  Labels result(space.rows() - known);
  for (Position position = 0; position < index.size(); ++position) {
    if (index.row(position) >= known) result[index.row(position) - known] = labels[position];
  }
  return result;
}

}  // namespace detail

template <PointSource P>
Labels DensityClustering::predict(const P& points,
                                  std::type_identity_t<Points<typename P::Scalar>> fresh,
                                  int threads) const {
  const detail::DefaultArithmetic arithmetic;
  using T = typename P::Scalar;
  const auto checked = [threads](const char* name, Points<T> rows) {
    return detail::density_dataset<T>(name, rows, {}, simd::kernels_for(), threads,
                                      detail::Effort::counting);
  };
  const auto old = checked("points", points);
  detail::require(old.rows() == std::ssize(labels) && old.rows() == std::ssize(is_core),
                  "points has ", old.rows(), " rows, but ", labels.size(), " were clustered");
  detail::require(fresh.cols() == old.cols(), "fresh has ", fresh.cols(),
                  " columns, but points has ", old.cols());
  detail::check_radius("eps", eps);
  if (fresh.rows() == 0) return {};
  const auto added = checked("fresh", fresh);
  detail::check_domain("points", old, metric);
  detail::check_domain("fresh", added, metric);

  const Index cores = old.rows() - std::count(is_core.begin(), is_core.end(), 0);
  Matrix<T> both(cores + added.rows(), old.cols());
  Labels core_labels;
  T* to = both.data();
  for (Index row = 0; row < old.rows(); ++row) {
    if (is_core[row] == 0) continue;
    to = std::copy_n(old.row(row), old.cols(), to);
    core_labels.push_back(labels[row]);
  }
  for (Index row = 0; row < added.rows(); ++row) to = std::copy_n(added.row(row), old.cols(), to);
  return detail::in_euclidean_space(checked("points", both), metric, [&](const auto& space) {
    return detail::predict_in(space, core_labels, metric.length_within(eps));
  });
}

}  // namespace covey
