#pragma once

// The stored form of an unfinished fit. docs/sharding.md lays it out; a change to it, or to the
// fingerprint, needs a new `checkpoint_version`.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "covey/core/random.hpp"
#include "covey/kmeans/driver.hpp"
#include "covey/sharding/shard.hpp"

namespace covey::detail {

inline constexpr std::string_view checkpoint_magic = "COVEYCKP";
inline constexpr std::uint64_t checkpoint_version = 1;

/// A 64-bit hash of a sequence of words. It guards against accidents, not against forgery.
class Digest {
 public:
  Digest& add(std::uint64_t word) {
    value_ = scramble(value_ ^ word) + 1;
    return *this;
  }

  Digest& add_real(double value) { return add(std::bit_cast<std::uint64_t>(value)); }

  template <Scalar T>
  Digest& add(const T* values, Index count) {
    for (Index i = 0; i < count; ++i) add_real(values[i]);
    return *this;
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

/// A hash of all rows and weights, in their order. As a sum over the rows, it ignores the shards.
template <Scalar T>
std::uint64_t digest_of_rows(const Shard<T>& shard) {
  PerWorker<std::uint64_t> sums(shard.threads());
  parallel_blocks(shard.rows(), 256, shard.threads(), [&](Range range, int worker) {
    for (Index row = range.first; row < range.last; ++row) {
      Digest digest;
      digest.add(shard.first_row() + row).add_real(shard.weight(row) + 0.0);  // -0 counts as 0
      sums[worker] += digest.add(shard.data().row(row), shard.cols()).value();
    }
  });
  std::vector<std::uint64_t> parts;
  sums.for_each([&](std::uint64_t sum) { parts.push_back(sum); });
  std::uint64_t total = 0;
  for (const std::uint64_t part : shard.team().join(parts)) total += part;
  return total;
}

/// What a checkpoint must have been made for.
struct Fingerprint {
  std::uint64_t rows;      ///< of the points and weights
  std::uint64_t settings;  ///< of the start and of the options that shape the result
  Index clusters;
  Index cols;
  // Not stored: they limit what such a fit can have saved.
  double largest;  ///< magnitude among the points and the start
  int runs;
  int max_iterations;
};

/// A fit of one run may be resumed with a higher `max_iterations`; with more, the limit has shaped
/// the earlier runs. `start` is empty for a seeded fit.
template <Scalar T>
Fingerprint fingerprint_of(const Shard<T>& shard, const Matrix<T>& start,
                           const KMeansOptions& options) {
  Digest settings;
  settings.add(sizeof(T)).add_real(options.tolerance).add(static_cast<int>(options.stop_rule));
  settings.add(start.data(), start.size());
  if (start.size() == 0) {
    settings.add(static_cast<int>(options.seeding)).add(options.seed).add(options.restarts);
    if (options.restarts > 1) settings.add(options.max_iterations);
  }
  if (options.metric != Metric::euclidean()) settings.add(static_cast<int>(options.metric.kind()));
  double largest = shard.whole().values.largest;
  for (const double value : std::span(start.data(), start.size())) {
    largest = std::max(largest, std::abs(value));
  }
  return {digest_of_rows(shard), settings.value(), options.clusters,
          shard.cols(),          largest,          run_count(options, start.size() > 0),
          options.max_iterations};
}

template <Scalar T>
struct Checkpoint {
  RunState state;
  Matrix<T> centroids;
  /// The best of the earlier restarts, if there are any.
  int best_iterations = 0;
  Stop best_stop = Stop::converged;
  Matrix<T> best_centroids = {};
};

template <Scalar T>
std::string encode(const Checkpoint<T>& checkpoint, const Fingerprint& fingerprint) {
  std::string bytes(checkpoint_magic);
  Digest digest;
  const auto put = [&](auto value) {
    auto word = static_cast<std::uint64_t>(value);
    digest.add(word);
    for (int i = 0; i < 8; ++i, word >>= 8U) bytes.push_back(static_cast<char>(word & 0xffU));
  };
  const auto put_real = [&](double value) { put(std::bit_cast<std::uint64_t>(value)); };

  put(checkpoint_version);
  put(fingerprint.clusters);
  put(fingerprint.cols);
  put(fingerprint.rows);
  put(fingerprint.settings);
  put(checkpoint.state.restart);
  put(checkpoint.state.iterations);
  put_real(checkpoint.state.last.sse);
  put_real(checkpoint.state.last.loss);
  put(checkpoint.best_iterations);
  put(checkpoint.best_stop);
  for (const Matrix<T>* matrix : {&checkpoint.centroids, &checkpoint.best_centroids}) {
    for (Index i = 0; i < matrix->size(); ++i) put_real(matrix->data()[i]);
  }
  put(digest.value());
  return bytes;
}

/// Refuses bytes that are damaged, or that were saved by another fit.
template <Scalar T>
Checkpoint<T> decode(std::string_view bytes, const Fingerprint& fingerprint) {
  require(bytes.starts_with(checkpoint_magic), "the checkpoint does not start with ",
          checkpoint_magic, ", so it is some other file");
  constexpr Index header_words = 12;
  const Index words = std::ssize(bytes) / 8;
  const auto word = [&](Index place) {
    std::uint64_t value = 0;
    for (int i = 8; i-- > 0;)
      value = value << 8U | static_cast<unsigned char>(bytes[8 * place + i]);
    return value;
  };
  if (words > 1) {
    require(word(1) == checkpoint_version, "the checkpoint has format version ", word(1),
            ", but this library reads version ", checkpoint_version);
  }
  Digest digest;
  for (Index place = 1; place < words - 1; ++place) digest.add(word(place));
  require(bytes.size() % 8 == 0 && words > header_words && word(words - 1) == digest.value(),
          "the checkpoint is damaged: its ", bytes.size(), " bytes do not match their checksum");

  Index next = 2;
  const auto take = [&] { return word(next++); };
  const auto take_count = [&](const char* name, int most) {
    const std::uint64_t count = take();
    require(count <= static_cast<std::uint64_t>(most), "the checkpoint is damaged: ", name, " is ",
            count);
    return static_cast<int>(count);
  };
  const auto take_matrix = [&] {
    Matrix<T> matrix(fingerprint.clusters, fingerprint.cols);
    for (T& value : std::span(matrix.data(), matrix.size())) {
      // A mean lies among its rows, but for rounding.
      const auto stored = std::bit_cast<double>(take());
      require(std::abs(stored) / 2 <= fingerprint.largest && std::isfinite(static_cast<T>(stored)),
              "the checkpoint is damaged: a centroid has the value ", stored);
      value = static_cast<T>(stored);
    }
    return matrix;
  };
  const auto clusters = static_cast<Index>(take());
  const auto cols = static_cast<Index>(take());
  require(clusters == fingerprint.clusters && cols == fingerprint.cols, "the checkpoint has ",
          clusters, " clusters in ", cols, " columns, but this fit has ", fingerprint.clusters,
          " in ", fingerprint.cols);
  require(take() == fingerprint.rows, "the checkpoint was saved for other points or weights");
  require(take() == fingerprint.settings, "the checkpoint was saved for another start or options");

  Checkpoint<T> checkpoint;
  checkpoint.state = {take_count("the restart", fingerprint.runs - 1),
                      take_count("the iteration", std::numeric_limits<int>::max()),
                      {std::bit_cast<double>(take()), std::bit_cast<double>(take())}};
  checkpoint.best_iterations = take_count("the best run's iteration", fingerprint.max_iterations);
  checkpoint.best_stop =
      static_cast<Stop>(take_count("the best run's stop", static_cast<int>(Stop::iteration_limit)));
  const bool has_best = checkpoint.state.restart > 0;
  require(words == header_words + (has_best ? 2 : 1) * clusters * cols + 1,
          "the checkpoint is damaged: its header does not fit its ", bytes.size(), " bytes");
  checkpoint.centroids = take_matrix();
  if (has_best) checkpoint.best_centroids = take_matrix();
  return checkpoint;
}

}  // namespace covey::detail
