// Fits of points that are not resident must have the bits of fits of the same points in memory.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include "catch.hpp"
#include "covey/backend/eigen.hpp"
#include "covey/kmeans.hpp"
#include "covey/mapped.hpp"
#include "covey/mini_batch.hpp"
#include "covey/online_vq.hpp"
#include "stream/files.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

/// A block source that keeps count of what is asked of it.
struct CountedBlocks {
  const Matrix<float>& points;
  mutable std::atomic<Index> rows_read = 0;
  mutable std::atomic<Index> longest_read = 0;

  [[nodiscard]] Index rows() const { return points.rows(); }
  [[nodiscard]] Index cols() const { return points.cols(); }

  void read(Index first, Index count, float* to) const {
    if (first < 0 || count <= 0 || first + count > rows()) throw std::out_of_range("no such rows");
    std::copy_n(&points(first, 0), count * cols(), to);
    rows_read += count;
    if (count > longest_read) longest_read = count;
  }
};

void check_same(const Clustering<float>& fit, const Clustering<float>& expected) {
  CHECK(fit.centroids == expected.centroids);
  CHECK(fit.labels == expected.labels);
  CHECK(fit.sse == expected.sse);
  CHECK(fit.iterations == expected.iterations);
}

TEST_CASE("A block source gives the bits of the points in memory, by every metric") {
  const Metric metric = GENERATE(Metric::cosine(), Metric::manhattan());
  for (const Index cols : {3, 40}) {
    Matrix<float> points = make_points<float>(Layout::blobs, 1500, cols);
    for (const bool is_unit : {false, true}) {
      CAPTURE(name(metric), cols, is_unit);
      if (is_unit) points.rowwise().normalize();
      const KMeans<float> kmeans(
          {.clusters = 30, .max_iterations = 5, .threads = 3, .metric = metric});
      const Clustering<float> expected = kmeans.fit(points);
      check_same(kmeans.fit(CountedBlocks{points}), expected);
      CHECK(expected.predict(CountedBlocks{points}) == expected.labels);
    }
  }
}

TEST_CASE("A block source gives the bits of the points in memory, with every algorithm") {
  const Layout layout = GENERATE(from_range(all_layouts));
  // With 400 clusters the sums have no tables, and the tree is searched point by point.
  const auto [cols, clusters] =
      GENERATE(table<Index, Index>({{3, 20}, {6, 400}, {90, 70}, {130, 400}}));
  const Matrix<float> points = make_points<float>(layout, 1500, cols);
  const std::vector<float> weights =
      make_weights<float>(cols % 2 == 0 ? Weighting::wide : Weighting::none, points.rows());
  KMeansOptions options = {.clusters = clusters, .max_iterations = 8, .threads = 3};
  const Clustering<float> expected = KMeans<float>(options).fit(points, weights);
  for (const auto algorithm :
       {Algorithm::lloyd, cols < 16 ? Algorithm::kd_tree : Algorithm::bounds}) {
    CAPTURE(name(layout), cols, name(algorithm));
    options.algorithm = algorithm;
    check_same(KMeans<float>(options).fit(CountedBlocks{points}, weights), expected);
  }
}

TEST_CASE("Bytes give the bits of floats at every width, on each instruction set") {
  const Index cols = GENERATE(31, 32, 33, 70, 128, 16000, 16001);
  const Index rows = cols > 1000 ? 40 : 700;
  // Values at both ends of the range give the largest norms, and the rest give ties.
  const Matrix<float> unit = make_points<float>(Layout::uniform, rows, cols);
  Matrix<float> points = (255 * unit).array().floor();
  points.topRows(rows / 4) = 255 * unit.topRows(rows / 4).array().round();
  points.bottomRows(rows / 2).setZero();
  points.row(0).setConstant(255);
  const Matrix<float> shifted = points.array() - 128;
  const KMeansOptions options = {.clusters = 18, .max_iterations = 6};
  for (const auto set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > best_instruction_set()) continue;
    CAPTURE(cols, name(set));
    const KMeans<float> kmeans(options, Cpu(set));
    const Clustering<float> fit = kmeans.fit(Matrix<std::uint8_t>(points.cast<std::uint8_t>()));
    const Clustering<float> expected = kmeans.fit(points);
    check_same(fit, expected);
    CHECK(fit.distance_count < 2 * expected.distance_count);
    check_same(kmeans.fit(Matrix<std::int8_t>(shifted.cast<std::int8_t>())), kmeans.fit(shifted));
  }
}

