#pragma once

#include "covey/backend/concept.hpp"
#include "covey/backend/lists/list_search.hpp"

namespace covey::detail {

/// Lloyd's assignment in few dimensions. A difference then costs no more than a product, and with
/// a point in each lane no minimum has to cross lanes.
template <Scalar T>
class ListStep {
 public:
  explicit ListStep(Problem<T>& problem)
      : data_(problem.data()), search_(problem, points_.assign(data_, problem.frame())) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const simd::Columns all = search_.start(centroids, partition.is_blank());
    parallel_blocks(
        data_.rows(), ListSearch<T>::block_size, data_.threads(), [&](Range range, int worker) {
          partition.write(worker, [&](auto& writer) { search_.label(range, all, writer, worker); });
        });
    return {Algorithm::lloyd, search_.take_distance_count()};
  }

 private:
  const Dataset<T>& data_;
  ColumnSet points_;
  ListSearch<T> search_;
};

}  // namespace covey::detail
