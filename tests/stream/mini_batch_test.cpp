#include "covey/mini_batch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "catch.hpp"
#include "covey/backend/eigen.hpp"
#include "covey/kmeans.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

using MiniBatch = MiniBatchKMeans<float>;

Index clusters_in_use(Labels labels) {
  std::sort(labels.begin(), labels.end());
  return std::unique(labels.begin(), labels.end()) - labels.begin();
}

Matrix<float> repeat_rows(const Matrix<float>& points, const std::vector<float>& counts) {
  std::vector<Index> rows;
  for (Index row = 0; row < points.rows(); ++row) {
    rows.insert(rows.end(), static_cast<std::size_t>(counts[row]), row);
  }
  return tabulate<float>(std::ssize(rows), points.cols(),
                         [&](Index row, Index col) { return points(rows[row], col); });
}

/// Groups far apart, one after another. Group `g` has `size(g)` rows.
template <class Size>
Matrix<float> separate_groups(Index groups, Index cols, const Size& size) {
  const Matrix<float> centres = 30 * make_points<float>(Layout::uniform, groups, cols, 1);
  std::vector<float> sizes;
  for (Index group = 0; group < groups; ++group) sizes.push_back(static_cast<float>(size(group)));
  const Matrix<float> points = repeat_rows(centres, sizes);
  return points + make_points<float>(Layout::uniform, points.rows(), cols, 2);
}

TEST_CASE("A mini-batch fit describes its centroids, with the same bits however it is computed") {
  const Layout layout = GENERATE(from_range(all_layouts));
  const Index cols = GENERATE(3, 21);
  CAPTURE(name(layout), cols);
  const Matrix<float> points = make_points<float>(layout, 2500, cols);
  const std::vector<float> weights =
      make_weights<float>(cols == 3 ? Weighting::wide : Weighting::none, points.rows());
  MiniBatchOptions options = {.clusters = 40, .batch_size = 2000, .batches = 8, .threads = 3};
  const Clustering<float> fit = MiniBatch(options).fit(points, weights);

  const Clustering<float> labelled =
      KMeans<float>({.clusters = 40, .max_iterations = 0}).fit_from(fit.centroids, points, weights);
  CHECK(fit.labels == labelled.labels);
  CHECK(fit.sizes == labelled.sizes);
  CHECK(fit.sse == labelled.sse);

  options.threads = 1;
  CHECK(MiniBatchKMeans<float, EigenBackend>(options).fit(points, weights).centroids ==
        fit.centroids);
}

TEST_CASE("Under cosine, mini-batch has unit centroids, and ignores the lengths of the rows") {
  const Index cols = GENERATE(3, 21);
  const Matrix<float> points = make_points<float>(Layout::blobs, 2500, cols);
  const Matrix<float> stretched = tabulate<float>(2500, cols, [&](Index row, Index col) {
    return std::ldexp(points(row, col), static_cast<int>(row % 41) - 20);
  });
  MiniBatchOptions options = {.clusters = 40, .threads = 3, .metric = Metric::cosine()};
  const Clustering<float> fit = MiniBatch(options).fit(points);
  CHECK(fit.centroids.rowwise().norm().isOnes(1e-6F));
  CHECK(fit.predict(stretched) == fit.labels);

  KMeansOptions batch = {.clusters = 40, .metric = Metric::cosine()};
  CHECK(fit.sse < 1.1 * KMeans<float>(batch).fit(points).sse);
  batch.max_iterations = 0;
  CHECK(fit.sse == KMeans<float>(batch).fit_from(fit.centroids, points).sse);

  options.threads = 1;
  CHECK(MiniBatchKMeans<float, EigenBackend>(options).fit_centroids(stretched) == fit.centroids);

  MiniBatch stream(options);
  for (Index first = 0, rows = 1; first + rows < 2500; first += rows, rows += 9) {
    stream.partial_fit(stretched.middleRows(first, rows));
    CHECK(stream.centroids().rowwise().norm().isOnes(1e-6F));
  }
  CHECK(KMeans<float>(batch).fit_from(stream.centroids(), points).sse < 1.5 * fit.sse);
}

TEST_CASE("Mini-batch refuses medians, and outlasts rows that cancel on the sphere") {
  CHECK_THROWS_WITH(MiniBatch({.clusters = 1, .metric = Metric::manhattan()}),
                    ContainsSubstring("metric is manhattan"));
  MiniBatch stream({.clusters = 1, .metric = Metric::cosine()});
  stream.partial_fit(on_a_line<float>({-3, 5}));
  CHECK(std::abs(stream.centroids()(0, 0)) == 1);
  CHECK_THROWS_WITH(stream.partial_fit(on_a_line<float>({1, 0})),
                    ContainsSubstring("no direction in row 1"));
}

TEST_CASE("Mini-batch puts every cluster to use") {
  const Matrix<float> squares = tabulate<float>(16, 1, [](Index i, Index) { return i * i; });
  // One row in a thousand differs from the rest, so a few small batches hardly see them.
  const Matrix<float> rare =
      tabulate<float>(12000, 1, [](Index i, Index) { return i % 1000 == 0 ? i : 0; });
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CHECK(clusters_in_use(MiniBatch({.clusters = 12, .seed = seed}).fit(squares).labels) == 12);
    const MiniBatch hasty({.clusters = 12, .batch_size = 5, .batches = 2, .seed = seed});
    CHECK(clusters_in_use(hasty.fit(rare).labels) == 12);
  }
  const Clustering<float> few = MiniBatch({.clusters = 4}).fit(on_a_line<float>({3, 3, 8, 8, 8}));
  CHECK(few.sse == 0);
  CHECK(clusters_in_use(few.labels) == 2);
}

