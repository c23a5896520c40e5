#include <cmath>
#include <thread>
#include <tuple>
#include <vector>

#include "catch.hpp"
#include "covey.h"
#include "covey/kmeans.hpp"

namespace covey::test {
namespace {

TEST_CASE("a fit through C has the bits of the C++ fit") {
  const Matrix<float> points = Matrix<float>::Random(500, 5);
  const Eigen::VectorXf weights = Eigen::VectorXf::LinSpaced(500, 0, 3);
  const Clustering<float> expected = KMeans<float>({.clusters = 7,
                                                    .max_iterations = 9,
                                                    .tolerance = 0.02,
                                                    .stop_rule = StopRule::loss_quality,
                                                    .seed = 5,
                                                    .restarts = 3,
                                                    .seeding = Seeding::random_rows})
                                         .fit(points, {weights.data(), 500});
  const covey_kmeans_options options = {5,
                                        0.02,
                                        9,
                                        3,
                                        COVEY_RANDOM_ROWS,
                                        COVEY_BOUNDS,
                                        COVEY_LOSS_QUALITY,
                                        2,
                                        0,
                                        0,
                                        0,
                                        COVEY_EUCLIDEAN,
                                        0,
                                        COVEY_BY_POINT};
  Matrix<float> centroids(7, 5);
  Labels labels(500);
  covey_kmeans_report report{};
  REQUIRE(covey_kmeans_float(points.data(), 500, 5, weights.data(), 7, nullptr, &options,
                             centroids.data(), labels.data(), &report) == COVEY_OK);
  CHECK(centroids == expected.centroids);
  CHECK(labels == expected.labels);
  CHECK(report.sse == expected.sse);
  CHECK(report.iterations == expected.iterations);
  CHECK(report.stop == static_cast<int>(expected.stop));

  Labels predicted(500);
  CHECK(covey_predict_float(points.data(), 500, 5, centroids.data(), 7, 0, predicted.data()) ==
        COVEY_OK);
  CHECK(predicted == labels);
}

TEST_CASE("the sample, the limits, the metric and refinement reach the fit") {
  const Matrix<float> points = Matrix<float>::Random(300, 4);
  KMeansOptions expected = {.clusters = 9};
  covey_kmeans_options options = covey_kmeans_defaults();
  SECTION("sample") { expected.sample_size = options.sample_size = 50; }
  SECTION("least") { expected.min_size = options.min_size = 33; }
  SECTION("most") { expected.max_size = options.max_size = 34; }
  SECTION("refine") {
    expected.refine = true;
    options.refine = 1;
  }
  SECTION("metric") {
    options.metric = GENERATE(int{COVEY_COSINE}, int{COVEY_MANHATTAN});
    expected.metric = options.metric == COVEY_COSINE ? Metric::cosine() : Metric::manhattan();
  }
  const Clustering<float> fit = KMeans<float>(expected).fit(points);
  Labels labels(300);
  REQUIRE(covey_kmeans_float(points.data(), 300, 4, nullptr, 9, nullptr, &options, nullptr,
                             labels.data(), nullptr) == COVEY_OK);
  CHECK(labels == fit.labels);
  CHECK(labels != KMeans<float>({.clusters = 9}).fit(points).labels);
  REQUIRE(covey_predict_by_float(options.metric, points.data(), 300, 4, fit.centroids.data(), 9, 0,
                                 labels.data()) == COVEY_OK);
  CHECK(labels == fit.predict(points));
}

TEST_CASE("a range of k is scored, and the best is written") {
  const double points[] = {0, 2, 10, 12};
  covey_candidate candidates[3];
  Index clusters = 0;
  std::vector<double> centroids(3, 7);
  Labels labels(4);
  REQUIRE(covey_choose_k_double(points, 4, 1, nullptr, 1, 3, COVEY_SILHOUETTE, nullptr, candidates,
                                &clusters, centroids.data(), labels.data()) == COVEY_OK);
  CHECK(clusters == 2);
  CHECK(std::isnan(candidates[0].silhouette));
  CHECK(candidates[1].sse == 4);
  CHECK(candidates[1].silhouette == Approx(79.0 / 99));
  CHECK(candidates[1].calinski_harabasz == Approx(50));
  CHECK(candidates[1].davies_bouldin == Approx(0.2));
  CHECK(std::vector{centroids[labels[0]], centroids[labels[3]], centroids[2]} ==
        std::vector<double>{1, 11, 0});
}

TEST_CASE("a summary has zeros for an empty cluster, and leaves out noise") {
  const double points[] = {0, 4, 20, 1000};
  const double weights[] = {3, 1, 2, 1};
  const Label first = GENERATE(0, 1);
  const Label labels[] = {first, first, first + 2, first - 1};
  std::vector<double> means(3, 7);
  std::vector<double> totals(3, 7);
  std::vector<double> sse(3, 7);
  REQUIRE(covey_summarize_double(points, 4, 1, weights, labels, first, 3, 0, means.data(),
                                 totals.data(), sse.data()) == COVEY_OK);
  CHECK(means == std::vector<double>{1, 0, 20});
  CHECK(totals == std::vector<double>{4, 0, 2});
  CHECK(sse == std::vector<double>{12, 0, 0});
  CHECK(covey_summarize_double(points, 4, 1, nullptr, labels, first, 2, 0, means.data(), nullptr,
                               nullptr) == COVEY_INVALID_ARGUMENT);
  CHECK_THAT(covey_last_error(), ContainsSubstring("at row 2"));
}

TEST_CASE("DBSCAN and OPTICS fill the caller's buffers") {
  const float points[] = {0, 3, -4, 7, -6, 20};
  covey_density_options options = covey_density_defaults();
  options.min_points = 2;
  options.eps = 3;
  Labels labels(6);
  std::vector<std::uint8_t> is_core(6);
  Index clusters = 0;
  REQUIRE(covey_dbscan_float(points, 6, 1, nullptr, 3, &options, labels.data(), is_core.data(),
                             &clusters) == COVEY_OK);
  CHECK(labels == Labels{0, 0, 1, -1, 1, -1});
  CHECK(is_core == std::vector<std::uint8_t>{1, 1, 1, 0, 1, 0});
  CHECK(clusters == 2);

  Labels order(6);
  Labels predecessor(6);
  Labels extracted(6);
  std::vector<double> reachability(6);
  std::vector<double> core_distance(6);
  REQUIRE(covey_optics_float(points, 6, 1, &options, order.data(), reachability.data(),
                             core_distance.data(), predecessor.data(), extracted.data(),
                             nullptr) == COVEY_OK);
  CHECK(order == Labels{0, 1, 2, 4, 3, 5});
  CHECK(reachability == std::vector<double>{HUGE_VAL, 3, 4, 4, 2, 13});
  CHECK(core_distance == std::vector<double>{3, 3, 2, 4, 2, 13});
  CHECK(predecessor == Labels{-1, 0, 0, 1, 2, 3});
  CHECK(extracted == labels);
}

TEST_CASE("k-means, prediction and summaries give the same bits in either layout") {
  const Matrix<float> points = Matrix<float>::Random(300, 5);
  const Eigen::MatrixXf by_dimension = points;
  const Eigen::VectorXf weights = Eigen::VectorXf::LinSpaced(300, 0, 3);
  covey_kmeans_options options = covey_kmeans_defaults();
  options.metric = GENERATE(int{COVEY_EUCLIDEAN}, int{COVEY_COSINE}, int{COVEY_MANHATTAN});
  const float* start = GENERATE(false, true) ? points.data() : nullptr;
  const auto results = [&](const float* data, std::int32_t layout) {
    options.layout = layout;
    std::vector<float> centroids(35);
    std::vector<double> means(35);
    Labels labels(300);
    Labels predicted(300);
    REQUIRE(covey_kmeans_float(data, 300, 5, weights.data(), 7, start, &options, centroids.data(),
                               labels.data(), nullptr) == COVEY_OK);
    REQUIRE(covey_predict_with_float(data, 300, 5, centroids.data(), 7, &options,
                                     predicted.data()) == COVEY_OK);
    CHECK(predicted == labels);
    REQUIRE(covey_summarize_with_float(data, 300, 5, weights.data(), labels.data(), 0, 7, &options,
                                       means.data(), nullptr, nullptr) == COVEY_OK);
    return std::tuple(centroids, labels, means);
  };
  CHECK(results(by_dimension.data(), COVEY_BY_DIMENSION) == results(points.data(), COVEY_BY_POINT));
}

TEST_CASE("choosing k, DBSCAN and OPTICS give the same bits in either layout") {
  const Matrix<double> points = Matrix<double>::Random(300, 2);
  const Eigen::MatrixXd by_dimension = points;
  const auto results = [](const double* data, std::int32_t layout) {
    covey_kmeans_options options = covey_kmeans_defaults();
    covey_density_options density = covey_density_defaults();
    options.layout = density.layout = layout;
    std::vector<double> centroids(8);
    std::vector<double> reachability(300);
    Labels labels(300);
    Index clusters = 0;
    REQUIRE(covey_choose_k_double(data, 300, 2, nullptr, 2, 4, COVEY_SILHOUETTE, &options, nullptr,
                                  nullptr, centroids.data(), nullptr) == COVEY_OK);
    REQUIRE(covey_dbscan_double(data, 300, 2, nullptr, 0.12, &density, labels.data(), nullptr,
                                &clusters) == COVEY_OK);
    CHECK(clusters > 1);
    REQUIRE(covey_optics_double(data, 300, 2, &density, nullptr, reachability.data(), nullptr,
                                nullptr, nullptr, nullptr) == COVEY_OK);
    return std::tuple(centroids, labels, reachability);
  };
  CHECK(results(by_dimension.data(), COVEY_BY_DIMENSION) == results(points.data(), COVEY_BY_POINT));
}

TEST_CASE("a bad call gives a status and a message, and writes nothing") {
  const double points[] = {1, 2, NAN};
  covey_kmeans_options unknown = covey_kmeans_defaults();
  unknown.algorithm = 9;
  Label labels[] = {7, 7, 7};
  const auto message = [&](const double* data, Index rows, Index cols, Index clusters,
                           const covey_kmeans_options* options = nullptr) {
    CHECK(covey_kmeans_double(data, rows, cols, nullptr, clusters, nullptr, options, nullptr,
                              labels, nullptr) == COVEY_INVALID_ARGUMENT);
    CHECK(labels[0] == 7);
    return covey_last_error();
  };
  CHECK_THAT(message(points, 3, 1, 2), ContainsSubstring("row 2, column 0"));
  CHECK_THAT(message(points, 2, 1, 3), ContainsSubstring("clusters is 3"));
  CHECK_THAT(message(nullptr, 2, 1, 1), ContainsSubstring("null pointer"));
  CHECK_THAT(message(points, -2, 1, 1), ContainsSubstring("-2 rows"));
  CHECK_THAT(message(points, Index{1} << 40U, Index{1} << 40U, 1), ContainsSubstring("rows of"));
  CHECK_THAT(message(points, 2, 1, 1, &unknown), ContainsSubstring("algorithm is 9"));
  covey_kmeans_options laid_out = covey_kmeans_defaults();
  laid_out.layout = 2;
  CHECK_THAT(message(points, 2, 1, 1, &laid_out), ContainsSubstring("layout is 2"));
  laid_out.layout = COVEY_BY_DIMENSION;
  CHECK_THAT(message(points, 1, 3, 1, &laid_out), ContainsSubstring("row 0, column 2"));
  CHECK(covey_predict_double(points, 2, 1, points, 2, 0, nullptr) == COVEY_INVALID_ARGUMENT);
  CHECK(covey_predict_double(points, 2, 1, points, 2, 0, labels) == COVEY_OK);
  CHECK(std::string(covey_last_error()).empty());
}

TEST_CASE("threads that call at once each get their own results and messages") {
  const double points[] = {0, 2, 10, 12};
  std::vector<int> faults(4);
  const auto call = [&](int thread) {
    const auto fit = [&](Index clusters, covey_kmeans_report* report) {
      return covey_kmeans_double(points, 4, 1, nullptr, clusters, nullptr, nullptr, nullptr,
                                 nullptr, report);
    };
    for (int i = 0; i < 200; ++i) {
      covey_kmeans_report report{};
      faults[thread] += fit(2, &report) != COVEY_OK || report.sse != 4 ? 1 : 0;
      fit(5 + thread, nullptr);
      std::this_thread::yield();
      const std::string own = "covey: clusters is " + std::to_string(5 + thread);
      faults[thread] += std::string_view(covey_last_error()).starts_with(own) ? 0 : 1;
    }
  };
  std::vector<std::thread> threads(4);
  for (int thread = 0; thread < 4; ++thread) threads[thread] = std::thread(call, thread);
  for (std::thread& thread : threads) thread.join();
  CHECK(faults == std::vector<int>(4));
}

}  // namespace
}  // namespace covey::test
