#include "data.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

namespace covey::test {
namespace {

namespace fs = std::filesystem;

fs::path data_folder() {
  const char* folder = std::getenv("COVEY_DATA_DIR");  // NOLINT(concurrency-mt-unsafe)
  return folder == nullptr ? "" : folder;
}

void gunzip(const fs::path& from, const fs::path& to) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(gzopen(from.c_str(), "rb"), gzclose);
  // Tests may run side by side, so the file gets its name only when it is whole.
  const fs::path partial = to.string() + std::to_string(std::random_device{}());
  std::ofstream output(partial, std::ios::binary);
  std::vector<char> buffer(1 << 20);
  int count = 0;
  while ((count = gzread(input.get(), buffer.data(), static_cast<unsigned>(buffer.size()))) > 0) {
    output.write(buffer.data(), count);
  }
  output.close();
  if (count < 0 || !output) throw std::runtime_error("cannot unpack " + from.string());
  fs::rename(partial, to);
}

}  // namespace

bool has_data() { return !data_folder().empty(); }

fs::path data_file(const std::string& name) {
  const fs::path packed = data_folder() / (name + ".gz");
  if (!fs::exists(packed)) return data_folder() / name;
  fs::path unpacked = fs::path(COVEY_TEST_BINARY_DIR) / name;
  if (!fs::exists(unpacked)) gunzip(packed, unpacked);
  return unpacked;
}

}  // namespace covey::test
