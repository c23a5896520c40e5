#include <cmath>
#include <vector>

#include "catch.hpp"
#include "sharding/support.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"

namespace covey::test {
namespace {

/// Runs a task on shards that end at the given rows, and joins their labels.
template <Scalar T>
Clustering<T> fit_on_cuts(const Task<T>& task, const std::vector<Index>& ends, Strategy strategy) {
  std::vector<Clustering<T>> fits(ends.size());
  run_shards(static_cast<int>(ends.size()), [&](ThreadCommunicator shard) {
    const int rank = shard.rank();
    fits[rank] = sharded_fit(task.part(rank == 0 ? 0 : ends[rank - 1], ends[rank]),
                             {.strategy = strategy, .communicator = shard});
  });
  Clustering<T> joined = part_of(fits[0], 0, 0);
  for (const Clustering<T>& fit : fits) {
    require_same_fit(part_of(fit, 0, 0), part_of(fits[0], 0, 0));
    joined.labels.insert(joined.labels.end(), fit.labels.begin(), fit.labels.end());
  }
  return joined;
}

TEMPLATE_TEST_CASE("From a start, distribute_repeat has the bits of KMeans", "", float, double) {
  int turn = 0;
  for (const Layout layout : all_layouts) {
    for (const Weighting weighting : all_weightings) {
      ++turn;
      const Index cols = turn % 3 == 0 ? 19 : 3;
      const int shards = 1 + turn % 7;
      CAPTURE(name(layout), name(weighting), cols, shards);
      // A start from other draws leaves some clusters empty, so refills cross the shards.
      const Task<TestType> task = {{.clusters = 40,
                                    .max_iterations = 12,
                                    .tolerance = turn % 5 == 0 ? 0 : 0.01,
                                    .stop_rule = static_cast<StopRule>(turn / 3 % 3),
                                    .algorithm = static_cast<Algorithm>(turn / 2 % 4)},
                                   make_points<TestType>(layout, 700, cols),
                                   make_points<TestType>(layout, 40, cols, 1),
                                   make_weights<TestType>(weighting, 700)};
      require_same_fit(sharded_fit(task, {.shards = shards}), whole_fit(task));
    }
  }
}

TEST_CASE("Under cosine, distribute_repeat has the bits of KMeans, and unit seeds") {
  for (const Index cols : {3, 19}) {
    Task<float> task = {{.clusters = 40, .metric = Metric::cosine()},
                        make_points<float>(Layout::heavy_tails, 700, cols),
                        make_points<float>(Layout::blobs, 40, cols, 1),
                        make_weights<float>(Weighting::wide, 700)};
    require_same_fit(fit_on_cuts(task, {0, 1, 400, 700}, Strategy::distribute_repeat),
                     whole_fit(task));

    task.start.reset();
    task.options.max_iterations = 0;
    const Clustering<float> seeded = sharded_fit(task, {.shards = 3});
    require_same_fit(sharded_fit(task, {.shards = 1}), seeded);
    CHECK(seeded.metric == Metric::cosine());
    CHECK(seeded.centroids.rowwise().norm().isOnes(1e-6F));

    task.points.row(650).setZero();
    CHECK_REFUSED("no direction in row 650", sharded_fit(task, {.shards = 3}));
  }
}

TEST_CASE("A sharded fit refuses the options that it does not have") {
  const auto fit = [](const KMeansOptions& options, Strategy strategy = {}) {
    return sharded_fit(Task<double>{options, on_a_line({1, 2, 3})}, {.strategy = strategy});
  };
  CHECK_REFUSED("metric is manhattan", fit({.clusters = 2, .metric = Metric::manhattan()}));
  CHECK_REFUSED("refine is true", fit({.clusters = 2, .refine = true}));
  CHECK_REFUSED("max_size is", fit({.clusters = 2, .max_size = 2}));
  CHECK_REFUSED("only distribute_repeat takes the metric cosine",
                fit({.clusters = 2, .metric = Metric::cosine()}, Strategy::distribute_mean));
}

TEST_CASE("Shards with threads of their own, or with many small clusters, keep the bits") {
  const Matrix<float> points = make_points<float>(Layout::uniform, 30000, 6);
  for (const Index clusters : {20, 20000}) {
    const Task<float> task = {{.clusters = clusters, .max_iterations = 3, .threads = 4},
                              points,
                              points.topRows(clusters)};
    require_same_fit(sharded_fit(task, {.shards = 2}), whole_fit(task));
  }
}

TEST_CASE("A seeded distribute_repeat does not depend on the shards") {
  const auto points = tabulate(20000, 2, [](Index row, Index col) {
    return std::fmod(static_cast<double>(row) * (col == 0 ? 0.6180339887 : 0.7548776662), 1.0);
  });
  for (const Seeding seeding :
       {Seeding::kmeans_plus_plus, Seeding::random_rows, Seeding::first_rows}) {
    const Task<double> task = {
        {.clusters = 16, .max_iterations = 5, .seed = 3, .restarts = 2, .seeding = seeding},
        points,
        {},
        make_weights<double>(Weighting::wide, 20000)};
    const auto expected = sharded_fit(task, {.shards = 1});
    for (const int shards : {2, 3, 7})
      require_same_fit(sharded_fit(task, {.shards = shards}), expected);
    if (seeding == Seeding::first_rows) require_same_fit(expected, whole_fit(task));
  }
}

TEST_CASE("Empty and uneven shards work with every strategy") {
  const Task<double> task = {{.clusters = 2}, on_a_line({0, 1, 10, 11})};
  for (const Strategy strategy : all_strategies) {
    CAPTURE(name(strategy));
    const auto fit = fit_on_cuts(task, {0, 1, 4, 4}, strategy);
    const double margin = detail::is_vq(strategy) ? 0.5 : 0;
    CHECK(std::abs(fit.centroids(fit.labels[0], 0) - 0.5) <= margin);
    CHECK(std::abs(fit.centroids(fit.labels[3], 0) - 10.5) <= margin);
    CHECK(fit.sizes == std::vector<Index>{2, 2});
  }
}

TEST_CASE("A shard whose rows have no weight is only labelled") {
  Task<double> task = {{.clusters = 9, .tolerance = 0},
                       make_points<double>(Layout::uniform, 2100, 2),
                       make_points<double>(Layout::uniform, 9, 2, 1),
                       make_weights<double>(Weighting::fractional, 2100)};
  std::fill_n(task.weights.begin(), 2000, 0.0);
  require_same_fit(fit_on_cuts(task, {2000, 2003, 2100}, Strategy::distribute_repeat),
                   whole_fit(task));

  task = {{.clusters = 2}, on_a_line({1000, 0, 1, 10, 11}), {}, {0, 1, 1, 1, 1}};
  for (const Strategy strategy : all_strategies) {
    if (detail::is_vq(strategy)) continue;
    const auto fit = fit_on_cuts(task, {1, 3, 5}, strategy);
    CHECK(sorted(centroids_of(fit)) == std::vector{0.5, 10.5});
    CHECK(fit.labels[0] == fit.labels[4]);
  }
}

TEST_CASE("Tiny values are refused only if those of all shards are") {
  Task<double> task = {{.clusters = 2}, on_a_line({1e-200, 2e-200, 9, 10}), on_a_line({0, 9})};
  require_same_fit(fit_on_cuts(task, {2, 4}, Strategy::distribute_repeat), whole_fit(task));
  task.points *= 1e-170;
  CHECK_REFUSED("would underflow", fit_on_cuts(task, {2, 4}, Strategy::distribute_repeat));
}

TEST_CASE("k-means|| finds every group, and every row when it must") {
  const Blobs blobs = make_blobs(6000, 16, 30, true);
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Task<float> task = {{.clusters = 30, .max_iterations = 0, .seed = seed}, blobs.points};
    CHECK(sharded_fit(task, {.shards = 3}).sizes == std::vector<Index>(30, 200));
  }
  const auto halvings =
      tabulate(200, 1, [](Index row, Index) { return std::ldexp(1.0, -static_cast<int>(row)); });
  for (const Seeding seeding : {Seeding::kmeans_plus_plus, Seeding::random_rows}) {
    const KMeansOptions options = {.clusters = 200, .max_iterations = 0, .seeding = seeding};
    CHECK(sharded_fit<double>({options, halvings}, {.shards = 3}).sizes ==
          std::vector<Index>(200, 1));
  }
  const auto fit = sharded_fit<double>({{.clusters = 4}, on_a_line({3, 3, 8, 3, 8, 8})}, {});
  CHECK(fit.sse == 0);
  CHECK(clusters_in_use(fit) == 2);
}

TEST_CASE("Random rows are drawn in proportion to their weights") {
  Task<double> task = {{.clusters = 1, .max_iterations = 0, .seeding = Seeding::random_rows},
                       on_a_line({0, 0, 0, 0, 1, 5}),
                       {},
                       {1, 1, 1, 1, 12, 0}};
  double ones = 0;
  for (; task.options.seed < 400; ++task.options.seed) {
    ones += sharded_fit(task, {.shards = 1}).centroids(0, 0);
  }
  CHECK(ones == Approx(300).margin(30));  // the deviation is 8.7
}

}  // namespace
}  // namespace covey::test
