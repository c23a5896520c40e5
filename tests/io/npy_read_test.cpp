#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "catch.hpp"
#include "covey/npy.hpp"
#include "data.hpp"
#include "io/npy_bytes.hpp"

namespace covey::test {
namespace {

template <class T = double>
Matrix<T> read_bytes(const std::string& bytes) {
  return read_npy<T>(Scratch().holding(bytes));
}

Labels read_label_bytes(const std::string& bytes) {
  return read_npy_labels(Scratch().holding(bytes));
}

std::string six_doubles() { return encode<double>({1.5, 2, 3, 4, 5, 6}); }

TEST_CASE("every way to store a matrix reads the same") {
  const std::string plain = dictionary("<f8", "(3, 2)");
  const std::string bytes = GENERATE_COPY(
      npy_bytes(plain, six_doubles()), npy_bytes(plain, six_doubles(), 2),
      npy_bytes(plain, six_doubles(), 3),
      npy_bytes(plain + std::string(70'000, ' '), six_doubles(), 2),
      npy_bytes(dictionary("<f8", "(3L, 2L)"), six_doubles()),
      npy_bytes(R"({"shape":(3,2,),"fortran_order":False,"descr":"<f8"})", six_doubles()),
      npy_bytes(dictionary("<f8", "(3, 2)", "True"), encode<double>({1.5, 3, 5, 2, 4, 6})),
      npy_bytes(dictionary(">f4", "(3, 2)"),
                encode<float>({1.5, 2, 3, 4, 5, 6}, std::endian::big)));
  const Matrix<double> expected{{1.5, 2}, {3, 4}, {5, 6}};
  REQUIRE(read_bytes(bytes).rows() == 3);
  CHECK(read_bytes(bytes) == expected);
  CHECK(read_bytes<float>(bytes) == expected.cast<float>());
}

TEMPLATE_TEST_CASE("integers convert over their whole range", "", std::int8_t, std::uint8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t) {
  using Limits = std::numeric_limits<TestType>;
  const auto order = GENERATE(std::endian::little, std::endian::big);
  const std::string type = {order == std::endian::big ? '>' : '<', Limits::is_signed ? 'i' : 'u',
                            '0' + sizeof(TestType)};
  const auto column = read_bytes(npy_bytes(
      dictionary(type, "(3,)"), encode<TestType>({Limits::min(), 1, Limits::max()}, order)));
  REQUIRE(column.rows() == 3);
  REQUIRE(column.cols() == 1);
  CHECK(column(0) == static_cast<double>(Limits::min()));
  CHECK(column(1) == 1);
  CHECK(column(2) == static_cast<double>(Limits::max()));
}

TEST_CASE("halves and bools convert") {
  const auto halves = read_bytes(npy_bytes(
      dictionary("<f2", "(8,)"),
      encode<std::uint16_t>({0x3e00, 0xc000, 1, 0x03ff, 0x0400, 0x7bff, 0xfc00, 0x7e00})));
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK(std::vector(halves.data(), halves.data() + 7) ==
        std::vector<double>{1.5, -2, 0x1p-24, 0x3ffp-24, 0x1p-14, 65504, -infinity});
  CHECK(std::isnan(halves(7)));
  CHECK(read_label_bytes(npy_bytes(dictionary("|b1", "(3,)"), {0, 1, 2})) == Labels{0, 1, 1});
}

TEST_CASE("a matrix longer than the conversion buffer keeps its order") {
  std::vector<std::int32_t> values(30'003);
  std::iota(values.begin(), values.end(), 0);
  const Eigen::Map<const Matrix<std::int32_t>> by_rows(values.data(), 10'001, 3);
  const Eigen::Map<const Eigen::MatrixXi> by_columns(values.data(), 10'001, 3);
  const auto read_as = [&](const std::string& fortran_order) {
    return read_bytes(npy_bytes(dictionary("<i4", "(10001, 3)", fortran_order), encode(values)));
  };
  CHECK((read_as("False") == by_rows.cast<double>()));
  CHECK((read_as("True") == by_columns.cast<double>()));
}

TEST_CASE("an empty array keeps its shape") {
  CHECK(read_bytes(npy_bytes(dictionary("<f8", "(0, 5)"), "")).cols() == 5);
  CHECK(read_bytes(npy_bytes(dictionary("<f4", "(4611686018427387904, 0)", "True"), "")).rows() ==
        Index{1} << 62);
}

TEST_CASE("a file cut at any byte is refused") {
  const std::string whole = npy_bytes(dictionary("<f8", "(3, 2)"), six_doubles());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CAPTURE(size);
    CHECK_THROWS_WITH(read_bytes(whole.substr(0, size)),
                      ContainsSubstring(size < 6 ? "not a .npy file" : "truncated"));
  }
  CHECK_THROWS_WITH(
      read_bytes(whole.substr(0, 110)),
      ContainsSubstring("array.npy, byte 110: truncated: the data is enough for 2 of 3"));
}

TEST_CASE("a bad header is refused with its cause") {
  const auto [header, cause] = GENERATE(table<std::string, std::string>({
      {dictionary("<f8", "(2, 2)"), "byte 102: 16 bytes follow the last of 2 rows"},
      {dictionary("<f8", "(1000000000000, 2)"), "3 of 1000000000000 rows"},
      {dictionary("<f8", "(2305843009213693958, 1)"), "truncated"},  // 48 bytes, modulo 2^64.
      {dictionary("<f8", "(99999999999999999999, 2)"), "expected a size"},
      {dictionary("<f8", "(-3, -2)"), "byte 61: expected a size"},
      {dictionary("<f8", "(3 2)"), "expected ')'"},
      {dictionary("<f8", "(1, 3, 2)"), "3 dimensions"},
      {dictionary("<f8", "()"), "0 dimensions"},
      {dictionary("\x1b[2J", "(3, 2)"), "expected a short string of printable ASCII"},
      {dictionary(std::string(99, 'x'), "(3, 2)"), "expected a short string"},
      {dictionary("<c8", "(3, 2)"), "type '<c8'"},
      {dictionary("<f16", "(3,)"), "type '<f16'"},
      {dictionary("<i3", "(16,)"), "type '<i3'"},
      {dictionary("|O", "(3, 2)"), "type '|O'"},
      {dictionary("<f8", "(3, 2)", "1"), "expected True or False"},
      {dictionary("<f8", "(3, 2)") + "x", "only padding"},
      {"{'descr': [('x', '<f8')]}", "structured"},
      {"{'descr': '<f8', 'shape': (3, 2)}", "needs descr, fortran_order and shape"},
      {"{'colour': 1}", "unknown key 'colour'"},
      {"{'descr", "no closing quote"},
      {"{descr}", "expected a quoted string"},
      {"", "byte 10: expected '{'"},
  }));
  CAPTURE(header);
  CHECK_THROWS_WITH(read_bytes(npy_bytes(header, six_doubles())), ContainsSubstring(cause));
}

TEST_CASE("a later version and an endless header are refused") {
  const std::string header = dictionary("<f8", "(3, 2)");
  CHECK_THROWS_WITH(read_bytes(npy_bytes(header, six_doubles(), 4)), ContainsSubstring("4.0"));
  CHECK_THROWS_WITH(read_bytes(npy_bytes(header + std::string(1 << 20, ' '), six_doubles(), 2)),
                    ContainsSubstring("longer than"));
}

TEST_CASE("a value that the result cannot hold is refused with its place") {
  const std::string data = encode<double>({1, 2, 1e300, 4, 5, 6});
  CHECK_THROWS_WITH(read_bytes<float>(npy_bytes(dictionary("<f8", "(3, 2)", "True"), data)),
                    ContainsSubstring("row 2, column 0: 1e+300 does not fit a 32-bit float"));
  const double label = GENERATE(0.5, 0x1p31, std::numeric_limits<double>::quiet_NaN());
  CHECK_THROWS_WITH(
      read_label_bytes(npy_bytes(dictionary("<f8", "(2,)"), encode<double>({-1, label}))),
      ContainsSubstring("row 1") && ContainsSubstring("32-bit integer"));
}

TEST_CASE("labels are one column") {
  const std::string data = encode<std::int64_t>({-1, 7});
  CHECK(read_label_bytes(npy_bytes(dictionary("<i8", "(2, 1)"), data)) == Labels{-1, 7});
  CHECK_THROWS_WITH(read_label_bytes(npy_bytes(dictionary("<i8", "(1, 2)"), data)),
                    ContainsSubstring("2 columns"));
}

TEST_CASE("a path that is no file is a system error") {
  const Scratch scratch;
  CHECK_THROWS_WITH(read_npy<float>(scratch.path()), ContainsSubstring("array.npy"));
  CHECK_THROWS_AS(read_npy<float>(scratch.path()), std::system_error);
  CHECK_THROWS_AS(read_npy<float>(scratch.folder()), std::system_error);
}

TEST_CASE("files that NumPy wrote are read") {
  SKIP_WITHOUT_DATA();
  const Labels digits = read_npy_labels(data_file("mnist-labels.npy"));
  REQUIRE(digits.size() == 70'000);
  CHECK(Labels(digits.begin(), digits.begin() + 5) == Labels{5, 0, 4, 1, 9});
  const auto pixels = read_npy<float>(data_file("mnist.npy"));
  CHECK(pixels.cols() == 784);
  CHECK(pixels.row(0).sum() == 27'525);
}

}  // namespace
}  // namespace covey::test