TEST_CASE("Revival finds every group from a random start, whatever the groups' sizes") {
  const Matrix<float> points = separate_groups(40, 24, [](Index g) { return 60 + 10 * g; });
  const double within_groups = static_cast<double>(points.size()) / 12;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    CHECK(MiniBatch({.clusters = 40, .seed = seed}).fit(points).sse < 1.02 * within_groups);
  }
}

TEST_CASE("Mini-batch's defaults come close to a batch fit") {
  const Matrix<float> points = make_points<float>(Layout::uniform, 8000, 12);
  const double moving = MiniBatch({.clusters = 30}).fit(points).sse;
  CHECK(moving < 1.02 * KMeans<float>({.clusters = 30}).fit(points).sse);
  CHECK(moving < MiniBatch({.clusters = 30, .averaging = Averaging::cumulative}).fit(points).sse);
}

TEST_CASE("Mini-batch's weights act like repeated rows") {
  const Matrix<float> points = make_points<float>(Layout::blobs, 900, 10);
  const std::vector<float> weights = make_weights<float>(Weighting::whole, points.rows());
  const Matrix<float> repeated = repeat_rows(points, weights);
  MiniBatch weighted({.clusters = 9, .batch_size = 200});
  MiniBatch plain = weighted;
  CHECK(weighted.fit_centroids(points, weights) == plain.fit_centroids(repeated));

  for (int batch = 0; batch < 4; ++batch) {
    weighted.partial_fit(points, weights);
    plain.partial_fit(repeated);
  }
  CHECK(weighted.centroids().isApprox(plain.centroids(), 1e-6F));

  const std::vector<float> fractions = {0.75, 0.25, 0};
  const MiniBatch one({.clusters = 1, .batches = 2000, .averaging = Averaging::cumulative});
  CHECK(one.fit(on_a_line<float>({0, 4, 1000}), fractions).centroids(0, 0) ==
        Approx(1).margin(0.05));
}

TEST_CASE("Cumulative averaging gives the mean of all batches, and moving favours the last") {
  MiniBatch cumulative({.clusters = 1, .averaging = Averaging::cumulative});
  MiniBatch moving({.clusters = 1});
  for (int value = 0; value <= 1000; ++value) {
    cumulative.partial_fit(on_a_line<float>({static_cast<float>(value)}));
    moving.partial_fit(on_a_line<float>({static_cast<float>(value)}));
  }
  CHECK(cumulative.centroids()(0, 0) == 500);
  CHECK(moving.centroids()(0, 0) > 800);
}

TEST_CASE("A stream may start with batches smaller than the number of clusters") {
  const Matrix<float> squares = tabulate<float>(16, 1, [](Index i, Index) { return i * i; });
  const Index size = GENERATE(1, 2, 4, 16);
  MiniBatch stream({.clusters = 12});
  stream.partial_fit(squares.topRows(0));
  for (Index row = 0; row < 16; row += size) stream.partial_fit(squares.middleRows(row, size));
  CHECK(clusters_in_use(Codebook<float>(stream.centroids()).nearest(squares)) == 12);
}

TEST_CASE("Mini-batch reports its progress, and can be cancelled") {
  const auto until_three = [](Index done, Index planned) { return planned == 7 && done < 3; };
  const Clustering<float> fit = MiniBatch({.clusters = 2, .batches = 7, .on_progress = until_three})
                                    .fit(on_a_line<float>({1, 2, 9}));
  CHECK(fit.iterations == 3);
  CHECK(fit.stop == Stop::cancelled);
  CHECK(fit.labels.size() == 3);
}

TEST_CASE("Mini-batch refuses bad input, and keeps its state") {
  CHECK_THROWS_WITH(MiniBatch({.clusters = 0}), ContainsSubstring("clusters is 0"));
  CHECK_THROWS_WITH(MiniBatch({.clusters = 1, .batch_size = -1}),
                    ContainsSubstring("batch_size is -1"));
  CHECK_THROWS_WITH(MiniBatch({.clusters = 1, .batches = -2}), ContainsSubstring("batches is -2"));

  MiniBatch stream({.clusters = 2});
  const Matrix<float> bad = on_a_line<float>({3, std::numeric_limits<float>::infinity()});
  CHECK_THROWS_WITH(stream.fit(bad), ContainsSubstring("row 1, column 0"));
  CHECK_THROWS_WITH(stream.fit(bad.topRows(1)), ContainsSubstring("clusters is 2"));
  CHECK_THROWS_WITH(stream.centroids(), ContainsSubstring("no centroids"));
  stream.partial_fit(on_a_line<float>({1, 2}));
  const Matrix<float> before = stream.centroids();
  CHECK_THROWS_WITH(stream.partial_fit(bad), ContainsSubstring("row 1, column 0"));
  CHECK_THROWS_WITH(stream.partial_fit(Matrix<float>(1, 2)), ContainsSubstring("has 2 columns"));
  CHECK(stream.centroids() == before);
}

}  // namespace
}  // namespace covey::test
