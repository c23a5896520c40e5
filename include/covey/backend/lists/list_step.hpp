#pragma once

#include <algorithm>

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
    constexpr Index block = ListSearch<T>::block_size;
    // A writer serves a few blocks, so that it has enough moves for their rows' fetches to overlap.
    const Index run =
        block * std::clamp<Index>(data_.rows() / (16 * block * data_.threads()), 1, 8);
    parallel_blocks(data_.rows(), run, data_.threads(), [&](Range range, int worker) {
      partition.write(worker, [&](auto& writer) {
        for (Index first = range.first; first < range.last; first += block) {
          search_.label({first, std::min(first + block, range.last)}, all,
                        partition.labels().data(), worker,
                        [&](Index row, Label label) { writer.set(row, label); });
        }
      });
    });
    return {Algorithm::lloyd, search_.take_distance_count()};
  }

 private:
  const Dataset<T>& data_;
  ColumnSet points_;
  ListSearch<T> search_;
};

}  // namespace covey::detail
