#pragma once

#include <concepts>
#include <string_view>

#include "covey/backend/algorithm.hpp"
#include "covey/backend/partition.hpp"
#include "covey/backend/problem.hpp"
#include "covey/simd/dispatch.hpp"

namespace covey {

/// What a step reports of one assignment.
struct StepReport {
  Algorithm algorithm;   ///< the one that ran; never `automatic`
  Index distance_count;  ///< distances from a point to a centroid that it measured
};

/// The assignment half of an iteration, built once on the points.
///
/// After `assign`, each row's label in the partition is its nearest centroid by
/// `Dataset::distance`, and the lowest of equally near ones. Unless the partition is blank, it is
/// as the step's last call left it, so the step may keep state and write only the labels that
/// change.
template <class S, class T>
concept Step = requires(S step, const Matrix<T>& centroids, Partition<T>& partition) {
  { step.assign(centroids, partition) } -> std::same_as<StepReport>;
};

/// A value that makes steps. `bind` may be called from many threads at once, and the problem
/// outlives the step.
template <class B, class T>
concept BackendFor = std::copy_constructible<B> && requires(const B backend, Problem<T>& problem) {
  { B::name } -> std::convertible_to<std::string_view>;
  { backend.bind(problem) } -> Step<T>;
};

/// What the library asks of a back end beyond `bind`. A back end overrides a default with a member
/// of the same name.
template <class B>
struct BackendTraits {
  static constexpr std::string_view name = B::name;

  /// Whether its steps can do without `Dataset::has_points`. By default they cannot, and streamed
  /// points that do not lie in memory as T are copied for them.
  static constexpr bool streams = requires { requires B::streams; };

  /// Whether its steps run on a device. Options that would leave it idle are then refused.
  static constexpr bool on_device = requires { requires B::on_device; };

  /// By default `lloyd` and `automatic`.
  static constexpr bool supports(Algorithm algorithm) {
    if constexpr (requires { B::supports(algorithm); }) {
      return B::supports(algorithm);
    } else {
      return algorithm == Algorithm::automatic || algorithm == Algorithm::lloyd;
    }
  }

  /// The kernels for the work outside the step: checks, seeding and sums. By default the widest.
  static const simd::Kernels& kernels(const B& backend) {
    if constexpr (requires { backend.kernels(); }) {
      return backend.kernels();
    } else {
      return simd::kernels_for();
    }
  }

  /// A copy for one shard, where this process runs `shards_here` of them. It is told so, if it has
  /// `serve_shard`.
  static B for_shard(B backend, [[maybe_unused]] int rank, [[maybe_unused]] int shards_here) {
    if constexpr (requires { backend.serve_shard(rank, shards_here); }) {
      backend.serve_shard(rank, shards_here);
    }
    return backend;
  }
};

}  // namespace covey
