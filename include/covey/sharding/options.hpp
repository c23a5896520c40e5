#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "covey/core/require.hpp"
#include "covey/online_vq/options.hpp"
#include "covey/sharding/communicator.hpp"

namespace covey {

/// How the shards' work is combined.
enum class Strategy {
  /// Shards assign their rows, and the sums are added in every iteration (Wolff, 2022; Durut,
  /// 2012). The bits do not depend on the shards, and from a given start they are `KMeans`'s.
  distribute_repeat,
  /// Each shard converges alone from the common start, and the centroids are averaged by the
  /// weights of their clusters (Wolff).
  distribute_mean,
  /// `first_iterations` of `distribute_repeat`, and then `distribute_mean` (Wolff).
  repeat_then_mean,
  /// `first_iterations` of `distribute_mean`, and then `distribute_repeat` (Wolff).
  mean_then_repeat,
  /// Each shard is seeded and clustered alone, and then their weighted centroids are clustered
  /// (Vaitheeshwaran et al.).
  divide_and_conquer,
  /// Online VQ on each shard. After each period the versions are averaged (Durut).
  vq_average,
  /// Likewise, but the shards' displacements are added up.
  vq_sum,
  /// As `vq_sum`, but each sum arrives one period late, and shards compute while it travels.
  vq_delayed,
  /// As `vq_delayed`, but where a shard would wait for a sum it takes more rows, beyond its epochs.
  /// So a slow shard stops nobody's computing, and the result, unlike all others, depends on
  /// timing.
  vq_asynchronous,
};

inline constexpr Strategy all_strategies[] = {Strategy::distribute_repeat,
                                              Strategy::distribute_mean,
                                              Strategy::repeat_then_mean,
                                              Strategy::mean_then_repeat,
                                              Strategy::divide_and_conquer,
                                              Strategy::vq_average,
                                              Strategy::vq_sum,
                                              Strategy::vq_delayed,
                                              Strategy::vq_asynchronous};

constexpr std::string_view name(Strategy strategy) {
  constexpr std::string_view names[] = {
      "distribute_repeat",  "distribute_mean", "repeat_then_mean", "mean_then_repeat",
      "divide_and_conquer", "vq_average",      "vq_sum",           "vq_delayed",
      "vq_asynchronous"};
  const auto index = static_cast<std::size_t>(strategy);
  return index < std::size(names) ? names[index] : "unknown";
}

/// Where a `distribute_repeat` fit keeps its state, so that it can be killed and resumed. Only
/// shard 0 calls these. `checkpoint_file` makes them for a file.
struct Checkpoints {
  /// Gives what was last saved, or an empty string.
  std::function<std::string()> load = nullptr;
  /// Replaces what was last saved: wholly, or not at all.
  std::function<void(const std::string&)> save = nullptr;
  /// The iterations from one save to the next.
  int every = 1;
};

/// For the `vq_` strategies, which ignore `max_iterations` and `tolerance` and take no weights.
struct ShardedVQOptions {
  /// How many times each shard goes through its rows, in a new random order each time.
  int epochs = 5;
  /// How many rows the largest shard takes between exchanges: Durut's tau.
  Index period = 100;
  /// Is given a shard's own counts. Empty for a step that is stable with any number of shards.
  StepSequence step = nullptr;
};

struct Sharding {
  Strategy strategy = Strategy::distribute_repeat;
  /// Into how many runs of consecutive rows the points are cut; 0 for 8, whatever the machine.
  /// With a communicator it must be 0, or the communicator's size.
  int shards = 0;
  /// If given, such as an `MpiCommunicator`, each of its shards calls `fit` with its own rows.
  AnyCommunicator communicator = {};
  /// The iterations of the first phase of `repeat_then_mean` and `mean_then_repeat`, which no
  /// tolerance shortens. `max_iterations` limits the second.
  int first_iterations = 5;
  /// Whether centroids are matched by position before they are averaged. Shards that hold different
  /// clusters use one number for different things, and without this their average lies in between.
  bool regroup = true;
  ShardedVQOptions vq = {};
  Checkpoints checkpoints = {};
};

namespace detail {

constexpr bool is_vq(Strategy strategy) { return strategy >= Strategy::vq_average; }

/// How often a fit may call a shard's step, but for the SSEs that VQ's progress asks for.
inline Index most_assignments(const KMeansOptions& options, const Sharding& sharding) {
  const Index phase = Index{1} + options.max_iterations;
  switch (sharding.strategy) {
    case Strategy::distribute_repeat:
      return options.restarts * phase;
    case Strategy::distribute_mean:
    case Strategy::divide_and_conquer:
      return options.restarts * (phase + 1);
    case Strategy::repeat_then_mean:
    case Strategy::mean_then_repeat:
      return options.restarts * (phase + sharding.first_iterations + 2);
    default:
      return options.restarts;
  }
}

inline void check(const Sharding& sharding) {
  require(name(sharding.strategy) != "unknown", "strategy is ", static_cast<int>(sharding.strategy),
          "; it must be one of the values of Strategy");
  require(sharding.first_iterations >= 0, "first_iterations is ", sharding.first_iterations,
          "; it must be 0 or more");
  require(sharding.vq.epochs >= 0, "vq.epochs is ", sharding.vq.epochs, "; it must be 0 or more");
  require(sharding.vq.period >= 1, "vq.period is ", sharding.vq.period, "; it must be 1 or more");
  const Checkpoints& checkpoints = sharding.checkpoints;
  require(checkpoints.every >= 1, "checkpoints.every is ", checkpoints.every,
          "; it must be 1 or more");
  require(
      sharding.strategy == Strategy::distribute_repeat || !(checkpoints.load || checkpoints.save),
      "strategy is ", name(sharding.strategy), ", but only distribute_repeat takes checkpoints");
}

}  // namespace detail
}  // namespace covey
