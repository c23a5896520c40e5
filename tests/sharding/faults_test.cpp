#include <bit>
#include <cmath>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "catch.hpp"
#include "covey/sharding/checkpoint_file.hpp"
#include "sharding/support.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"

namespace covey::test {
namespace {

Task<double> slow_task() {
  return {{.clusters = 10, .tolerance = 0},
          make_points<double>(Layout::uniform, 900, 3),
          make_points<double>(Layout::uniform, 10, 3, 1)};
}

/// The error that all of three shards get when `spoil` has changed the last one's call.
std::string common_error(const std::function<void(Task<double>&, Sharding&)>& spoil,
                         Strategy strategy = Strategy::distribute_repeat) {
  std::vector<std::string> errors(3, "nothing was thrown");
  run_shards(3, [&](ThreadCommunicator shard) {
    Task<double> task = slow_task().part(300 * shard.rank(), 300 * (shard.rank() + 1));
    Sharding sharding = {.strategy = strategy, .communicator = shard};
    if (shard.rank() == 2) spoil(task, sharding);
    try {
      sharded_fit(task, sharding);
    } catch (const std::invalid_argument& error) {
      errors[shard.rank()] = error.what();
    } catch (const std::runtime_error& error) {
      errors[shard.rank()] = std::string("run time: ") + error.what();
    }
  });
  CHECK(errors == std::vector(3, errors[0]));
  return errors[0];
}

#define CHECK_ALL_GET(text, ...)                                                        \
  CHECK_THAT(common_error([](Task<double>& task, [[maybe_unused]] Sharding& sharding) { \
               static_cast<void>(task);                                                 \
               __VA_ARGS__;                                                             \
             }),                                                                        \
             ContainsSubstring(text))

TEST_CASE("Bad data or options on one shard are the same error on all") {
  CHECK_ALL_GET("nan at row 5, column 1; values must be finite (on shard 2)",
                task.points(5, 1) = NAN);
  CHECK_ALL_GET("2 columns on shard 2, but 3 on shard 0", task.points = Matrix<double>::Ones(4, 2));
  CHECK_ALL_GET("weights are given on shard 2, but not on shard 0", task.weights.assign(300, 1));
  CHECK_ALL_GET("weights has 3 values for 300 rows", task.weights.assign(3, 0));
  CHECK_ALL_GET("over all shards could overflow",
                task.points = Matrix<double>::Constant(1, 3, 4e149));
  CHECK_ALL_GET("clusters is 0", task.options.clusters = 0);
  CHECK_ALL_GET("clusters is 10, but clusters is 9", task.options.clusters = 9, task.start.reset());
  CHECK_ALL_GET("but seed is 1", task.options.seed = 1);
  CHECK_ALL_GET("but metric is cosine", task.options.metric = Metric::cosine());
  CHECK_ALL_GET("checksum of start", (*task.start)(0, 0) += 1e-9);
  CHECK_ALL_GET("but the call is fit ", task.start.reset());
  CHECK_ALL_GET("but strategy is vq_sum", sharding.strategy = Strategy::vq_sum);
  CHECK_ALL_GET("shards is 2, but the communicator has 3", sharding.shards = 2);
}

TEST_CASE("An exception in the middle of a fit reaches every shard") {
  for (const Strategy strategy : all_strategies) {
    const auto spoil = [](Task<double>& task, Sharding&) {
      task.options.on_progress = [](const Progress&) -> bool { throw std::runtime_error("full"); };
    };
    CHECK(common_error(spoil, strategy) == "run time: full");
    if (!detail::is_vq(strategy) || strategy == Strategy::vq_asynchronous) continue;
    const ShardedVQOptions vq = {.step = [](VQTime time) { return time.steps < 1503 ? 0.1 : 7; }};
    // Of the two shards, only the first has enough rows to reach that step.
    CHECK_REFUSED(
        "step gave 7 for step 1503; it must be from 0 to 1 (on shard 0)",
        sharded_fit(slow_task().part(0, 601), {.strategy = strategy, .shards = 2, .vq = vq}));
  }
}

TEST_CASE("Within one process, errors are in the caller's terms") {
  Task<double> task = slow_task();
  CHECK_REFUSED("shards is -1", sharded_fit(task, {.shards = -1}));
  CHECK_REFUSED("strategy is 99", sharded_fit(task, {.strategy = static_cast<Strategy>(99)}));
  CHECK_REFUSED("first_iterations is -1", sharded_fit(task, {.first_iterations = -1}));
  CHECK_REFUSED("vq.period is 0", sharded_fit(task, {.vq = {.period = 0}}));
  CHECK_REFUSED("vq.epochs is -1", sharded_fit(task, {.vq = {.epochs = -1}}));
  CHECK_REFUSED("points has no rows", sharded_fit(task.part(0, 0), {}));
  CHECK_REFUSED("to the number of rows, 9", sharded_fit(task.part(0, 9), {}));
  task.weights.assign(900, 0);
  CHECK_REFUSED("weights are all 0", sharded_fit(task, {}));
  task.weights.assign(900, 1);
  CHECK_REFUSED("vq_sum takes none", sharded_fit(task, {.strategy = Strategy::vq_sum}));
  task.points(800, 2) = INFINITY;
  CHECK_REFUSED("inf at row 800, column 2", sharded_fit(task, {}));
}

TEST_CASE("A shard that leaves early does not hang the others") {
  const auto body = [](ThreadCommunicator shard) {
    if (shard.rank() == 1) throw std::out_of_range("no such file");
    sharded_fit(slow_task(), {.communicator = shard});
  };
  CHECK_THROWS_AS(run_shards(3, body, 1), std::out_of_range);
}

TEST_CASE("A sharded fit refuses to sample") {
  KMeansOptions options = {.clusters = 2};
  options.sample_size = 5;
  const Matrix<double> points = Matrix<double>::Identity(10, 2);
  CHECK_THROWS_WITH(ShardedKMeans<double>(options, {.shards = 2}).fit(points),
                    ContainsSubstring("sample_size is 5"));
}

TEST_CASE("Any shard may ask for the SSE, or cancel the fit") {
  Task<double> task = slow_task();
  double sse = 0;
  task.options.on_progress = [&](const Progress& progress) {
    if (progress.iteration == 2) sse = progress.sse();
    return progress.iteration < 3;
  };
  const auto expected = whole_fit(task);
  const double expected_sse = std::exchange(sse, 0);
  Clustering<double> first;
  run_shards(2, [&](ThreadCommunicator shard) {
    Task<double> part = task.part(450 * shard.rank(), 450 * (shard.rank() + 1));
    if (shard.rank() == 0) part.options.on_progress = nullptr;
    const auto fit = sharded_fit(part, {.communicator = shard});
    if (shard.rank() == 0) first = fit;
  });
  require_same_fit(first, part_of(expected, 0, 450));
  CHECK(sse == expected_sse);
  for (const Strategy strategy : all_strategies) {
    CHECK(sharded_fit(task, {.strategy = strategy, .shards = 2}).stop == Stop::cancelled);
  }
}

/// Keeps every checkpoint that is saved.
Checkpoints kept_in(std::vector<std::string>& saved) {
  return {.save = [&](const std::string& bytes) { saved.push_back(bytes); }};
}

Checkpoints resuming(const std::string& bytes) {
  return {.load = [bytes] { return bytes; }};
}

TEST_CASE("A fit resumed from any checkpoint, on any shards, ends as an unbroken one") {
  for (const StopRule rule : {StopRule::gain, StopRule::centroid_change, StopRule::loss_quality}) {
    Task<double> task = slow_task();
    task.start.reset();
    task.options = {.clusters = 10,
                    .tolerance = rule == StopRule::centroid_change ? 0.05 : 1e-3,
                    .stop_rule = rule,
                    .restarts = 3,
                    .seeding = Seeding::random_rows};
    std::vector<std::string> saved;
    const auto unbroken = sharded_fit(task, {.shards = 2, .checkpoints = kept_in(saved)});
    REQUIRE(saved.size() > 9);
    for (std::size_t i = 0; i < saved.size(); ++i) {
      std::vector<std::string> later;
      Sharding sharding = {.shards = 1 + static_cast<int>(i % 3),
                           .checkpoints = resuming(saved[i])};
      sharding.checkpoints.save = kept_in(later).save;
      require_same_fit(sharded_fit(task, sharding), unbroken);
      REQUIRE(later == std::vector(saved.begin() + i + 1, saved.end()));
    }
  }
}

std::vector<std::uint64_t> words_of(const std::string& bytes) {
  std::vector<std::uint64_t> words(bytes.size() / 8);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    words[i / 8] |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * (i % 8));
  }
  return words;
}

