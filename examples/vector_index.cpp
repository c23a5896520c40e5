// Trains the codebooks of an IVF-PQ index on a mapped file: one that sends each vector to a list,
// and one for each slice of columns. No step copies the file or a slice of it.

#include <algorithm>
#include <covey/covey.hpp>
#include <covey/mapped.hpp>
#include <exception>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "Usage: covey_vector_index VECTORS.npy|VECTORS.fvecs|VECTORS.bvecs\n";
    return 2;
  }
  const covey::MappedPoints vectors(argv[1]);

  const auto lists = covey::MiniBatchKMeans<float>({.clusters = 100}).fit(vectors);
  const auto [shortest, longest] = std::minmax_element(lists.sizes.begin(), lists.sizes.end());
  std::cout << lists.sizes.size() << " lists of " << *shortest << " to " << *longest
            << " vectors, SSE " << lists.sse << '\n';

  // A code of one byte for every 16 columns, each codebook trained on at most 65,536 rows.
  constexpr covey::Index slice = 16;
  const covey::KMeans<float> kmeans({.clusters = 256, .max_iterations = 25, .sample_size = 65536});
  int bytes = 0;
  double sse = 0;
  for (covey::Index col = 0; col < vectors.cols(); col += slice, ++bytes) {
    const auto codes = kmeans.fit(vectors.middle_cols(col, std::min(slice, vectors.cols() - col)));
    sse += codes.sse;  // `codes.labels` are the bytes, and `codes.centroids` decodes them.
  }
  std::cout << bytes << " bytes a vector, SSE " << sse << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
