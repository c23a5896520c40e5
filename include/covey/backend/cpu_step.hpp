#pragma once

#include <algorithm>
#include <optional>
#include <variant>

#include "covey/backend/concept.hpp"
#include "covey/backend/few/few_step.hpp"
#include "covey/backend/lists/filter_step.hpp"
#include "covey/backend/lists/list_step.hpp"
#include "covey/backend/lists/search_step.hpp"
#include "covey/backend/tiles/bounds_step.hpp"
#include "covey/backend/tiles/dense_step.hpp"

namespace covey::detail {

/// Runs the CPU step that suits a problem.
template <Scalar T>
class CpuStep {
 public:
  explicit CpuStep(Problem<T>& problem) : problem_(problem), algorithm_(problem.algorithm()) {
    if (algorithm_ != Algorithm::automatic) return;
    const bool tree = problem.fits_columns() && suits_tree(dims(), clusters(), problem.passes());
    algorithm_ = tree ? Algorithm::kd_tree : without_tree();
  }

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    if (!step_) start();
    const StepReport report =
        std::visit([&](auto& step) { return step.assign(centroids, partition); }, *step_);
    // A start can lie anywhere, so the tree is judged only on centroids that are means.
    if (++assignments_ > 1 && problem_.algorithm() == Algorithm::automatic &&
        algorithm_ == Algorithm::kd_tree && prunes_too_little(report)) {
      algorithm_ = without_tree();
      step_.reset();
    }
    return report;
  }

 private:
  [[nodiscard]] Index dims() const { return problem_.data().cols(); }
  [[nodiscard]] Index clusters() const { return problem_.clusters(); }

  /// Whether all of a row's differences cost less than rounding it and keeping its bounds.
  [[nodiscard]] bool is_cheap() const { return dims() <= 16 && clusters() * (dims() + 3) <= 500; }

  [[nodiscard]] bool is_few() const {
    return clusters() <= FewStep<T>::most_clusters(problem_.data(), problem_.passes());
  }

  /// Bounds first prune in the third pass. After that they see for themselves where they do not.
  [[nodiscard]] Algorithm without_tree() const {
    const bool is_brief = problem_.passes() <= 2 && !is_few();
    return is_cheap() || is_brief ? Algorithm::lloyd : Algorithm::bounds;
  }

  /// Whether so many centroids border on a leaf that its points had better search alone.
  [[nodiscard]] bool has_small_clusters() const {
    const Index per_cluster = problem_.data().rows() / clusters();
    return clusters() > 256 && 3 * per_cluster < Index{1} << std::min<Index>(dims(), 40);
  }

  /// A distance costs about three times as much in a tree as in a tile. With very many centroids
  /// the tree stays whatever one pass shows, as leaving it could cost n times k in every other.
  [[nodiscard]] bool prunes_too_little(StepReport report) const {
    return clusters() <= 4096 && 3 * report.distance_count > problem_.data().rows() * clusters();
  }

  void start() {
    if (algorithm_ == Algorithm::bounds) {
      is_few() ? start<FewStep<T>>() : start<BoundsStep<T>>();
    } else if (algorithm_ == Algorithm::kd_tree) {
      has_small_clusters() ? start<SearchStep<T>>() : start<FilterStep<T>>();
    } else {
      const bool is_narrow = problem_.fits_columns() && (dims() <= 8 || is_cheap());
      is_narrow ? start<ListStep<T>>() : start<DenseStep<T>>();
    }
  }

  template <class Chosen>
  void start() {
    step_.emplace(std::in_place_type<Chosen>, problem_);
  }

  Problem<T>& problem_;
  Algorithm algorithm_;
  Index assignments_ = 0;
  std::optional<std::variant<DenseStep<T>, BoundsStep<T>, FewStep<T>, ListStep<T>, FilterStep<T>,
                             SearchStep<T>>>
      step_;
};

}  // namespace covey::detail