TEST_CASE("A checkpoint that is damaged, or is another fit's, is refused") {
  const Task<double> task = slow_task();
  std::vector<std::string> saved;
  sharded_fit(task, {.checkpoints = kept_in(saved)});
  const std::string bytes = saved.at(4);
  const auto resume = [](const Task<double>& other, const std::string& from) {
    return sharded_fit(other, {.shards = 2, .checkpoints = resuming(from)});
  };
  const auto with_byte = [&](std::size_t place, char value) {
    return std::string(bytes).replace(place, 1, 1, value);
  };
  CHECK_REFUSED("some other file", resume(task, "x,y\n"));
  CHECK_REFUSED("format version 2", resume(task, with_byte(8, 2)));
  CHECK_REFUSED("damaged", resume(task, with_byte(150, static_cast<char>(bytes[150] ^ 1))));
  for (const int size : {8, 17, 96, 336})
    CHECK_REFUSED("damaged", resume(task, bytes.substr(0, size)));

  // Values that no fit saves, under a checksum that is right.
  const auto with_word = [&](std::size_t place, std::uint64_t value) {
    std::vector<std::uint64_t> words = words_of(bytes);
    words[place] = value;
    detail::Digest digest;
    for (std::size_t i = 1; i + 1 < words.size(); ++i) digest.add(words[i]);
    words.back() = digest.value();
    std::string changed = bytes;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      changed[i] = static_cast<char>(words[i / 8] >> (8 * (i % 8)));
    return changed;
  };
  for (const int place : {6, 7, 10, 11, 12}) {
    CHECK_REFUSED("damaged: ", resume(task, with_word(place, ~std::uint64_t{0})));
  }
  CHECK_REFUSED("has the value 1e+30",
                resume(task, with_word(12, std::bit_cast<std::uint64_t>(1e30))));

  Task<double> other = task;
  other.points.row(3).swap(other.points.row(700));
  CHECK_REFUSED("other points or weights", resume(other, bytes));
  other = task;
  other.options.tolerance = 0.1;
  CHECK_REFUSED("another start or options", resume(other, bytes));
  other = task;
  other.options.max_iterations = 4;
  CHECK_REFUSED("checkpoint is at iteration 5", resume(other, bytes));
  CHECK_REFUSED("only distribute_repeat",
                sharded_fit(task, {.strategy = Strategy::vq_sum, .checkpoints = resuming(bytes)}));
}

