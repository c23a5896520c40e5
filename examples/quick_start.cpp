// The least that a program needs: fit, then label new points.

#include <covey/covey.hpp>
#include <iostream>

int main() {
  const Eigen::MatrixXf points{{0, 0}, {0, 1}, {8, 0}, {8, 1}};  // One point a row.
  const auto fit = covey::KMeans<float>({.clusters = 2}).fit(points);
  std::cout << "Centroids:\n" << fit.centroids << "\nSSE: " << fit.sse << '\n';

  const Eigen::MatrixXf fresh{{7, 2}};
  std::cout << "(7, 2) joins cluster " << fit.predict(fresh)[0] << '\n';
}
