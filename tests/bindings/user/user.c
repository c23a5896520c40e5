#include <covey.h>
#include <stdio.h>

int main(void) {
  const double points[] = {0, 4, 20, 24};
  const double weights[] = {3, 1, 1, 3};
  double centroids[] = {0, 24};
  covey_kmeans_report report;
  if (covey_kmeans_double(points, 4, 1, weights, 2, centroids, NULL, centroids, NULL, &report)) {
    puts(covey_last_error());
    return 1;
  }
  return centroids[0] == 1 && centroids[1] == 23 && report.sse == 24 ? 0 : 1;
}
