#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "catch.hpp"
#include "covey/kmeans.hpp"
#include "covey/mapped.hpp"
#include "covey/mini_batch.hpp"

namespace covey::test {
namespace {

/// A sparse `.npy` file of bytes, which are 0 until they are set.
class SparsePoints {
 public:
  SparsePoints(Index rows, Index cols) : cols_(cols) {
    std::ofstream(path_, std::ios::binary) << detail::format_npy_header<std::uint8_t>(
        std::to_string(rows) + ", " + std::to_string(cols));
    start_ = static_cast<Index>(std::filesystem::file_size(path_));
    std::filesystem::resize_file(path_, start_ + rows * cols);
  }
  ~SparsePoints() { std::filesystem::remove(path_); }

  void fill_row(Index row, char value) const {
    std::fstream file(path_, std::ios::binary | std::ios::in | std::ios::out);
    file.seekp(start_ + row * cols_) << std::string(cols_, value);
  }

  [[nodiscard]] MappedPoints map() const { return MappedPoints(path_); }

 private:
  std::filesystem::path path_ = std::filesystem::path(COVEY_TEST_BINARY_DIR) / "sparse.npy";
  Index cols_;
  Index start_ = 0;
};

TEST_CASE("A mapped file may have more than 2^32 elements", "[.slow]") {
  constexpr Index cols = 256;
  constexpr Index middle = (Index{1} << 31U) / cols;  // where an offset overflows an int
  constexpr Index rows = 2 * middle + 100;
  const SparsePoints file(rows, cols);
  file.fill_row(middle, 50);
  file.fill_row(middle + 1, 52);
  file.fill_row(rows - 2, 100);
  file.fill_row(rows - 1, 104);
  const MappedPoints points = file.map();

  const auto check = [&](const Clustering<float>& fit) {
    const auto check_pair = [&](Index row, float mean) {
      CHECK(fit.labels[row] == fit.labels[row + 1]);
      CHECK(fit.sizes[fit.labels[row]] == 2);
      CHECK((fit.centroids.row(fit.labels[row]).array() == mean).all());
    };
    check_pair(middle, 51);
    check_pair(rows - 2, 102);
    CHECK(fit.sse == cols * (1 + 1 + 4 + 4));
  };
  check(KMeans<float>({.clusters = 3}).fit(points));

  Matrix<float> start(3, cols);
  start.colwise() = Eigen::Vector3f(1, 40, 90);
  const auto fit =
      KMeans<float>({.clusters = 3, .algorithm = Algorithm::lloyd}).fit_from(start, points);
  check(fit);
  CHECK((fit.predict(points) == fit.labels));

  const auto rough = MiniBatchKMeans<float>({.clusters = 3}).fit(points);
  CHECK(rough.sizes[rough.labels[0]] == rows - 4);
}

}  // namespace
}  // namespace covey::test