TEST_CASE("A checkpoint knows its metric, even of rows that are their own directions") {
  Task<double> task = slow_task();
  task.points.rowwise().normalize();
  task.start = task.points.topRows(task.options.clusters);
  task.options.metric = Metric::cosine();
  std::vector<std::string> saved;
  const auto unbroken = sharded_fit(task, {.checkpoints = kept_in(saved)});
  require_same_fit(sharded_fit(task, {.shards = 3, .checkpoints = resuming(saved.at(2))}),
                   unbroken);
  task.options.metric = Metric::euclidean();
  CHECK_REFUSED("another start or options",
                sharded_fit(task, {.checkpoints = resuming(saved.at(2))}));
}

TEST_CASE("The bytes of a version 1 checkpoint stay as they are") {
  std::vector<std::string> saved;
  const Task<double> task = {{.clusters = 2, .max_iterations = 1, .tolerance = 0},
                             on_a_line({0, 2, 4, 6, 8, 30}),
                             on_a_line({0, 2})};
  sharded_fit(task, {.shards = 2, .checkpoints = kept_in(saved)});
  const std::vector<std::uint64_t> words = words_of(saved.at(0));
  constexpr std::uint64_t infinity = 0x7ff0000000000000;
  constexpr std::uint64_t ten = 0x4024000000000000;
  CHECK(words == std::vector<std::uint64_t>{0x504b435945564f43, 1, 2, 1, 0xa2fa9663343261de,
                                            0xb1da260d090c792c, 0, 1, infinity, infinity, 0, 0, 0,
                                            ten, 0x66f664e1b1792d19});
}

TEST_CASE("A checkpoint file lets a fit go on past its first limit") {
  const std::filesystem::path path = COVEY_TEST_BINARY_DIR "/sharding.checkpoint";
  std::filesystem::remove(path);
  Task<double> task = slow_task();
  const auto unbroken = whole_fit(task);
  task.options.max_iterations = 5;
  sharded_fit(task, {.checkpoints = checkpoint_file(path, 2)});

  std::vector<int> iterations;
  task.options.max_iterations = 300;
  task.options.on_progress = [&](const Progress& progress) {
    iterations.push_back(progress.iteration);
    return true;
  };
  require_same_fit(sharded_fit(task, {.shards = 3, .checkpoints = checkpoint_file(path)}),
                   unbroken);
  CHECK(iterations.at(0) == 5);
  CHECK_THROWS_AS(
      sharded_fit(task, {.checkpoints = checkpoint_file(path.string() + ".absent/file")}),
      std::system_error);
}

}  // namespace
}  // namespace covey::test
