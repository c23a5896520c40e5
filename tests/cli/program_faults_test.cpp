// How the program ends when something goes wrong, or it is interrupted.

#include <pty.h>

#include <csignal>

#include "cli/shell.hpp"

namespace covey::test {
namespace {

TEST_CASE_METHOD(Shell, "each kind of error has a message and a status, and writes nothing") {
  const std::string table = read("t.csv");
  std::filesystem::create_symlink(path("t.csv"), path("link.csv"));
  write("short.csv", "x,y\n1,2\n3\n4,5\n");
  write("minus.csv", "x,w\n1,2\n3,-1\n");
  write("cut.npy", "\x93NUMPY\x01");
  write("next.json", R"({"format": "covey-kmeans-model", "version": 3})");
  const std::string model = R"({"format": "covey-kmeans-model", "version": 2, "missing": [], )";
  write("wide.json", model + R"("metric": "cosine", "precision": "float",
    "columns": [{"name": "x", "mean": 0, "scale": 1}], "centroids": [[1e99]]})");
  write("fine.json", model + R"("metric": "cosine", "precision": "double",
    "columns": [{"name": "x", "mean": 0, "scale": 1e-308}], "centroids": [[1]]})");
  write("odd.json", model + R"("metric": "hamming"})");
  write("zero.csv", "x\nNA\n1\n0\n");
  write_npy(path("flat.npy"), Matrix<float>(3, 0));
  write("few.txt", "1\n2\n");
  write_npy(path("inf.npy"), Matrix<float>{{1, 2}, {INFINITY, 3}});
  REQUIRE(run("kmeans t.csv -k 2 --model m.json -o done.csv").status == 0);
  const std::tuple<std::string, int, std::string> errors[] = {
      {"", 2, "Usage"},
      {"kmeans t.csv", 2, "--clusters is required"},
      {"kmeans t.csv -k 2x", 2, "--clusters is \"2x\"; it must be a whole number from 1"},
      {"kmeans t.csv -k 2 --algorithm fast", 2, "one of automatic, lloyd"},
      {"kmeans t.csv -k 2 --mini-batch --restarts 2", 2, "excludes"},
      {"kmeans t.csv -k 2 --truth ''", 2, "--truth is empty"},
      {"dbscan t.csv --eps 0", 2, "a positive number"},
      {"kmeans inf.npy -k 1 --stream --standardize", 2, "--stream excludes --standardize"},
      {"kmeans t.csv -k 1 --stream", 1, "--stream needs"},
      {"score t.csv", 2, "--by or --by-file"},
      {"kmeans t.csv -k 6 --labels new.csv", 1, "only 5 complete rows"},
      {"optics t.csv --xi 2", 1, "xi is 2"},
      {"kmeans none.csv -k 2", 1, "cannot open none.csv"},
      {"kmeans . -k 2", 1, "Is a directory"},
      {"kmeans short.csv -k 1 --labels new.csv", 1, "short.csv, line 3"},
      {"kmeans cut.npy -k 1", 1, "cut.npy"},
      {"kmeans inf.npy -k 1", 1, "row 2, column 1 is infinite"},
      {"kmeans inf.npy -k 1 -o new.csv", 1, "is an array"},
      {"kmeans minus.csv -k 1 --weights w", 1, "row 2, column \"w\": the weight is -1"},
      {"kmeans t.csv -k 2 -c z", 1, "names the column \"z\""},
      {"kmeans t.csv -k 2 -c name", 1, "--one-hot"},
      {"kmeans t.csv -k 2 --truth-file few.txt", 1, "2 labels for 6 rows"},
      {"kmeans done.csv -k 2 -o new.csv", 1, "--label-column"},
      {"kmeans t.csv -k 2 -o link.csv", 1, "would write over the input"},
      {"kmeans - -k 2 -o t.csv <t.csv", 1, "would write over the input"},
      {"kmeans t.csv -k 2 -o new.csv --labels ./new.csv", 1, "both write to"},
      {"kmeans t.csv -k 2 --model new.csv --plot none/p.svg", 1, "cannot create"},
      {"kmeans t.csv -k 2 --plot p.png", 1, "writes SVG"},
      {"kmeans t.csv -k 2 >/dev/full", 1, "cannot write to standard output: No space"},
      {"kmeans t.csv -k 2 -o - >/dev/full", 1, "cannot write to standard output: No space"},
      {"--help >/dev/full", 1, "cannot write to standard output: No space"},
      {"predict t.csv --model t.csv", 1, "cannot be read as a model"},
      {"predict t.csv --model next.json", 1, "it has version 3"},
      {"predict t.csv --model odd.json", 1, "its metric is \"hamming\""},
      {"predict t.csv --model wide.json", 1, "too large for its precision"},
      {"predict t.csv --model fine.json", 1, "row 4, column \"x\": 10 is out of range"},
      {"predict t.csv --model .", 1, ". cannot be read as a model: Is a directory"},
      {"kmeans flat.npy -k 1", 1, "has no columns"},
      {"kmeans zero.csv -k 1 --metric cosine", 1, "row 3 is all zeros"},
      {"kmeans t.csv -k 2 --mini-batch --metric manhattan", 1, "metric is manhattan"},
      {"kmeans t.csv -k 2 --max-size 2", 1, "max_size is 2"},
      {"kmeans t.csv -k 5..3", 2,
       "the end of --clusters is \"3\"; it must be a whole number from 5"},
      {"kmeans t.csv -k 2..9", 1, "-k goes up to 9"},
      {"kmeans t.csv -k 2..3 --metric cosine", 2, "a range of k excludes --metric"},
      {"kmeans t.csv -k 2 --criterion silhouette", 2, "need a range"},
      {"predict minus.csv --model m.json", 1, "the model names the column \"y\""}};
  for (const auto& [arguments, status, message] : errors) {
    CAPTURE(arguments);
    const Ending ending = run(arguments);
    CHECK(ending.status == status);
    CHECK(ending.out.empty());
    CHECK_THAT(ending.error, ContainsSubstring(message));
  }
  CHECK(read("t.csv") == table);
  for (const auto& entry : std::filesystem::directory_iterator(path())) {
    CHECK_THAT(entry.path().filename(), !ContainsSubstring("new.csv"));
  }
}

