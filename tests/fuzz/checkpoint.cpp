// The bytes as a checkpoint, from which a fit then resumes. Changes would hardly ever pass the
// fingerprint and the checksum, so they are tried a second time with both made right.

#include <cstring>

#include "covey/backend/eigen.hpp"
#include "covey/sharding.hpp"
#include "support.hpp"

namespace covey::fuzz {
namespace {

Clustering<float> fit_with(Checkpoints checkpoints) {
  const Matrix<float> points{{0}, {2}, {4}, {6}, {8}, {30}};
  const KMeansOptions options = {
      .clusters = 2, .max_iterations = 9, .restarts = 2, .seeding = Seeding::random_rows};
  // The back end that is quickest to compile.
  return ShardedKMeans<float, EigenBackend>(options, {.shards = 1, .checkpoints = checkpoints})
      .fit(points);
}

void resume(const std::string& bytes) {
  succeeds([&] {
    const Clustering<float> fit = fit_with({.load = [&] { return bytes; }});
    expect(fit.centroids.rows() == 2 && fit.centroids.allFinite() && std::isfinite(fit.sse),
           "the result is finite");
    expect(fit.iterations >= 0 && fit.iterations <= 9 && fit.stop >= Stop::converged &&
               fit.stop < Stop::cancelled,
           "the report is possible");
  });
}

std::string sealed(std::string bytes) {
  static const std::string genuine = [] {
    std::string saved;
    fit_with({.save = [&](const std::string& checkpoint) { saved = checkpoint; }});
    return saved;
  }();
  constexpr std::size_t word_size = 8;
  constexpr std::size_t fingerprint_end = 6 * word_size;
  bytes.resize(std::max(bytes.size() / word_size * word_size, fingerprint_end + word_size));
  bytes.replace(0, fingerprint_end, genuine, 0, fingerprint_end);

  static_assert(std::endian::native == std::endian::little);
  detail::Digest digest;
  for (std::size_t place = word_size; place + word_size < bytes.size(); place += word_size) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[place], word_size);
    digest.add(word);
  }
  const std::uint64_t checksum = digest.value();
  std::memcpy(&bytes[bytes.size() - word_size], &checksum, word_size);
  return bytes;
}

}  // namespace

void run(std::string_view bytes) {
  resume(std::string(bytes));
  resume(sealed(std::string(bytes)));
}

}  // namespace covey::fuzz
