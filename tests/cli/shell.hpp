#pragma once

// The program, run by a shell as a user would run it.

#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <random>

#include "cli/scratch.hpp"
#include "covey/npy.hpp"

namespace covey::test {

using nlohmann::json;

struct Ending {
  int status;
  std::string out;
  std::string error;
};

class Shell : public Scratch {
 public:
  Shell() {
    write(
        "t.csv",
        "name,x,y,kind\na,0,0,low\nb,0,2,low\nc,NA,1,low\nd,10,0,high\ne,10,2,high\nf,10,1,high\n");
  }

  [[nodiscard]] std::string command(const std::string& arguments) const {
    return "cd '" + path() + "' && " + limits + " exec '" COVEY_PROGRAM "' " + arguments;
  }

  [[nodiscard]] Ending run(const std::string& arguments) const {
    const std::string line =
        "(" + command(arguments) + ") >'" + path("out") + "' 2>'" + path("error") + "'";
    const int status = std::system(line.c_str());  // NOLINT(cert-env33-c, concurrency-mt-unsafe)
    REQUIRE(WIFEXITED(status));
    return {WEXITSTATUS(status), read("out"), read("error")};
  }

  [[nodiscard]] std::string output(const std::string& arguments) const {
    const Ending ending = run(arguments);
    INFO(arguments << '\n' << ending.error);
    REQUIRE(ending.status == 0);
    return ending.out;
  }

  [[nodiscard]] json summary(const std::string& arguments) const {
    return json::parse(output(arguments + " --json"));
  }

  /// Normal groups whose centres lie `gap` apart along the diagonal.
  void write_blobs(const std::string& name, int rows, int cols, int groups, float gap) const {
    std::mt19937 engine(1);
    std::normal_distribution<float> normal;
    Matrix<float> points(rows, cols);
    for (int row = 0; row < rows; ++row) {
      for (float& value : points.row(row))
        value = normal(engine) + gap * static_cast<float>(row % groups);
    }
    write_npy(path(name), points);
  }

  /// Shell commands to run before the program.
  std::string limits;
};

}  // namespace covey::test
