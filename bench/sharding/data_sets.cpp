#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <numbers>
#include <sstream>
#include <stdexcept>

#include "covey/npy.hpp"
#include "experiments.hpp"

namespace covey::bench {
namespace {

std::filesystem::path data_file(const std::string& name) {
  const char* folder = std::getenv("COVEY_DATA_DIR");  // NOLINT(concurrency-mt-unsafe): never set
  if (folder == nullptr) throw std::runtime_error(name + " needs COVEY_DATA_DIR");
  return std::filesystem::path(folder) / name;
}

DataSet mnist() {
  constexpr Index rows = 70000;
  constexpr Index cols = 784;
  const std::filesystem::path path = data_file("mnist.npy.gz");
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::vector<std::uint8_t> bytes(rows * cols + 4096);
  const Index size =
      file ? gzread(file.get(), bytes.data(), static_cast<unsigned>(bytes.size())) : 0;
  if (size < rows * cols) throw std::runtime_error("cannot read " + path.string());
  DataSet set = {"mnist", Matrix<float>(rows, cols), read_npy_labels(data_file("mnist-labels.npy")),
                 256};
  std::copy_n(&bytes[size - rows * cols], rows * cols, set.points.data());  // past the header
  return set;
}

/// Numbers are standardised, and each value of a text column gets a column of its own.
DataSet bank() {
  const std::filesystem::path path = data_file("tables/bank-additional-full.csv");
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path.string());
  constexpr int features = 20;
  DataSet set = {"bank", {}, {}, 2};
  std::map<std::pair<int, std::string>, std::vector<float>> columns;
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    std::string cell;
    for (int feature = 0; std::getline(cells, cell, ';') && feature < features; ++feature) {
      const bool is_text = cell.starts_with('"');
      std::vector<float>& column = columns[{feature, is_text ? cell : ""}];
      column.resize(set.truth.size());
      column.push_back(is_text ? 1 : std::stof(cell));
    }
    set.truth.push_back(cell.starts_with("\"yes") ? 1 : 0);
  }

  set.points.resize(std::ssize(set.truth), std::ssize(columns));
  Index col = 0;
  for (auto& [key, values] : columns) {
    values.resize(set.truth.size());
    Eigen::Map<Eigen::ArrayXf> column(values.data(), std::ssize(values));
    if (key.second.empty()) {
      column -= column.mean();
      column /= std::sqrt(column.square().mean());
    }
    set.points.col(col++) = column;
  }
  return set;
}

}  // namespace

BlobShape wolff_shape(int number) {
  constexpr std::array<BlobShape, 12> shapes = {{{10'240, 8, 8},
                                                 {10'240, 32, 16},
                                                 {10'240, 64, 16},
                                                 {102'400, 64, 32},
                                                 {102'400, 128, 64},
                                                 {102'400, 512, 64},
                                                 {512'000, 128, 128},
                                                 {512'000, 256, 64},
                                                 {512'000, 512, 32},
                                                 {1'024'000, 64, 32},
                                                 {1'024'000, 128, 128},
                                                 {1'024'000, 256, 64}}};
  detail::require(number >= 1 && number <= 12, "the set is ", number, "; it must be from 1 to 12");
  return shapes[number - 1];
}

DataSet make_blobs(BlobShape shape, RowShare share) {
  detail::Random random(0);
  Matrix<float> centres(shape.groups, shape.cols);
  for (float& value : centres.reshaped())
    value = static_cast<float>(shape.reach * (2 * random.unit() - 1));
  // Drawing from a table of Box and Muller's values is many times quicker than making each.
  std::vector<float> offsets(1 << 16);
  for (float& offset : offsets) {
    const double radius = 1.5 * std::sqrt(-2 * std::log1p(-random.unit()));
    offset = static_cast<float>(radius * std::cos(2 * std::numbers::pi * random.unit()));
  }

  DataSet set = {"", Matrix<float>(share.count, shape.cols), Labels(share.count), shape.groups};
  for (Index row = 0; row < share.count; ++row) {
    detail::Random own(1, share.first + row);
    set.truth[row] = static_cast<Label>(own.below(shape.groups));
    std::uint64_t bits = 0;
    for (Index col = 0; col < shape.cols; ++col) {
      bits = col % 4 == 0 ? own.bits() : bits >> 16U;
      set.points(row, col) = centres(set.truth[row], col) + offsets[bits & 0xffffU];
    }
  }
  return set;
}

DataSet load(const std::string& name) {
  if (name == "mnist") return mnist();
  if (name == "bank") return bank();
  const BlobShape shape = wolff_shape(std::stoi(name));
  DataSet set = make_blobs(shape, {0, shape.rows});
  set.name = name;
  return set;
}

}  // namespace covey::bench