TEST_CASE("Every method takes narrow and mapped points") {
  const Matrix<std::uint8_t> bytes =
      (255 * make_points<float>(Layout::uniform, 3000, 37)).cast<std::uint8_t>();
  const Matrix<float> points = bytes.cast<float>();
  const KMeans<float> exact({.clusters = 50, .max_iterations = 30});
  const MiniBatchKMeans<float> mini_batch({.clusters = 50, .batches = 6});
  const OnlineVQ<float> online({.clusters = 50, .epochs = 1});
  const Clustering<float> expected = exact.fit(points);
  const Codebook<float> codebook(expected.centroids);

  const auto check = [&](const Source<float>& source) {
    check_same(exact.fit(source), expected);
    check_same(mini_batch.fit(source), mini_batch.fit(points));
    check_same(online.fit(source), online.fit(points));
    CHECK(expected.predict(source) == expected.labels);
    CHECK(codebook.nearest(source, 3).distances == codebook.nearest(points, 3).distances);
    CHECK(codebook.distances(source) == codebook.distances(points));
  };
  check(bytes);
  check(Matrix<Eigen::half>(points.cast<Eigen::half>()));
  check(MappedPoints(write_file("fit.fvecs", vecs_bytes(points))));
  check(MappedPoints(write_file("fit.bvecs", vecs_bytes(bytes))));
  check(MappedPoints(write_file("fit.npy", npy_file_bytes(Eigen::MatrixXf(points), "<f4"))));
  check_same(KMeans<float, EigenBackend>(exact.options()).fit(bytes), expected);

  MiniBatchKMeans<float> narrow_stream = mini_batch;
  MiniBatchKMeans<float> float_stream = mini_batch;
  narrow_stream.partial_fit(bytes);
  float_stream.partial_fit(points);
  CHECK(narrow_stream.centroids() == float_stream.centroids());
}

/// A back end that knows nothing of streamed points.
struct ResidentOnly {
  static constexpr std::string_view name = "resident";

  static auto bind(Problem<float>& problem) {
    CHECK(problem.data().has_points());
    return Cpu().bind(problem);
  }
};

TEST_CASE("A back end that does not stream gets a copy") {
  const Matrix<float> points = make_points<float>(Layout::blobs, 200, 5);
  check_same(KMeans<float, ResidentOnly>({.clusters = 4}).fit(CountedBlocks{points}),
             KMeans<float>({.clusters = 4}).fit(points));
}

TEST_CASE("A streamed fit reads short blocks, and skips rows that its bounds have settled") {
  const Matrix<float> points = make_points<float>(Layout::blobs, 20000, 600);
  const CountedBlocks blocks{points};
  std::vector<Index> read_by;
  const auto record = [&](const Progress&) {
    read_by.push_back(blocks.rows_read);
    return true;
  };
  const auto fit =
      KMeans<float>({.clusters = 13, .max_iterations = 8, .tolerance = 0, .on_progress = record})
          .fit(blocks);
  REQUIRE(fit.iterations == 8);
  CHECK(read_by[7] - read_by[6] < points.rows() / 2);
  CHECK(blocks.longest_read <= 256);
}

TEST_CASE("A streamed fit names a bad value, and passes on its source's exception") {
  Matrix<Eigen::half> halves = Matrix<Eigen::half>::Ones(3000, 40);
  halves(2500, 33) = std::numeric_limits<Eigen::half>::infinity();
  const KMeans<float> kmeans({.clusters = 2});
  CHECK_THROWS_WITH(kmeans.fit(halves), ContainsSubstring("inf at row 2500, column 33"));
  CHECK_THROWS_WITH(kmeans.fit(halves.topRows(0)), ContainsSubstring("has no rows"));
  CHECK_THROWS_WITH(kmeans.fit(Points<std::int8_t>(nullptr, 2, 2)), ContainsSubstring("null"));

  struct Broken {
    static Index rows() { return 100000; }
    static Index cols() { return 40; }
    static void read(Index /*first*/, Index /*count*/, float* /*to*/) {
      throw std::runtime_error("the disk is gone");
    }
  };
  CHECK_THROWS_WITH(kmeans.fit(Broken{}), "the disk is gone");
}

TEST_CASE("A fit trains on a sample only if asked, and says so") {
  const Matrix<float> points = make_points<float>(Layout::blobs, 6000, 20);
  const Clustering<float> whole = KMeans<float>({.clusters = 12}).fit(points);
  CHECK(whole.sample_size == 0);
  CHECK(KMeans<float>({.clusters = 12, .sample_size = 6000}).fit(points).sample_size == 0);

  const KMeans<float> sampling({.clusters = 12, .sample_size = 1200});
  const Clustering<float> fit = sampling.fit_from(whole.centroids, points);
  CHECK(fit.sample_size == 1200);
  CHECK(fit.sse > whole.sse);
  CHECK(fit.sse < 1.02 * whole.sse);
  const auto labelled =
      KMeans<float>({.clusters = 12, .max_iterations = 0}).fit_from(fit.centroids, points);
  CHECK(fit.labels == labelled.labels);
  CHECK(fit.sse == labelled.sse);
  check_same(sampling.fit(CountedBlocks{points}), sampling.fit(points));
  CHECK_THROWS_WITH(KMeans<float>({.clusters = 12, .sample_size = 11}),
                    ContainsSubstring("sample_size is 11"));
}

TEST_CASE("A sample follows the weights, and not a period of the rows") {
  const KMeans<float> mean({.clusters = 1, .sample_size = 1000});
  const Matrix<float> points = tabulate<float>(4000, 1, [](Index row, Index) { return row % 4; });
  CHECK(mean.fit(points).centroids(0, 0) == Approx(1.5).margin(0.15));
  std::vector<float> weights(4000);
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = row % 4 == 3 ? 0.25F : 0;
  CHECK(mean.fit(points, weights).centroids(0, 0) == 3);
}

}  // namespace
}  // namespace covey::test
