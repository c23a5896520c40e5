// Clusters the MNIST digits into 256 groups, and compares the groups with the digits.

#include <chrono>
#include <covey/covey.hpp>
#include <covey/npy.hpp>
#include <exception>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: covey_mnist PIXELS.npy DIGITS.npy\n";
    return 2;
  }
  const auto pixels = covey::read_npy<float>(argv[1]);
  const auto digits = covey::read_npy_labels(argv[2]);

  const covey::KMeans<float> kmeans({.clusters = 256,
                                     .max_iterations = 20,
                                     .tolerance = 0,
                                     .seeding = covey::Seeding::first_rows});
  const auto began = std::chrono::steady_clock::now();
  const auto fit = kmeans.fit(pixels);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;

  std::cout << std::fixed << pixels.rows() << " images, " << fit.iterations << " iterations of "
            << name(fit.algorithm) << " in " << elapsed.count() << " s\n"
            << "SSE " << fit.sse << '\n'
            << "NMI " << covey::normalized_mutual_info(digits, fit.labels) << '\n'
            << "ARI " << covey::adjusted_rand_index(digits, fit.labels) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
