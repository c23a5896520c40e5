#include "covey/data/cluster_sums.hpp"

#include <vector>

#include "catch.hpp"
#include "covey/core/random.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

/// Moves rows between clusters, and keeps what `ClusterSums` reports of each.
template <class T>
class Ledger {
 public:
  Ledger(const Dataset<T>& data, Index clusters)
      : sums_(data, clusters),
        labels_(data.rows(), noise),
        entries_(Matrix<double>::Zero(clusters, data.cols() + 1)) {}

  void move(Index row, Label to, int worker = 0) {
    const simd::Move move = {row, std::exchange(labels_[row], to), to};
    if (move.from != to) sums_.move({&move, 1}, worker);
  }

  /// For each cluster, its mean and then its weight.
  const Matrix<double>& entries() {
    const Index dims = entries_.cols() - 1;
    sums_.visit_changed(labels_, [&](Index cluster, double weight, const double* mean) {
      for (Index col = 0; col < dims; ++col) entries_(cluster, col) = weight > 0 ? mean[col] : 0;
      entries_(cluster, dims) = weight;
    });
    return entries_;
  }

  [[nodiscard]] const Labels& labels() const { return labels_; }

 private:
  detail::ClusterSums<T> sums_;
  Labels labels_;
  Matrix<double> entries_;
};

TEST_CASE("Cluster sums lose nothing to cancellation") {
  const auto points = on_a_line({1e100, 3e-100, -1e100, 1e30});
  for (const KernelSet& set : kernel_sets()) {
    const Dataset<double> data("points", points, {}, *set.kernels, 1);
    Ledger<double> ledger(data, 2);
    for (Index row = 0; row < 4; ++row) ledger.move(row, 0);
    CHECK(ledger.entries()(0, 0) == 1e30 / 4);
    ledger.move(3, 1);
    CHECK(ledger.entries()(0, 0) == 3e-100 / 3);
  }
}

TEMPLATE_TEST_CASE("The mean of equal rows is that row, whatever the weights", "", float, double) {
  const auto row = make_points<TestType>(Layout::mixed_scales, 1, 11);
  const Matrix<TestType> points = row.replicate(37, 1);
  for (const Weighting weighting : all_weightings) {
    const auto weights = make_weights<TestType>(weighting, points.rows());
    for (const KernelSet& set : kernel_sets()) {
      const Dataset<TestType> data("points", points, weights, *set.kernels, 1);
      Ledger<TestType> ledger(data, 1);
      for (Index i = 0; i < points.rows(); ++i) ledger.move(i, 0);
      for (Index col = 0; col < 11; ++col) REQUIRE(ledger.entries()(0, col) == row(0, col));
    }
  }
}

TEMPLATE_TEST_CASE("Cluster sums depend on the labels, not on the moves or the workers", "", float,
                   double) {
  const auto points = make_points<TestType>(Layout::mixed_scales, 3000, 13);
  const auto weights = make_weights<TestType>(Weighting::wide, points.rows());
  const Dataset<TestType> plain("points", points, weights, *kernel_sets().front().kernels, 1);
  detail::Random random(3);
  // With many clusters the workers have no tables.
  for (const Index clusters : {5, 2500}) {
    for (const KernelSet& set : kernel_sets()) {
      CAPTURE(clusters, set.name);
      const Dataset<TestType> data("points", points, weights, *set.kernels, 3);
      Ledger<TestType> shuffled(data, clusters);
      for (const Index stride : {1, 2, 3, 500}) {
        for (Index row = 0; row < points.rows(); row += stride) {
          const auto worker = static_cast<int>(random.below(3));
          shuffled.move(row, static_cast<Label>(random.below(clusters)), worker);
        }
        Ledger<TestType> fresh(plain, clusters);
        for (Index row = points.rows(); row-- > 0;) fresh.move(row, shuffled.labels()[row]);
        require_same_bits(shuffled.entries(), fresh.entries());
      }
    }
  }
}

}  // namespace
}  // namespace covey::test
