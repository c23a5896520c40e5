#pragma once

#include <memory>

#include "covey/backend/concept.hpp"
#include "covey/kmeans/limits/limited_assignment.hpp"

namespace covey::detail {

/// The assignment half of an iteration under `min_size` and `max_size`. Its labels have the least
/// SSE of all that keep within the limits, so they need not be the nearest centroids.
template <Scalar T>
class LimitedStep {
 public:
  /// Refuses limits that cannot be met.
  LimitedStep(Problem<T>& problem, const KMeansOptions& options)
      : problem_(problem), limits_(SizeLimits::of(options, problem.data().rows())) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const Dataset<T>& data = problem_.data();
    if (partition.is_blank()) {
      assignment_.reset();  // first, so that there are never two
      assignment_ = std::make_unique<LimitedAssignment<T>>(
          data, problem_.frame(), problem_.quantized(), problem_.clusters(), limits_);
    }
    const Index distance_count = assignment_->assign(centroids);
    const Label* labels = assignment_->labels();
    parallel_blocks(data.rows(), 4096, data.threads(), [&](Range range, int worker) {
      partition.write(worker, [&](auto& writer) {
        for (Index row = range.first; row < range.last; ++row) writer.set(row, labels[row]);
      });
    });
    return {Algorithm::bounds, distance_count};
  }

 private:
  Problem<T>& problem_;
  SizeLimits limits_;
  std::unique_ptr<LimitedAssignment<T>> assignment_;
};

}  // namespace covey::detail
