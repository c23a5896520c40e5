#pragma once

#include <span>

#include "covey/backend/cpu.hpp"
#include "covey/choose_k/choice.hpp"
#include "covey/choose_k/options.hpp"
#include "covey/choose_k/sweep.hpp"
#include "covey/core/arithmetic.hpp"
#include "covey/kmeans/checked_points.hpp"

namespace covey {

/// Fits and scores k-means for each k from `options.least` to `options.most`, and recommends one.
/// Each fit starts from the one before, so all together cost a fraction of separate fits.
///
/// `weights` is as for `KMeans::fit`. One input and seed give the same bits with every algorithm,
/// thread count and back end. Bad options or data throw `std::invalid_argument`.
template <PointSource P, class T = typename P::Scalar, BackendFor<T> Backend = Cpu>
[[nodiscard]] Choice<T> choose_k(const P& points, const ChooseKOptions& options,
                                 std::span<const typename P::Scalar> weights = {},
                                 const Backend& backend = {}) {
  const detail::DefaultArithmetic arithmetic;
  detail::check(options);
  const Algorithm algorithm = options.kmeans.algorithm;
  detail::require(BackendTraits<Backend>::supports(algorithm), "kmeans.algorithm is ",
                  name(algorithm), ", which the ", Backend::name, " back end does not have");
  const Dataset<T> data = detail::dataset_for<T>(backend, Points<T>(points), weights, options.most,
                                                 options.kmeans.threads);
  detail::require(options.most <= data.rows(), "most is ", options.most,
                  "; it must be at most the number of rows, ", data.rows());
  data.require_resolvable();
  return detail::Sweep<T>(data, detail::lender_of<T>(backend), options).choose();
}

}  // namespace covey
