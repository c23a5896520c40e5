#include "output/destination.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <list>
#include <system_error>
#include <vector>

#include "input/input.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

struct NamedPath {
  std::string_view flag;
  std::string path;
};

std::vector<NamedPath> given(std::vector<NamedPath> paths) {
  std::erase_if(paths, [](const NamedPath& named) { return named.path.empty(); });
  return paths;
}

std::vector<NamedPath> output_paths(const OutputRequest& output) {
  return given({{"--labels", output.labels},
                {"--output", output.table},
                {"--centroids", output.centroids},
                {"--model", output.model},
                {"--plot", output.plot}});
}

/// Sees through links, and compares the names of files that do not exist yet.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  if (equivalent(a, b, ignored)) return true;
  return !exists(a) && !exists(b) && weakly_canonical(absolute(a)) == weakly_canonical(absolute(b));
}

void check_format(const NamedPath& output) {
  const bool may_be_npy = output.flag == "--labels" || output.flag == "--centroids";
  if (is_array_file(output.path) && !(may_be_npy && has_extension(output.path, ".npy"))) {
    fail(output.flag, " writes text", may_be_npy ? " or .npy" : "", ", but its file is ",
         printable(output.path));
  }
  if (output.flag == "--plot" && !has_extension(output.path, ".svg")) {
    fail("--plot writes SVG, but its file is ", printable(output.path));
  }
}

}  // namespace

Destination::Destination(const std::string& path) : is_array_(is_array_file(path)) {
  if (path != "-") file_.emplace(path);
}

void Destination::write(std::string_view text) {
  if (file_) {
    file_->write(text.data(), std::ssize(text));
  } else {
    print(text);
  }
}

void Destination::flush() {
  if (file_) file_->flush();
}

void Destination::commit() {
  if (file_) file_->commit();
}

void write_together(std::initializer_list<Output> outputs) {
  std::list<Destination> files;
  for (const auto& [path, write] : outputs) {
    if (path.empty() || path == "-") continue;
    write(files.emplace_back(path));
    files.back().flush();
  }
  for (Destination& file : files) file.commit();
  // Last, since a closed pipe ends the program at once and would leave partial files behind.
  for (const auto& [path, write] : outputs) {
    if (path != "-") continue;
    Destination standard_output(path);
    write(standard_output);
  }
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void check_destinations(const Request& request) {
  const std::vector<NamedPath> inputs = given({{"the input", request.input},
                                               {"the model", request.model},
                                               {"--truth-file", request.columns.truth.file},
                                               {"--by-file", request.columns.by.file}});
  const std::vector<NamedPath> outputs = output_paths(request.output);
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    for (auto other = outputs.begin(); other != output; ++other) {
      if (!is_same_file(output->path, other->path)) continue;
      fail(other->flag, " and ", output->flag, " both write to ", printable(output->path));
    }
    if (output->path == "-") continue;
    for (const NamedPath& input : inputs) {
      if (!is_same_file(output->path, input.path == "-" ? "/dev/stdin" : input.path)) continue;
      fail(output->flag, " would write over ", input.flag, ", ", printable(output->path));
    }
    check_format(*output);
    const Destination trial(output->path);
  }
}

bool writes_to_standard_output(const OutputRequest& output) {
  const std::vector<NamedPath> paths = output_paths(output);
  return std::any_of(paths.begin(), paths.end(),
                     [](const NamedPath& named) { return named.path == "-"; });
}

}  // namespace covey::cli
