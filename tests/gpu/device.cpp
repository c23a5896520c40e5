// What any device must pass. CI runs it on PoCL, and bench/gpu/run.sh on a GPU.

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "backend/conformance.hpp"
#include "covey/density.hpp"
#include "covey/mini_batch.hpp"
#include "gpu/backends.hpp"
#include "sharding/support.hpp"

namespace covey::test {
namespace {

// These two are never destroyed, as a driver may have shut down by then.
const DeviceBackend& plain() {
  static const auto* backend = new DeviceBackend(device_backend());
  return *backend;
}

const std::optional<DeviceBackend>& with_tensor_cores() {
  static const auto* backend =
      new auto(if_supported([] { return device_backend({.tensor_cores = true}); }));
  return *backend;
}

std::vector<Subject> searches(const DeviceBackend& backend) {
  return {device_subject(backend, Algorithm::lloyd), device_subject(backend, Algorithm::bounds),
          device_subject(backend, Algorithm::kd_tree)};
}

/// Compares fits from a start with the CPU's, which the conformance suite holds to plain Lloyd.
template <class T>
void check_layouts(std::span<const Subject> subjects, properties::Shape shape,
                   const std::vector<Layout>& layouts = {all_layouts.begin(), all_layouts.end()}) {
  const KMeansOptions options = {.max_iterations = 4, .tolerance = 0};
  std::uint64_t seed = shape.cols;
  for (const Layout layout : layouts) {
    const Weighting weighting = all_weightings[++seed % all_weightings.size()];
    const auto points = make_points<T>(layout, shape.rows, shape.cols, seed);
    const auto weights = make_weights<T>(weighting, shape.rows, seed);
    const auto start = properties::make_start(points, layout, shape.clusters, seed);
    const auto expected = cpu_subject().fit_from(options, start, points, weights);
    for (const Subject& subject : subjects) {
      CAPTURE(subject.name(), name(layout), name(weighting), shape.cols, shape.clusters);
      require_same_fit(subject.fit_from(options, start, points, weights), expected);
    }
  }
}

COVEY_CONFORMANCE_TESTS("A device", searches(plain()))

TEST_CASE("A device's groups may hold several tiles") {
  check_layouts<float>(searches(plain()), {4400, 3, 4300},
                       {Layout::uniform, Layout::near_ties, Layout::duplicates});
}

TEST_CASE("Rows times clusters may pass 32 bits on a device") {
  check_product_beyond_32_bits(device_subject(plain()));
}

TEST_CASE("The screen in limbs gives the CPU's bits", "[tensor-cores]") {
  const auto& backend = with_tensor_cores();
  if (!backend) return;
  const Subject subjects[] = {device_subject(*backend, Algorithm::lloyd),
                              device_subject(*backend, Algorithm::bounds)};
  check_layouts<float>(subjects, {400, 32, 150});
  check_layouts<double>(subjects, {200, 131, 40});

  check_layouts<float>(std::span(subjects, 1), {1100, 33, 1060}, {Layout::near_ties});

  // One coordinate holds the whole norm, so both limbs are at their limits.
  const auto axes = tabulate<float>(140, 70, [](Index row, Index col) {
    return row % 70 != col ? 0.0 : (row < 70 ? 1 : -1) * (1 + static_cast<double>(row) / 256);
  });
  require_same_fit(subjects[1].fit({.clusters = 30}, axes),
                   cpu_subject().fit({.clusters = 30}, axes));
}

// Equal coordinates round alike, so their errors add up along the line between two centroids.
TEST_CASE("The screen in limbs allows for its worst rounding", "[tensor-cores]") {
  const auto& backend = with_tensor_cores();
  if (!backend) return;
  for (const double border : {0.010, 0.011, 0.012, 0.013}) {
    const auto points = tabulate<float>(1000, 32, [&](Index row, Index col) {
      if (row >= 200) return 0.0;  // which keeps the frame's origin there
      return col == 0 ? 1 : border + static_cast<double>(row - 100) * 3e-7;
    });
    const auto start = tabulate<float>(2, 32, [&](Index row, Index col) {
      return col == 0 ? 1 : border + (row == 0 ? 0.015 : -0.015);
    });
    const KMeansOptions options = {.max_iterations = 0};
    require_same_fit(device_subject(*backend).fit_from(options, start, points),
                     cpu_subject().fit_from(options, start, points));
  }
}

TEST_CASE("Bounds let a row return to a centroid that it has left") {
  const auto points = make_points<float>(Layout::uniform, 20000, 2);
  const Matrix<float> here = points.topRows(500);
  const Matrix<float> there = here + 0.002F * make_points<float>(Layout::uniform, 500, 2, 1);
  const Dataset<float> data("points", points, {}, simd::kernels_for(), 1);
  Problem<float> problem(data, 500, Algorithm::bounds, 2);
  auto step = plain().bind(problem);
  Partition<float> partition(data.rows());
  for (const Matrix<float>& centroids : {here, there, here, there}) {
    step.assign(centroids, partition);
    require_same_bits(partition.labels(),
                      cpu_subject().fit_from({.max_iterations = 0}, centroids, points).labels);
  }
}

TEST_CASE("Bounds and the tree spare a device most distances") {
  const KMeansOptions options = {.max_iterations = 12, .tolerance = 0};
  const auto share = [&](Algorithm algorithm, const Matrix<float>& points) {
    const auto fit =
        device_subject(plain(), algorithm).fit_from(options, points.topRows(1024), points);
    REQUIRE(fit.algorithm == algorithm);
    REQUIRE(fit.iterations >= 6);
    const Index all = points.rows() * 1024 * (fit.iterations + 1);
    return static_cast<double>(fit.distance_count) / static_cast<double>(all);
  };
  const auto flat = make_points<float>(Layout::uniform, 6000, 2);
  CHECK(share(Algorithm::lloyd, flat) == 1);
  CHECK(share(Algorithm::kd_tree, flat) < 0.05);
  CHECK(share(Algorithm::bounds, make_blobs(6000, 20, 64, false).points) < 0.4);
}

template <class T>
void check_seeding(const Subject& subject) {
  std::uint64_t seed = 0;
  for (const Layout layout : all_layouts) {
    for (const Index cols : {2, 19}) {
      const auto points = make_points<T>(layout, 500, cols, ++seed);
      const auto weights = make_weights<T>(all_weightings[seed / 2 % 4], 500, seed);
      const KMeansOptions options = {.clusters = 25, .max_iterations = 0, .seed = seed};
      CAPTURE(name(layout), cols);
      require_same_bits(subject.fit(options, points, weights).centroids,
                        cpu_subject().fit(options, points, weights).centroids);
    }
  }
}

TEST_CASE("A device seeds with the CPU's draws") {
  check_seeding<float>(device_subject(plain()));
  check_seeding<double>(device_subject(plain()));
}

TEST_CASE("A device keeps the sums, and measures for the seeding") {
  const auto points = make_points<float>(Layout::blobs, 300, 5);
  const Dataset<float> data("points", points, {}, simd::kernels_for(), 1);
  Problem<float> problem(data, 4, Algorithm::bounds);
  auto step = plain().bind(problem);
  CHECK(problem.seed_meter() != nullptr);

  Matrix<float> centroids = points.topRows(4);
  Partition<float> partition(data, 4);
  const auto check_means = [&] {
    Partition<float> on_host(data, 4);
    on_host.write(0, [&](auto& writer) {
      for (Index row = 0; row < 300; ++row) writer.set(row, partition.labels()[row]);
    });
    Matrix<float> expected = centroids;
    on_host.take_means(expected);
    partition.take_means(centroids);
    require_same_bits(centroids, expected);
  };
  step.assign(centroids, partition);
  CHECK(partition.sums()->keeper() != nullptr);
  check_means();

  // A move that the device has not seen outdates its sums and labels, until it next assigns.
  partition.write(0, [&](auto& writer) { writer.set(7, (partition.labels()[7] + 1) % 4); });
  CHECK(partition.sums()->keeper() == nullptr);
  check_means();
  step.assign(centroids, partition);
  CHECK(partition.labels() ==
        cpu_subject().fit_from({.max_iterations = 0}, centroids, points).labels);
  check_means();
}

TEST_CASE("Points pass through a small device in chunks") {
  const auto points = make_points<float>(Layout::blobs, 5000, 11);  // 220 kB
  const auto weights = make_weights<float>(Weighting::fractional, 5000);
  const KMeansOptions options = {.clusters = 9, .max_iterations = 5, .restarts = 2};
  const auto expected = cpu_subject().fit(options, points, weights);
  for (const Index max_bytes : {100'000, 500'000}) {
    const DeviceBackend small = device_backend({.max_bytes = max_bytes});
    for (const Subject& subject : searches(small)) {
      CAPTURE(subject.name(), max_bytes);
      require_same_fit(subject.fit(options, points, weights), expected);
    }
    CHECK(fit_on(small, options, points).algorithm == Algorithm::lloyd);
  }
  CHECK(fit_on(plain(), options, points).algorithm == Algorithm::bounds);

  if (!with_tensor_cores()) return;
  const Subject in_limbs =
      device_subject(device_backend({.max_bytes = 200'000, .tensor_cores = true}));
  check_layouts<double>({&in_limbs, 1}, {700, 40, 6}, {Layout::near_ties});
}

TEST_CASE("A plan of chunks stays within its memory") {
  detail::Random random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const detail::gpu::Needs needs = {random.below(1000), 1 + random.below(50), random.below(50),
                                      50};
    const detail::gpu::MemoryLimits limits = {needs.least() + random.below(20000),
                                              50 + random.below(9000)};
    const detail::gpu::ChunkPlan plan(1 + random.below(1000), needs, limits);
    const Index held = std::min(plan.rows, (plan.resident + 2) * plan.chunk_rows);
    REQUIRE(needs.fixed + held * needs.kept + plan.chunk_rows * needs.scratch <= limits.total);
    REQUIRE(plan.chunk_rows * needs.widest <= limits.largest);
  }
}

TEST_CASE("A chunk's values can be numbered in 32 bits, however large the device") {
  constexpr Index dims = 8192;
  const Index image = detail::gpu::ImageForm{.dims = dims, .in_limbs = true}.bytes();
  const detail::gpu::ChunkPlan plan(2'000'000, {.kept = image, .widest = image},
                                    {Index{1} << 38U, Index{1} << 38U});
  CHECK(plan.chunk_rows * (dims + 1) <= Index{1} << 31U);
}

TEST_CASE("A device reads narrow points") {
  const auto bytes =
      make_points<float>(Layout::lattice, 700, 9).cwiseAbs().cast<std::uint8_t>().eval();
  const Matrix<float> points = bytes.cast<float>();
  require_same_fit(fit_on(plain(), {.clusters = 20}, bytes),
                   cpu_subject().fit({.clusters = 20}, points));
}

TEST_CASE("A device predicts, and fits by cosine") {
  const auto points = make_points<float>(Layout::blobs, 900, 20);
  for (const Metric metric : {Metric::euclidean(), Metric::cosine()}) {
    const KMeansOptions options = {.clusters = 150, .max_iterations = 4, .metric = metric};
    const auto fit = fit_on(plain(), options, points);
    require_same_fit(fit, cpu_subject().fit(options, points));
    CHECK(fit.predict(points, plain()) == fit.labels);
    const Matrix<float> far = points.topRows(3) * 1e20F;  // and fewer than the centroids
    CHECK(fit.predict(far, plain()) == predict(fit, far));
    CHECK(fit.predict(points.topRows(0), plain()).empty());
    CHECK_REFUSED("points has 3 columns", fit.predict(points.leftCols(3), plain()));
  }
}

TEST_CASE("A device serves the options that wrap its step") {
  const auto points = make_points<float>(Layout::blobs, 600, 7);
  for (const KMeansOptions& options :
       {KMeansOptions{.clusters = 20, .refine = true}, {.clusters = 20, .sample_size = 200}}) {
    require_same_fit(fit_on(plain(), options, points), cpu_subject().fit(options, points));
  }
  CHECK_REFUSED("max_size is set", fit_on(plain(), {.clusters = 2, .max_size = 400}, points));
  CHECK_REFUSED("metric is manhattan",
                fit_on(plain(), {.clusters = 2, .metric = Metric::manhattan()}, points));
}

TEST_CASE("Mini-batches on a device give the CPU's bits") {
  const auto points = make_points<float>(Layout::blobs, 3000, 18);
  const auto weights = make_weights<float>(Weighting::whole, 3000);
  const MiniBatchOptions options = {.clusters = 40, .batch_size = 300};
  require_same_fit(MiniBatchKMeans<float, DeviceBackend>(options, plain()).fit(points, weights),
                   MiniBatchKMeans<float>(options).fit(points, weights));
}

TEST_CASE("Shards on devices give the CPU's bits") {
  Task<float> task = {{.clusters = 12, .max_iterations = 8},
                      make_points<float>(Layout::blobs, 900, 6)};
  task.weights = make_weights<float>(Weighting::wide, 900);
  std::fill_n(task.weights.begin(), 300, 0.0F);  // the first shard's rows are only labelled
  for (const Strategy strategy : all_strategies) {
    if (strategy == Strategy::vq_asynchronous) continue;  // which depends on timing
    if (detail::is_vq(strategy)) task.weights.clear();
    const Sharding sharding = {.strategy = strategy, .shards = 3};
    CAPTURE(name(strategy));
    require_same_fit(sharded_fit_on(plain(), task.options, sharding, task.points, task.weights),
                     sharded_fit(task, sharding));
  }
}

template <class T>
void check_graph(const DeviceBackend& backend, const Matrix<T>& points,
                 const GraphOptions& options) {
  const NeighborGraph found = neighbor_graph(points, options, backend);
  const NeighborGraph expected = neighbor_graph(points, options);
  require_same_bits(found.offsets(), expected.offsets());
  require_same_bits(found.neighbors(), expected.neighbors());
  require_same_bits(found.distances(), expected.distances());
}

TEST_CASE("A device builds the CPU's neighbour graph") {
  const double infinite = std::numeric_limits<double>::infinity();
  for (const Layout layout : all_layouts) {
    for (const Index cols : {2, 21}) {
      CAPTURE(name(layout), cols);
      const auto points = make_points<float>(layout, 300, cols);
      // An eps that is some pair's very distance.
      const NeighborGraph all = neighbor_graph(points, {.eps = infinite});
      check_graph(plain(), points, {.eps = std::max(all.distances(5)[20], 1e-300)});
    }
  }
  const auto points = make_points<double>(Layout::uniform, 5000, 3);
  check_graph(plain(), points, {.eps = 1e-9});
  check_graph(plain(), points, {.eps = 1e-3, .metric = Metric::cosine()});
  check_graph<double>(plain(), points.topRows(200), {.eps = infinite});
  check_graph<double>(plain(), points.topRows(1), {.eps = 1});
  // Its lists take 1 MB, so they come in parts.
  check_graph(device_backend({.max_bytes = 500'000}), points, {.eps = 0.1});
}

// It is small enough for a simulator, which sees the races and stray reads that a processor hides.
TEST_CASE("A device takes sizes that fill no tile, slab or block", "[ragged]") {
  const auto check = [](const Subject& subject, Index rows, Index cols, Index clusters) {
    const auto points = make_points<float>(Layout::near_ties, rows, cols);
    const auto weights = make_weights<float>(Weighting::fractional, rows);
    const KMeansOptions options = {
        .clusters = clusters,
        .max_iterations = 1,
        .seeding = clusters < 10 ? KMeansOptions().seeding : Seeding::first_rows};
    CAPTURE(subject.name(), cols, clusters);
    require_same_fit(subject.fit(options, points, weights),
                     cpu_subject().fit(options, points, weights));
  };
  check(device_subject(plain(), Algorithm::lloyd), 259, 19, 3);
  check(device_subject(plain(), Algorithm::bounds), 141, 3, 131);
  check(device_subject(plain(), Algorithm::kd_tree), 141, 5, 37);
  if (const auto& backend = with_tensor_cores()) {
    check(device_subject(*backend, Algorithm::lloyd), 21, 67, 11);
  }
  check_graph(plain(), make_points<float>(Layout::uniform, 131, 3), {.eps = 0.3});
}

TEST_CASE("A device says what it cannot do") {
  const auto points = make_points<float>(Layout::blobs, 3000, 40);
  const DeviceBackend tiny = device_backend({.max_bytes = 20'000});
  CHECK_DEVICE_ERROR(out_of_memory, "can have only 20000", fit_on(tiny, {.clusters = 500}, points));
  CHECK_DEVICE_ERROR(out_of_memory, tiny.device_name(), neighbor_graph(points, {.eps = 1}, tiny));
  CHECK_DEVICE_ERROR(out_of_memory, "can have only 10000",
                     sharded_fit_on(device_backend({.devices = {0}, .max_bytes = 20'000}),
                                    {.clusters = 500}, {.shards = 2}, points));
  CHECK_REFUSED("max_bytes is -1", device_backend({.max_bytes = -1}));
  CHECK_REFUSED("devices has 99; it must be from 0 to", device_backend({.devices = {99}}));
  CHECK_REFUSED("devices has 0 twice", device_backend({.devices = {0, 0}}));
}

}  // namespace
}  // namespace covey::test
