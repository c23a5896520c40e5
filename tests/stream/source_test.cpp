#include "covey/data/source.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <system_error>
#include <vector>

#include "catch.hpp"
#include "covey/mapped.hpp"
#include "data.hpp"
#include "stream/files.hpp"
#include "support/generators.hpp"

namespace covey::test {
namespace {

/// Reads all rows in order and by a list, and checks both against `expected`.
template <class T>
void check_rows(const Source<T>& source, const Matrix<T>& expected) {
  REQUIRE(source.rows() == expected.rows());
  REQUIRE(source.cols() == expected.cols());
  Matrix<T> read(expected.rows(), expected.cols());
  source.read(0, 1, read.data());
  source.read(1, read.rows() - 1, read.data() + read.cols());
  CHECK(read == expected);

  const std::vector<Index> rows = {0, 1, 2, 5, 7, 7, 3, expected.rows() - 1};
  source.gather(rows, read.data());
  for (Index i = 0; i < std::ssize(rows); ++i) CHECK(read.row(i) == expected.row(rows[i]));
}

Matrix<float> small_integers() {
  return tabulate<float>(40, 19, [](Index row, Index col) { return (row * 7 + col * 13) % 127; });
}

template <class Stored>
void check_every_value(InstructionSet set) {
  using Bits = std::conditional_t<sizeof(Stored) == 1, std::uint8_t, std::uint16_t>;
  // The odd start and length leave the first value unaligned, and the last in no whole vector.
  std::vector<Bits> bits((1U << 8 * sizeof(Stored)) + 4);
  std::iota(bits.begin(), bits.end(), Bits{});
  std::vector<float> values(bits.size() - 1);
  simd::widen_for<detail::narrow_format<Stored>, float>(set)(&bits[1], std::ssize(values),
                                                             values.data());
  CHECK(std::equal(values.begin(), values.end(), &bits[1], [](float value, Bits stored) {
    const auto expected = static_cast<float>(std::bit_cast<Stored>(stored));
    return std::isnan(expected) ? std::isnan(value)
                                : std::bit_cast<int>(value) == std::bit_cast<int>(expected);
  }));
}

TEST_CASE("Every narrow value is widened exactly, on each instruction set") {
  for (const auto set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > best_instruction_set()) continue;
    CAPTURE(name(set));
    check_every_value<std::uint8_t>(set);
    check_every_value<std::int8_t>(set);
    check_every_value<Eigen::half>(set);
    check_every_value<Eigen::bfloat16>(set);
  }
}

TEST_CASE("A source reads points of either storage order, and slices of them") {
  const Matrix<float> points = small_integers();
  const Matrix<std::uint8_t> bytes = points.cast<std::uint8_t>();
  check_rows<float>(points, points);
  check_rows<float>(Eigen::MatrixXf(points), points);
  check_rows<float>(bytes, points);
  check_rows<double>(bytes, points.cast<double>());
  check_rows<float>(bytes.middleCols(2, 5), points.middleCols(2, 5));
  check_rows<float>(Eigen::MatrixX<Eigen::half>(points.cast<Eigen::half>()), points);
  CHECK_FALSE(Source<float>(points).is_streamed());
  CHECK(Source<float>(bytes).is_streamed());
}

TEST_CASE("Each kind of mapped file gives its rows") {
  const Matrix<float> points = small_integers();
  const auto check = [&](const std::string& name, const std::string& bytes) {
    CAPTURE(name);
    const MappedPoints file(write_file("mapped-" + name, bytes));
    check_rows<float>(file, points);
    check_rows<double>(file, points.cast<double>());
    check_rows<float>(file.middle_rows(3, 20).middle_cols(4, 9), points.block(3, 4, 20, 9));
    CHECK(Source<float>(file).is_streamed());
  };
  check("rows.fvecs", vecs_bytes(points));
  check("rows.bvecs", vecs_bytes<std::uint8_t>(points.cast<std::uint8_t>()));
  check("float.npy", npy_file_bytes(points, "<f4"));
  check("unaligned.npy", npy_file_bytes(points, "<f4", 101));
  check("fortran.npy", npy_file_bytes(Eigen::MatrixXf(points), "<f4"));
  check("double.npy", npy_file_bytes(Eigen::MatrixXd(points.cast<double>()), "<f8"));
  check("half.npy", npy_file_bytes(Matrix<Eigen::half>(points.cast<Eigen::half>()), "<f2"));
  check("int8.npy", npy_file_bytes(Matrix<std::int8_t>(points.cast<std::int8_t>()), "|i1"));
  const Matrix<std::int16_t> high_bytes = (256 * points).cast<std::int16_t>();
  check("big-endian.npy", npy_file_bytes(high_bytes, ">i2"));
}

TEST_CASE("TEXMEX's own file is read") {
  SKIP_WITHOUT_DATA();
  const MappedPoints file(data_file("sift-100.fvecs"));
  CHECK(file.rows() == 100);
  CHECK(file.cols() == 128);
}

TEST_CASE("A truncated or inconsistent file is refused with the cause") {
  const auto refuses = [](const std::string& name, const std::string& bytes, const char* cause) {
    CHECK_THROWS_WITH(MappedPoints(write_file("refused-" + name, bytes)), ContainsSubstring(cause));
  };
  const Matrix<float> points = small_integers();
  const std::string vecs = vecs_bytes(points);
  refuses("empty.fvecs", "", "truncated before the first row");
  refuses("short.fvecs", vecs.substr(0, vecs.size() - 1), "row 39 has 79 of 80 bytes");
  refuses("mixed.fvecs", vecs + vecs_bytes(on_a_line<float>({1})),
          "byte 3200: row 40 has 1 columns, but row 0 has 19");
  refuses("negative.bvecs", "\xff\xff\xff\xff", "row 0 has -1 columns");
  refuses("vast.fvecs", "\xff\xff\xff\x7f", "row 0 has 4 of 8589934592 bytes");
  const std::string npy = npy_file_bytes(points, "<f4");
  refuses("empty.npy", "", "not a .npy file");
  refuses("short.npy", npy.substr(0, npy.size() - 1), "enough for 39 of 40 rows");
  refuses("long.npy", npy + "x", "1 bytes follow");

  CHECK_THROWS_AS(MappedPoints("no-such-file.npy"), std::system_error);
  CHECK_THROWS_WITH(MappedPoints(COVEY_TEST_BINARY_DIR), ContainsSubstring("not a regular file"));

  const MappedPoints large(write_file("large.npy", npy_file_bytes(on_a_line({1, 1e300}), "<f8")));
  CHECK_THROWS_WITH(large.middle_rows(1, 2), ContainsSubstring("has 2 rows, and so not 2 from 1"));
  float values[2];
  CHECK_THROWS_WITH(Source<float>(large).read(0, 2, values),
                    ContainsSubstring("row 1, column 0: 1e+300 does not fit"));
}

}  // namespace
}  // namespace covey::test
