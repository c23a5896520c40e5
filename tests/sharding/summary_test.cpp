#include <vector>

#include "catch.hpp"
#include "covey/metrics.hpp"
#include "sharding/support.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"

namespace covey::test {
namespace {

TEST_CASE("The summary of shards is that of their rows together") {
  const std::vector<Index> cuts = {0, 0, 1, 400, 1000};
  Labels labels(1000);
  // Noise, gaps, over one batch of clusters, and some that lie on a single shard.
  for (Label row = 0; row < 1000; ++row)
    labels[row] = row % 11 == 3 ? noise : 7 * (row % 140) + row / 900;

  for (const Layout layout : {Layout::blobs, Layout::mixed_scales, Layout::far_offset}) {
    for (const Weighting weighting : {Weighting::none, Weighting::whole, Weighting::wide}) {
      CAPTURE(name(layout), name(weighting));
      const Task<double> task = {
          {}, make_points<double>(layout, 1000, 5), {}, make_weights<double>(weighting, 1000)};
      std::vector<Summary<>> found(4);
      run_shards(4, [&](ThreadCommunicator shard) {
        const Index first = cuts[shard.rank()];
        const Task<double> part = task.part(first, cuts[shard.rank() + 1]);
        found[shard.rank()] = summarize_shards(
            shard, part.points, std::span<const Label>(labels).subspan(first, part.points.rows()),
            part.weights);
      });

      const Summary<> expected = summarize(task.points, labels, task.weights);
      const double error = expected.residuals.rows() > 0 ? 1e-12 : 0;
      for (const Summary<>& summary : found) {
        require_same_bits(summary.labels, expected.labels);
        require_same_bits(summary.means, expected.means);
        require_same_bits(summary.weights, expected.weights);
        CHECK(sse(summary) == Approx(sse(expected)).epsilon(error));
        CHECK(calinski_harabasz(summary) == Approx(calinski_harabasz(expected)).epsilon(error));
        CHECK(davies_bouldin(summary) == Approx(davies_bouldin(expected)).epsilon(error));
      }
    }
  }
}

TEST_CASE("Too few labels on one shard are refused on all") {
  std::vector<std::string> errors(2);
  run_shards(2, [&](ThreadCommunicator shard) {
    errors[shard.rank()] = refusal_of([&] {
      return summarize_shards(shard, on_a_line({1, 2}), Labels(2 - shard.rank()));
    });
  });
  CHECK(errors ==
        std::vector<std::string>(2, "covey: labels has 1 values for 2 rows (on shard 1)"));
}

}  // namespace
}  // namespace covey::test
