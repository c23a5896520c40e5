#pragma once

// The arithmetic that defines covey's results, written plainly.

#include <cfloat>
#include <cmath>

#include "covey/core/index.hpp"
#include "covey/core/metric.hpp"
#include "covey/core/rounded.hpp"

namespace covey::test {

/// A number with 113 bits, which holds the product of two doubles exactly.
#if LDBL_MANT_DIG >= 113
using Quad = long double;
#else
__extension__ using Quad = __float128;
#endif

/// The squared or the L1 distance, summed in the order that `simd::RowKernels::distance` documents.
template <class T>
double reference_distance(const T* a, const T* b, Index dims, Metric metric = {}) {
  const auto term = [&](Index col) {
    const double difference = static_cast<double>(a[col]) - static_cast<double>(b[col]);
    return metric == Metric::manhattan() ? std::abs(difference)
                                         : detail::rounded(difference * difference);
  };
  double s[8] = {};
  Index col = 0;
  for (; col < dims - dims % 8; ++col) s[col % 8] += term(col);
  double sum = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  for (; col < dims; ++col) sum += term(col);
  return sum;
}

}  // namespace covey::test
