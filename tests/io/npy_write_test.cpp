#include <sys/resource.h>

#include <csignal>

#include "catch.hpp"
#include "covey/npy.hpp"
#include "covey/sharding/checkpoint_file.hpp"
#include "io/npy_bytes.hpp"

namespace covey::test {
namespace {

namespace fs = std::filesystem;

/// Makes this process's writes fail beyond a size, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit limit{bytes, previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    static_cast<void>(std::signal(SIGXFSZ, handler_));
  }

 private:
  void (*handler_)(int);
  rlimit previous_{};
};

/// As numpy.save pads: with spaces, to 128 bytes with the preamble.
std::string padded(std::string header) {
  return header.insert(header.size() - 1, 118 - header.size(), ' ');
}

TEST_CASE("written files have the bytes that NumPy writes") {
  const Scratch scratch;
  write_npy(scratch.path(), Eigen::MatrixXf{{1.5, 2}, {3, 4}, {5, 6}});
  CHECK(scratch.contents() ==
        npy_bytes(padded(dictionary("<f4", "(3, 2)")), encode<float>({1.5, 2, 3, 4, 5, 6})));
  write_npy(scratch.path(), Labels{2, -1});
  CHECK(scratch.contents() == npy_bytes(padded(dictionary("<i4", "(2,)")), encode<Label>({2, -1})));
  CHECK(scratch.file_count() == 1);
}

TEMPLATE_TEST_CASE("blocks and empty arrays survive a round trip", "", float, double) {
  const Scratch scratch;
  const Matrix<TestType> whole = Matrix<TestType>::Random(40, 30);
  write_npy(scratch.path(), whole.block(3, 5, 20, 7));
  CHECK((read_npy<TestType>(scratch.path()) == whole.block(3, 5, 20, 7)));
  write_npy(scratch.path(), Points<TestType>(nullptr, 0, 4));
  CHECK(read_npy<TestType>(scratch.path()).cols() == 4);
  write_npy(scratch.path(), Labels{});
  CHECK(read_npy_labels(scratch.path()).empty());
}

TEST_CASE("a failed write leaves the old file and nothing else") {
  const Labels labels(GENERATE(100, 100'000));  // Fails on the last flush, or on the way.
  const Scratch scratch;
  const auto write_to_full_disk = [&labels](const fs::path& path) {
    const FileSizeLimit limit(200);
    write_npy(path, labels);
  };
  CHECK_THROWS_AS(write_to_full_disk(scratch.holding("old")), std::system_error);
  CHECK(scratch.contents() == "old");
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("a file that lost a write cannot be committed, though the disk has room again") {
  const Scratch scratch;
  AtomicOutputFile file(scratch.holding("old"));
  const auto write_to_full_disk = [&] {
    const FileSizeLimit limit(200);
    write_npy(file, Labels(100'000));
  };
  CHECK_THROWS_WITH(write_to_full_disk(), ContainsSubstring("File too large"));
  CHECK_THROWS_AS(file.commit(), std::system_error);
  CHECK(scratch.contents() == "old");
}

TEST_CASE("a full disk leaves the last checkpoint") {
  const Scratch scratch;
  const Checkpoints checkpoints = checkpoint_file(scratch.holding("old"));
  const auto save_to_full_disk = [&] {
    const FileSizeLimit limit(200);
    checkpoints.save(std::string(1000, 'x'));
  };
  CHECK_THROWS_WITH(save_to_full_disk(), ContainsSubstring("cannot write"));
  CHECK(checkpoints.load() == "old");
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("replacing a file keeps its links and permissions and the files beside it") {
  const Scratch scratch;
  const fs::path link = scratch.folder() / "link.npy";
  const fs::path neighbour = scratch.path().string() + ".partial0";
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::create_symlink(scratch.holding("old"), link);
  fs::permissions(scratch.path(), owner_only);
  fs::copy_file(scratch.path(), neighbour);

  write_npy(link, Labels{7});
  CHECK(read_npy_labels(scratch.path()) == Labels{7});
  CHECK(fs::status(scratch.path()).permissions() == owner_only);
  CHECK(fs::file_size(neighbour) == 3);
}

TEST_CASE("a path that cannot be a file is refused") {
  const Scratch scratch;
  CHECK_THROWS_WITH(write_npy(scratch.folder(), Labels{1}),
                    ContainsSubstring("not a regular file"));
  CHECK_THROWS_WITH(write_npy(scratch.folder() / "missing/labels.npy", Labels{1}),
                    ContainsSubstring("cannot create") && ContainsSubstring("missing/labels.npy"));
}

}  // namespace
}  // namespace covey::test
