#include "sharding/support.hpp"

#include "covey/backend/eigen.hpp"

namespace covey::test {
namespace {

template <Scalar T>
Clustering<T> fit_with(const auto& kmeans, const Task<T>& task) {
  return task.start ? kmeans.fit_from(*task.start, task.points, task.weights)
                    : kmeans.fit(task.points, task.weights);
}

}  // namespace

template <Scalar T>
Clustering<T> whole_fit(const Task<T>& task) {
  return fit_with(KMeans<T>(task.options), task);
}

template <Scalar T>
Clustering<T> sharded_fit(const Task<T>& task, const Sharding& sharding) {
  return fit_with(ShardedKMeans<T>(task.options, sharding), task);
}

template Clustering<float> whole_fit(const Task<float>&);
template Clustering<double> whole_fit(const Task<double>&);
template Clustering<float> sharded_fit(const Task<float>&, const Sharding&);
template Clustering<double> sharded_fit(const Task<double>&, const Sharding&);

Clustering<float> sharded_fit_on_eigen(const Task<float>& task, const Sharding& sharding) {
  return fit_with(ShardedKMeans<float, EigenBackend>(task.options, sharding), task);
}

Blobs make_blobs(Index rows, Index cols, Index groups, bool is_sorted, std::uint64_t seed) {
  detail::Random random(seed);
  std::vector<double> centres(groups * cols);
  for (double& value : centres) value = 20 * random.unit() - 10;
  Blobs blobs = {Matrix<float>(rows, cols), Labels(rows)};
  for (Index row = 0; row < rows; ++row) {
    const Index group = is_sorted ? row * groups / rows : random.below(groups);
    blobs.truth[row] = static_cast<Label>(group);
    for (Index col = 0; col < cols; ++col) {
      // Three uniform terms have a variance of 1/4.
      const double offset = 3 * (random.unit() + random.unit() + random.unit() - 1.5);
      blobs.points(row, col) = static_cast<float>(centres[group * cols + col] + offset);
    }
  }
  return blobs;
}

}  // namespace covey::test
