#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "catch.hpp"
#include "covey/core/random.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/reference.hpp"
#include "support/kmeans/subjects.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test {
namespace {

/// The assignment under size limits as its definition reads, with every cost in a table.
class Transport {
 public:
  template <class T>
  Transport(const Matrix<T>& points, Weights<T> weights, const Matrix<T>& centroids,
            const KMeansOptions& options)
      : costs_(tabulate(points.rows(), centroids.rows(),
                        [&](Index row, Index label) {
                          return (weights.empty() ? 1.0 : weights[row]) *
                                 reference_distance(&points(row, 0), &centroids(label, 0),
                                                    points.cols());
                        })),
        least_(options.min_size),
        most_(options.max_size == 0 ? points.rows() : options.max_size) {}

  [[nodiscard]] double cost(const Labels& labels) const {
    double sum = 0;
    for (Index row = 0; row < costs_.rows(); ++row) sum += costs_(row, labels[row]);
    return sum;
  }

  [[nodiscard]] bool allows(const Labels& labels) const {
    const std::vector<Index> sizes = detail::count_labels(labels, costs_.cols());
    return std::all_of(sizes.begin(), sizes.end(),
                       [&](Index size) { return size >= least_ && size <= most_; });
  }

  /// Tries every labelling.
  [[nodiscard]] double least_cost() const {
    double least = infinity;
    for (Labels labels(costs_.rows() + 1); labels.back() == 0;) {
      const Labels tried(labels.begin(), labels.end() - 1);
      if (allows(tried)) least = std::min(least, cost(tried));
      for (Index row = 0; ++labels[row] == costs_.cols() && row < costs_.rows();) labels[row++] = 0;
    }
    return least;
  }

  /// Allowed labels are the best unless some ring of moves saves something. A ring may pass through
  /// a hub, from a cluster that can grow to one that can shrink. Makes such moves if Bellman and
  /// Ford's method finds any that save more than rounding, and returns whether it did.
  bool improve(Labels& labels) const {
    const Index hub = costs_.cols();
    const Graph graph = graph_of(labels);
    const double rounding = 1e-11 * cost(labels);
    std::vector<double> distances(hub + 1);
    std::vector<Index> parents(hub + 1);
    Index last = 0;
    for (Index round = 0; round <= hub + 1; ++round) {
      last = -1;
      for (Index edge = 0; edge < graph.extras.size(); ++edge) {
        const Index from = edge / (hub + 1);
        const Index to = edge % (hub + 1);
        const double distance = distances[from] + graph.extras(from, to) + rounding;
        if (distance >= distances[to]) continue;
        distances[to] = distance;
        parents[last = to] = from;
      }
      if (last < 0) return false;
    }
    for (Index step = 0; step <= hub; ++step) last = parents[last];
    Index to = last;
    do {
      if (to != hub && parents[to] != hub) labels[graph.rows(parents[to], to)] = Label(to);
      to = parents[to];
    } while (to != last);
    return true;
  }

