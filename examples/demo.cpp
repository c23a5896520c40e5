// Clusters generated data with the default options, scores the result, and draws it.
// Usage: covey_demo [PLOT.svg]

#include <chrono>
#include <covey/covey.hpp>
#include <covey/npy.hpp>
#include <iostream>
#include <random>

#include "plot/plot.hpp"

namespace {

struct Blobs {
  covey::Matrix<float> points;
  covey::Labels truth;
};

/// Normal groups around random centres.
Blobs make_blobs(int rows, int cols, int groups) {
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  const auto draw = [&] { return normal(engine); };
  const covey::Matrix<float> centres = 4 * covey::Matrix<float>::NullaryExpr(groups, cols, draw);

  Blobs blobs{covey::Matrix<float>::NullaryExpr(rows, cols, draw), covey::Labels(rows)};
  for (int row = 0; row < rows; ++row) {
    blobs.truth[row] = row % groups;
    blobs.points.row(row) += centres.row(row % groups);
  }
  return blobs;
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr int clusters = 32;
  const auto [points, truth] = make_blobs(500'000, 64, clusters);

  const auto began = std::chrono::steady_clock::now();
  const auto fit = covey::KMeans<float>({.clusters = clusters}).fit(points);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;

  std::cout << points.rows() << " points of " << points.cols() << " dimensions into " << clusters
            << " clusters in " << elapsed.count() << " s\n"
            << "Algorithm          " << name(fit.algorithm) << '\n'
            << "Iterations         " << fit.iterations << " (" << name(fit.stop) << ")\n"
            << "SSE                " << fit.sse << '\n'
            << "Calinski-Harabasz  " << covey::calinski_harabasz(points, fit.labels) << '\n'
            << "Davies-Bouldin     " << covey::davies_bouldin(points, fit.labels) << '\n'
            << "NMI                " << covey::normalized_mutual_info(truth, fit.labels) << '\n'
            << "ARI                " << covey::adjusted_rand_index(truth, fit.labels) << '\n';

  if (argc < 2) return 0;
  const std::string svg =
      covey::cli::plot_clusters<float>(points, fit.labels, {"k-means in 64 dimensions"});
  covey::AtomicOutputFile plot(argv[1]);
  plot.write(svg.data(), std::ssize(svg));
  plot.commit();
  std::cout << "Plot               " << argv[1] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
