#pragma once

// k-means on rows that are spread over shards: threads of one process, or the ranks of mpi.hpp.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "covey/kmeans.hpp"
#include "covey/sharding/communicator.hpp"
#include "covey/sharding/job.hpp"
#include "covey/sharding/options.hpp"
#include "covey/sharding/summary.hpp"
#include "covey/sharding/threads.hpp"

namespace covey {

/// k-means over shards, each of which keeps a step of the back end for its own rows.
///
/// Without a communicator it is used as `KMeans` is, and cuts the rows into shards itself.
///
/// With one, every shard calls `fit` or `fit_from`, one call at a time, with its own rows, which
/// may be none. It gets back their labels; all else describes the rows of all shards, and is the
/// same on each. Bad or differing options are then refused by the fit, not by the constructor, so
/// that every shard throws the same error and none is left waiting.
template <Scalar T, BackendFor<T> Backend = Cpu>
class ShardedKMeans {
 public:
  explicit ShardedKMeans(KMeansOptions options, Sharding sharding = {}, Backend backend = {})
      : options_(std::move(options)), sharding_(std::move(sharding)), backend_(std::move(backend)) {
    if (sharding_.communicator.channel() != nullptr) return;
    if (sharding_.shards == 0) sharding_.shards = 8;
    detail::check_shards(sharding_.shards);
    check_options();
  }

  /// Seeds the centroids and runs the strategy. `Seeding::kmeans_plus_plus` stands for k-means||,
  /// so the seeds are not those of `KMeans`, but they do not depend on the shards.
  [[nodiscard]] Clustering<T> fit(Points<T> points, std::span<const T> weights = {}) const {
    return fit_anywhere(std::nullopt, points, weights);
  }

  /// Runs the strategy from `start`, which has one row for each cluster.
  [[nodiscard]] Clustering<T> fit_from(Points<T> start, Points<T> points,
                                       std::span<const T> weights = {}) const {
    return fit_anywhere(start, points, weights);
  }

  [[nodiscard]] const KMeansOptions& options() const { return options_; }
  [[nodiscard]] const Sharding& sharding() const { return sharding_; }

 private:
  using Start = std::optional<Points<T>>;

  void check_options() const {
    static_cast<void>(KMeans<T, Backend>(options_, backend_));
    detail::require(options_.sample_size == 0, "sample_size is ", options_.sample_size,
                    ", but a sharded fit takes no sample");
    detail::require(!options_.refine, "refine is true, but a sharded fit does not refine");
    detail::require(options_.metric != Metric::manhattan(),
                    "metric is manhattan, but a sharded fit takes no medians");
    detail::require(!detail::has_size_limits(options_), "min_size is ", options_.min_size,
                    " and max_size is ", options_.max_size, ", but a sharded fit takes no limits");
    detail::check(sharding_);
    detail::require(
        options_.metric == Metric::euclidean() || sharding_.strategy == Strategy::distribute_repeat,
        "strategy is ", name(sharding_.strategy), ", but only distribute_repeat takes the metric ",
        name(options_.metric));
  }

  [[nodiscard]] const simd::Kernels& kernels() const {
    return BackendTraits<Backend>::kernels(backend_);
  }

  Clustering<T> fit_anywhere(Start start, Points<T> points, std::span<const T> weights) const {
    const detail::DefaultArithmetic arithmetic;
    detail::Channel* channel = sharding_.communicator.channel();
    return channel != nullptr ? fit_shard(*channel, options_, start, points, weights)
                              : fit_in_process(start, points, weights);
  }

  Clustering<T> fit_in_process(Start start, Points<T> points, std::span<const T> weights) const {
    const int threads = detail::assignment_threads(options_.threads, points, options_.clusters);
    // Checking the whole again, only to fail, gives an error with the caller's row numbers.
    const auto check_whole = [&] {
      detail::measured_by<T>(options_.metric, "points", points, weights, kernels(), threads)
          .require_resolvable();
    };
    if (points.rows() <= 0 || points.data() == nullptr ||
        (!weights.empty() && std::ssize(weights) != points.rows())) {
      check_whole();
    }

    const int shards = sharding_.shards;
    KMeansOptions first = options_;
    first.threads = std::max(1, threads / shards);
    KMeansOptions others = first;
    others.on_progress = nullptr;

    Clustering<T> fit;
    std::vector<Labels> labels(shards);
    const auto fit_part = [&](ThreadCommunicator communicator) {
      const int rank = communicator.rank();
      const auto [row, count] = share_of_rows(points.rows(), rank, shards);
      detail::ChannelOf<ThreadCommunicator> channel(communicator);
      Clustering<T> part =
          fit_shard(channel, rank == 0 ? first : others, start, points.middle_rows(row, count),
                    weights.empty() ? weights : weights.subspan(row, count));
      labels[rank].swap(part.labels);
      if (rank == 0) fit = std::move(part);
    };
    try {
      run_shards(shards, fit_part, threads);
    } catch (const std::invalid_argument&) {
      check_whole();
      throw;
    }
    fit.labels.reserve(points.rows());
    for (const Labels& part : labels) fit.labels.insert(fit.labels.end(), part.begin(), part.end());
    return fit;
  }

  Clustering<T> fit_shard(detail::Channel& channel, const KMeansOptions& options, Start start,
                          Points<T> points, std::span<const T> weights) const {
    Clustering<T> fit;
    detail::Team team(channel);
    team.run([&] {
      check_options();
      detail::require(sharding_.shards == 0 || sharding_.shards == team.size(), "shards is ",
                      sharding_.shards, ", but the communicator has ", team.size());
      detail::require(weights.empty() || !detail::is_vq(sharding_.strategy),
                      "weights are given, but ", name(sharding_.strategy), " takes none");
      detail::GivenCentroids<T> given;
      if (start) given = {"start", *start, options.metric, kernels()};
      detail::require_same_settings(team, options, sharding_, given.values);

      const int threads = detail::assignment_threads(options.threads, points, options.clusters);
      const detail::Shard<T> shard(team, points, weights, kernels(), threads, options.metric);
      detail::check_clusters(options.clusters, shard.whole().rows);
      if (start) detail::check_start_shape(*start, options.clusters, shard.cols());
      shard.require_summable("start", given.reach);
      shard.require_resolvable();
      fit = run_job(shard, options, given.values,
                    std::max(given.reach, shard.whole().values.largest));
    });
    return fit;
  }

  Clustering<T> run_job(const detail::Shard<T>& shard, const KMeansOptions& options,
                        const Matrix<T>& start, double reach) const {
    const int shards_here = sharding_.communicator.channel() == nullptr ? sharding_.shards : 1;
    const Backend backend =
        BackendTraits<Backend>::for_shard(backend_, shard.team().rank(), shards_here);
    const auto run = [&](Problem<T>* problem, detail::StepRef<T> step) {
      return detail::Job<T, Backend>(shard, problem, step, start, options, sharding_, backend)
          .fit();
    };
    if (shard.rows() == 0) {
      return run(nullptr, [](const Matrix<T>&, Partition<T>&) { return StepReport{}; });
    }
    const Index passes = detail::most_assignments(options, sharding_);
    Problem<T> problem(shard.data(), options.clusters, options.algorithm, reach, passes);
    auto step = backend.bind(problem);
    return run(&problem, detail::assignment_of<T>(step));
  }

  KMeansOptions options_;
  Sharding sharding_;
  Backend backend_;
};

}  // namespace covey
