// The symbols that a program has if it was built when `covey_kmeans_options` ended at `threads`.

#include <cstddef>
#include <cstring>

#include "covey.h"

#undef covey_kmeans_defaults
#undef covey_kmeans_float
#undef covey_kmeans_double

/// It is too large for registers, so its fields' types do not change how it is passed.
struct FirstOptions {
  uint64_t words[offsetof(covey_kmeans_options, sample_size) / sizeof(uint64_t)];
};

namespace {

covey_kmeans_options completed(const FirstOptions* first) {
  covey_kmeans_options options = covey_kmeans_defaults_2();
  if (first != nullptr) std::memcpy(&options, first, sizeof *first);
  return options;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

FirstOptions covey_kmeans_defaults() {
  const covey_kmeans_options options = covey_kmeans_defaults_2();
  FirstOptions first{};
  std::memcpy(&first, &options, sizeof first);
  return first;
}

covey_status covey_kmeans_float(const float* points, int64_t rows, int64_t cols,
                                const float* weights, int64_t clusters, const float* start,
                                const FirstOptions* first, float* centroids, int32_t* labels,
                                covey_kmeans_report* report) {
  const covey_kmeans_options options = completed(first);
  return covey_kmeans_float_2(points, rows, cols, weights, clusters, start, &options, centroids,
                              labels, report);
}

covey_status covey_kmeans_double(const double* points, int64_t rows, int64_t cols,
                                 const double* weights, int64_t clusters, const double* start,
                                 const FirstOptions* first, double* centroids, int32_t* labels,
                                 covey_kmeans_report* report) {
  const covey_kmeans_options options = completed(first);
  return covey_kmeans_double_2(points, rows, cols, weights, clusters, start, &options, centroids,
                               labels, report);
}

}  // extern "C"
#pragma GCC visibility pop