  [[nodiscard]] Labels solve() const {
    Labels labels(costs_.rows());
    for (Index row = 0; row < costs_.rows(); ++row) labels[row] = Label(row % costs_.cols());
    while (improve(labels)) continue;
    return labels;
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  /// The cheapest move from each cluster to each other.
  struct Graph {
    Matrix<double> extras;
    Matrix<Index> rows;
  };

  [[nodiscard]] Graph graph_of(const Labels& labels) const {
    const Index hub = costs_.cols();
    Graph graph = {Matrix<double>::Constant(hub + 1, hub + 1, infinity), Matrix<Index>(hub, hub)};
    for (Index row = 0; row < costs_.rows(); ++row) {
      for (Index to = 0; to < hub; ++to) {
        const double extra = costs_(row, to) - costs_(row, labels[row]);
        if (extra >= graph.extras(labels[row], to)) continue;
        graph.extras(labels[row], to) = extra;
        graph.rows(labels[row], to) = row;
      }
    }
    const std::vector<Index> sizes = detail::count_labels(labels, hub);
    for (Index cluster = 0; cluster < hub; ++cluster) {
      if (sizes[cluster] < most_) graph.extras(cluster, hub) = 0;
      if (sizes[cluster] > least_) graph.extras(hub, cluster) = 0;
    }
    return graph;
  }

  Matrix<double> costs_;
  Index least_;
  Index most_;
};

enum class Limits { tight, band, only_most, only_least };
constexpr std::array all_limits = {Limits::tight, Limits::band, Limits::only_most,
                                   Limits::only_least};

KMeansOptions limited(Limits limits, Index rows, Index clusters, int iterations) {
  const Index below = rows / clusters;
  const Index above = detail::divide_up(rows, clusters);
  const Index play = limits == Limits::tight ? 0 : below / 8;
  return {.clusters = clusters,
          .max_iterations = iterations,
          .tolerance = 0,
          .min_size = limits == Limits::only_most ? 0 : below - play,
          .max_size = limits == Limits::only_least ? 0 : above + play};
}

template <class T>
void require_best_within_limits(const Clustering<T>& fit, const KMeansOptions& options,
                                const Matrix<T>& points, Weights<T> weights = {}) {
  const Transport transport(points, weights, fit.centroids, options);
  Labels labels = fit.labels;
  REQUIRE(transport.allows(labels));
  REQUIRE(fit.sizes == detail::count_labels(labels, options.clusters));
  REQUIRE(std::abs(fit.sse - transport.cost(labels)) <= 1e-11 * fit.sse);
  REQUIRE_FALSE(transport.improve(labels));
}

TEST_CASE("No labelling within the limits has a lower SSE") {
  detail::Random random(1);
  for (int trial = 0; trial < 120; ++trial) {
    const Index clusters = 1 + random.below(4);
    const Index rows = clusters + random.below(8 - clusters);
    const Layout layout = trial % 2 == 0 ? Layout::lattice : Layout::uniform;
    const Matrix<double> points = make_points<double>(layout, rows, 2, trial);
    const Matrix<double> start = make_points<double>(layout, clusters, 2, trial + 1000);
    const auto weights = make_weights<double>(all_weightings[trial % 3], rows, trial);
    const KMeansOptions options = limited(all_limits[random.below(4)], rows, clusters, 0);
    CAPTURE(trial);

    const Transport transport(points, weights, start, options);
    const auto fit = cpu_subject().fit_from(options, start, points, weights);
    REQUIRE(transport.allows(fit.labels));
    REQUIRE(fit.sse <= transport.least_cost() * (1 + 1e-12));
    REQUIRE(transport.cost(transport.solve()) <= transport.least_cost() * (1 + 1e-9));
  }
}

TEST_CASE("A fit under limits is Lloyd's algorithm with the best allowed labels") {
  const Matrix<double> points = make_points<double>(Layout::blobs, 180, 3);
  for (const Limits limits : all_limits) {
    const KMeansOptions options = limited(limits, points.rows(), 9, 100);
    Matrix<double> centroids = points.topRows(9);
    const auto fit = cpu_subject().fit_from(options, centroids, points);

    Labels labels;
    int iterations = -1;
    for (Labels before = {noise}; labels != before; ++iterations) {
      before = std::exchange(labels, Transport(points, {}, centroids, options).solve());
      const std::vector<Index> sizes = detail::count_labels(labels, 9);
      centroids.setZero();
      for (Index row = 0; row < points.rows(); ++row) {
        centroids.row(labels[row]) += points.row(row) / static_cast<double>(sizes[labels[row]]);
      }
    }
    CHECK(fit.labels == labels);
    CHECK(fit.iterations == iterations);
    CHECK(fit.stop == Stop::converged);
    CHECK(fit.centroids.isApprox(centroids));
  }
}

TEMPLATE_TEST_CASE("Labels under limits are the best on hard data", "", float, double) {
  struct Shape {
    Index rows, cols, clusters;
  };
  // Few clusters, many, enough rows to be sampled, a few rows a cluster, and one.
  constexpr Shape shapes[] = {
      {700, 90, 3}, {1000, 2, 70}, {1500, 9, 20}, {200, 5, 90}, {40, 3, 40}};
  detail::Random random(sizeof(TestType));
  for (const Layout layout : all_layouts) {
    for (const auto [rows, cols, clusters] : shapes) {
      const Weighting weighting = all_weightings[random.below(2) * random.below(4)];
      const Limits limits = all_limits[random.below(4)];
      KMeansOptions options = limited(limits, rows, clusters, static_cast<int>(random.below(5)));
      options.seeding = random.below(2) == 0 ? Seeding::random_rows : Seeding::kmeans_plus_plus;
      CAPTURE(name(layout), name(weighting), rows, options.min_size, options.max_size);
      const Matrix<TestType> points = make_points<TestType>(layout, rows, cols);
      const auto weights = make_weights<TestType>(
          layout == Layout::huge || layout == Layout::tiny ? Weighting::none : weighting, rows);
      require_best_within_limits(cpu_subject().fit(options, points, weights), options, points,
                                 weights);
    }
  }
}

TEST_CASE("Limits hold where nearness is no guide") {
  constexpr Index rows = 2400;
  const KMeansOptions options = limited(GENERATE(from_range(all_limits)), rows, 40, 3);
  Matrix<double> points = make_points<double>(Layout::uniform, rows, 4);
  Matrix<double> start = points.topRows(40);
  SECTION("all rows and centroids are the same") {
    points.setOnes();
    start.setOnes();
  }
  SECTION("the centroids are far from the rows") { start.array() += 1e4; }
  SECTION("a far group has most rows and few centroids") {
    points.bottomRows(2000).array() += 1e5;
    start.bottomRows(2).array() += 1e5;
  }
  SECTION("two far groups end with just the centroids that they need") {
    points.bottomRows(rows / 2).array() += 1e9;
    start.bottomRows(19).array() += 1e9;
  }
  require_best_within_limits(cpu_subject().fit_from(options, start, points), options, points);
}

TEST_CASE("One of a few centroids is filled, however far it is from all rows") {
  constexpr Index rows = 1500;
  const KMeansOptions options = limited(GENERATE(from_range(all_limits)), rows, 3, 0);
  const Matrix<double> points = make_points<double>(Layout::uniform, rows, 2);
  Matrix<double> start = points.topRows(3);
  start.row(2).array() += 1e7;
  require_best_within_limits(cpu_subject().fit_from(options, start, points), options, points);
}

TEST_CASE("Fits under limits have the same bits however they are computed") {
  const auto [layout, cols] = GENERATE(
      table<Layout, Index>({{Layout::lattice, 3}, {Layout::duplicates, 12}, {Layout::blobs, 84}}));
  const Matrix<float> points = make_points<float>(layout, 4160, cols);
  const auto weights = make_weights<float>(cols == 12 ? Weighting::whole : Weighting::none, 4160);
  KMeansOptions options = limited(cols == 3 ? Limits::band : Limits::tight, 4160, 64, 2);
  options.seeding = Seeding::random_rows;
  options.threads = 1;
  const auto expected = eigen_subject().fit(options, points, weights);
  require_best_within_limits(expected, options, points, weights);
  std::size_t turn = cols;
  for (const KernelSet& set : kernel_sets()) {
    const Subject subject = cpu_subject(all_algorithms[turn++ % all_algorithms.size()], set);
    options.threads = options.threads % 3 + 1;
    CAPTURE(name(layout), subject.name(), options.threads);
    require_same_fit(subject.fit(options, points, weights), expected);
  }
}

TEST_CASE("Limits that never bind change nothing") {
  const Layout layout = GENERATE(Layout::blobs, Layout::lattice, Layout::duplicates);
  const Matrix<float> points = make_points<float>(layout, 1500, 5);
  const auto weights = make_weights<float>(GENERATE(Weighting::none, Weighting::whole), 1500);
  KMeansOptions options = {.clusters = 70, .max_iterations = 8, .restarts = 2};
  const auto expected = cpu_subject().fit(options, points, weights);
  options.max_size = 5000;
  require_same_fit(cpu_subject().fit(options, points, weights), expected);
}

TEST_CASE("Under limits the SSE never rises, and a fit with ties converges") {
  const Matrix<float> points = make_points<float>(Layout::duplicates, 1200, 3);
  KMeansOptions options = limited(Limits::tight, 1200, 24, 300);
  double last = std::numeric_limits<double>::infinity();
  options.on_progress = [&](const Progress& progress) {
    CHECK(progress.sse() <= last * (1 + 1e-12));
    last = progress.sse();
    return true;
  };
  CHECK(cpu_subject().fit(options, points).stop == Stop::converged);
}

TEST_CASE("Limits count rows, weights say which rows yield, and predict ignores limits") {
  const Matrix<double> points = on_a_line({0, 1, 2, 10});
  const Matrix<double> start = on_a_line({0, 10});
  const KMeansOptions options = {.max_iterations = 0, .max_size = 2};
  const auto fit = cpu_subject().fit_from(options, start, points);
  CHECK(fit.labels == Labels{0, 0, 1, 1});
  CHECK(predict(fit, points) == Labels{0, 0, 0, 1});
  const std::vector<double> weights = {5, 0, 5, 5};
  CHECK(cpu_subject().fit_from(options, start, points, weights).labels == Labels{0, 1, 0, 1});
}

TEST_CASE("Spherical fits keep to limits") {
  const Matrix<float> points = make_points<float>(Layout::blobs, 900, 6);
  KMeansOptions options = limited(Limits::tight, 900, 15, 6);
  options.metric = Metric::cosine();
  auto fit = cpu_subject().fit(options, points);
  fit.sse *= 2;  // 1 - cos is half of the squared distance between directions
  require_best_within_limits(fit, options, reference_directions(points));
}

TEST_CASE("Limits that cannot be met, or do not go with an option, are refused") {
  const Matrix<double> points = on_a_line({1, 2, 3, 4, 5, 6, 7});
  const auto fit = [&](KMeansOptions options) {
    options.clusters = 3;
    return cpu_subject().fit(options, points);
  };
  CHECK_REFUSED("min_size is 3; for 7 rows in 3 clusters it must be at most 2",
                fit({.min_size = 3}));
  CHECK_REFUSED("max_size is 2; for 7 rows in 3 clusters it must be at least 3",
                fit({.max_size = 2}));
  CHECK_REFUSED("min_size is -1", fit({.min_size = -1}));
  CHECK_REFUSED("max_size is -1", fit({.max_size = -1}));
  CHECK_REFUSED("at least min_size", fit({.min_size = 2, .max_size = 1}));
  CHECK_REFUSED("sample_size is 5", fit({.sample_size = 5, .max_size = 3}));
  CHECK_REFUSED("refine is true", fit({.refine = true, .max_size = 3}));
  CHECK_REFUSED("metric is manhattan", fit({.metric = Metric::manhattan(), .max_size = 3}));
}

}  // namespace
}  // namespace covey::test
