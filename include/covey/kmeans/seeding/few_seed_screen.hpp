#pragma once

#include "covey/backend/few/few_screen.hpp"
#include "covey/kmeans/seeding/scan_seed_screen.hpp"

namespace covey::detail {

/// The seed screen for few centres, whose trials would leave most of a tile empty. It reads the
/// rows where they lie, so the dataset must have its points.
template <Scalar T>
class FewSeedScreen final : public ScanSeedScreen<T> {
 public:
  FewSeedScreen(const Problem<T>& problem, Index trial_count)
      : ScanSeedScreen<T>(problem, trial_count, block_rows_for(problem.data())),
        screen_(problem.frame(), problem.data().row_kernels()) {}

 private:
  static Index block_rows_for(const Dataset<T>& data) {
    return FewScreen<T>::block_rows_for(data.rows(), data.threads());
  }

  void load(const Matrix<T>& trials) override { screen_.load(trials); }

  void score_block(Range range, int /*worker*/, simd::RowList list, simd::SeededRows rows,
                   simd::TrialGains& gains) override {
    screen_.score(this->data().points().middle_rows(range.first, range.size()), list, rows, gains);
  }

  FewScreen<T> screen_;
};

}  // namespace covey::detail
