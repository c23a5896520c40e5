// The bytes as a .npy, a .fvecs and a .bvecs file.

#include "covey/mapped.hpp"
#include "covey/npy.hpp"
#include "support.hpp"

namespace covey::fuzz {
namespace {

template <Scalar T>
Matrix<T> read_mapped(const File& file) {
  const MappedPoints points(file.path());
  Matrix<T> matrix(points.rows(), points.cols());
  if (matrix.size() > 0) Source<T>(points).read(0, points.rows(), matrix.data());
  return matrix;
}

template <Scalar T>
void compare_readers(const File& file) {
  Matrix<T> read;
  Matrix<T> mapped;
  const bool is_read = succeeds([&] { read = read_npy<T>(file.path()); });
  expect(is_read == succeeds([&] { mapped = read_mapped<T>(file); }), "both take the same files");
  expect(read.rows() == mapped.rows() && read.cols() == mapped.cols() &&
             std::equal(read.data(), read.data() + read.size(), mapped.data(),
                        [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); }),
         "both give the same values");
}

}  // namespace

void run(std::string_view bytes) {
  for (const std::string_view extension : {".npy", ".fvecs", ".bvecs"}) {
    const File file(extension, bytes);
    if (extension == ".npy") {
      compare_readers<float>(file);
      compare_readers<double>(file);
      succeeds([&] { read_npy_labels(file.path()); });
    }
    cli::ColumnOptions columns;
    columns.standardize = bytes.size() % 3 == 0;
    succeeds([&] { read_points(file, {}, columns); });
  }
}

}  // namespace covey::fuzz
