#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "activity.hpp"
#include "input/data.hpp"
#include "text.hpp"

namespace covey::fuzz {

inline void expect(bool condition, std::string_view claim) {
  if (condition) return;
  std::cerr << "It is not true that " << claim << '\n';
  std::abort();
}

/// A file that lasts as long as one run of a target.
class File {
 public:
  File(std::string_view extension, std::string_view bytes)
      : path_(std::filesystem::temp_directory_path() /
              cli::join("covey-fuzz-", getpid(), extension)) {
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { std::filesystem::remove(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Whether the call ends well. The one other way allowed is a refusal that is safe to print.
template <class Call>
bool succeeds(const Call& call) {
  try {
    call();
    return true;
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    expect(cli::printable(message, std::ssize(message)) == message,
           cli::join("this message is printable: ", message));
    return false;
  }
}

/// Reads a file as the program does, and checks that the library could take the result.
inline void read_points(const File& file, const cli::TableOptions& table,
                        const cli::ColumnOptions& columns, const cli::Model& model = {}) {
  cli::Activity activity("Reading");
  const cli::Data data =
      cli::read_data(*cli::open_input(file.path(), table), columns, model, 1, activity);
  std::visit(
      [&](const auto& cloud) {
        expect(cloud.points.rows() == data.rows() && data.rows() > 0, "the rows are counted");
        expect(to_matrix(cloud.points).allFinite(), "the points are finite");
      },
      data.cloud);
}

/// The target of each program.
void run(std::string_view bytes);

}  // namespace covey::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming): libFuzzer's entry
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  covey::fuzz::run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
