// A back end of your own only has to find each row's nearest centroid. Seeding, exact sums,
// stopping and restarts come with the driver, so its results have the same bits as any other's.

#include <covey/covey.hpp>
#include <iostream>
#include <numeric>
#include <string_view>

namespace {

/// Is built once for a fit, and may keep what it learns from one iteration to the next.
template <class T>
class PlainStep {
 public:
  explicit PlainStep(const covey::Problem<T>& problem)
      : data_(problem.data()), candidates_(problem.clusters()) {
    std::iota(candidates_.begin(), candidates_.end(), 0);
  }

  covey::StepReport assign(const covey::Matrix<T>& centroids, covey::Partition<T>& partition) {
    partition.write(0, [&](auto& writer) {
      for (covey::Index row = 0; row < data_.rows(); ++row) {
        // A faster step would rule most candidates out by cheap means, and pass on the rest.
        writer.set(row, data_.nearest_of(data_.row(row), centroids, candidates_));
      }
    });
    return {covey::Algorithm::lloyd, data_.rows() * centroids.rows()};
  }

 private:
  const covey::Dataset<T>& data_;
  covey::Labels candidates_;
};

struct PlainBackend {
  static constexpr std::string_view name = "plain";

  template <class T>
  PlainStep<T> bind(covey::Problem<T>& problem) const {
    return PlainStep<T>(problem);
  }
};

static_assert(covey::BackendFor<PlainBackend, float>);

}  // namespace

int main() {
  const covey::Matrix<float> points = covey::Matrix<float>::Random(5'000, 16);
  const covey::KMeansOptions options = {.clusters = 20};
  const auto plain = covey::KMeans<float, PlainBackend>(options).fit(points);
  const auto tuned = covey::KMeans<float>(options).fit(points);

  const bool is_same = plain.labels == tuned.labels && plain.centroids == tuned.centroids;
  std::cout << "SSE " << plain.sse << " after " << plain.iterations << " iterations, with "
            << (is_same ? "the same" : "other") << " bits from the tuned back end\n";
  return is_same ? 0 : 1;
}