TEST_CASE_METHOD(Shell, "a full disk is an error, and leaves every earlier output as it was") {
  std::string table = "x,y\n";
  for (int row = 0; row < 5000; ++row) table += std::to_string(row) + ",1\n";
  write("long.csv", table);
  write("m.json", "old model");
  limits = "ulimit -f 4 &&";  // The model fits, and the other file does not.
  for (const std::string flag :
       {"--labels big.csv", "--labels big.npy", "-o big.csv", "--plot big.svg"}) {
    const std::string name = flag.substr(flag.find(' ') + 1);
    write(name, "old");
    const Ending ending = run("kmeans long.csv -k 2 --model m.json " + flag);
    CHECK(ending.status == 1);
    CHECK_THAT(ending.error, ContainsSubstring(name + ": File too large"));
    CHECK(read(name) == "old");
    CHECK(read("m.json") == "old model");
  }
  CHECK_THAT(run("kmeans - -k 2 <long.csv").error, ContainsSubstring("to a temporary file"));
  for (const auto& entry : std::filesystem::directory_iterator(path())) {
    CHECK_THAT(entry.path().filename(), !ContainsSubstring("partial"));
  }
}

TEST_CASE_METHOD(Shell, "a terminal gets a progress bar, and Ctrl-C the result so far") {
  write_blobs("b.npy", 5000, 4, 1, 0);
  const std::string line =
      command("kmeans b.npy -k 20 --restarts 2000000000 --labels l.npy --json >out");
  int terminal = 0;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  REQUIRE(child >= 0);
  if (child == 0) {
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
    alarm(60);
    _exit(execl("/bin/sh", "sh", "-c", line.c_str(), nullptr));
  }
  std::string screen;
  for (char c = 0; !screen.ends_with("Ctrl-C") && ::read(terminal, &c, 1) == 1;) screen += c;
  CHECK(::write(terminal, "\x03", 1) == 1);
  int status = 0;
  waitpid(child, &status, 0);
  close(terminal);

  CHECK_THAT(screen, ContainsSubstring("Clustering ["));
  REQUIRE(WIFEXITED(status));
  CHECK(WEXITSTATUS(status) == 130);
  CHECK(json::parse(read("out"))["stop"] == "cancelled");
  CHECK(read_npy_labels(path("l.npy")).size() == 5000);
}

}  // namespace
}  // namespace covey::test
