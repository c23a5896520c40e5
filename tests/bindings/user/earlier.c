/* A program as it was compiled when the k-means options ended at `threads`. It must still run. */

#include <stdint.h>

typedef struct {
  uint64_t seed;
  double tolerance;
  int32_t max_iterations, restarts, seeding, algorithm, stop_rule, threads;
} covey_kmeans_options;

covey_kmeans_options covey_kmeans_defaults(void);
int covey_kmeans_float(const float* points, int64_t rows, int64_t cols, const float* weights,
                       int64_t clusters, const float* start, const covey_kmeans_options* options,
                       float* centroids, int32_t* labels, void* report);

int main(void) {
  const float points[] = {0, 2, 4, 6, 8, 30};
  float centroids[] = {0, 2};
  /* The library must neither read nor write the second. */
  covey_kmeans_options options[2] = {{0}, {7, 7, 7, 7, 7, 7, 7, 7}};
  options[0] = covey_kmeans_defaults();
  if (options[0].max_iterations != 300) return 1;
  options[0].max_iterations = 1;
  if (covey_kmeans_float(points, 6, 1, 0, 2, centroids, options, centroids, 0, 0) != 0) return 1;
  return centroids[0] == 0 && centroids[1] == 10 && options[1].seed == 7 ? 0 : 1;
}
