// Times the device back ends beside the CPU, and fails if their bits differ. It prints Markdown.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "../sharding/experiments.hpp"
#include "covey/backend/named_device.hpp"
#include "covey/density.hpp"
#include "covey/npy.hpp"

namespace covey::bench {
namespace {

struct Contender {
  std::string name;
  DeviceBackend backend;
  bool has_tensor_cores;
};

struct Timed {
  double seconds;
  Clustering<float> fit;
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// The median of three calls, after one that compiles the kernels.
template <class Call>
double warm_seconds(const Call& call) {
  call();
  return median({seconds_of(call), seconds_of(call), seconds_of(call)});
}

/// A whole call of 25 iterations.
template <class Backend>
Timed time_fit(const Backend& backend, Points<float> start, const Source<float>& points) {
  const KMeans<float, Backend> kmeans(
      {.clusters = start.rows(), .max_iterations = 25, .tolerance = 0}, backend);
  Timed timed = {};
  timed.seconds = warm_seconds([&] { timed.fit = kmeans.fit_from(start, points); });
  return timed;
}

/// The median of the second to fourth iterations, each an update and an assignment.
template <class Backend>
Timed time_iteration(const Backend& backend, Algorithm algorithm, Points<float> start,
                     Points<float> points) {
  std::vector<double> times;
  auto last = std::chrono::steady_clock::now();
  const auto note = [&](const Progress& progress) {
    const auto now = std::chrono::steady_clock::now();
    if (progress.iteration == 2) times.clear();
    times.push_back(std::chrono::duration<double>(now - std::exchange(last, now)).count());
    return true;
  };
  const KMeansOptions options = {.clusters = start.rows(),
                                 .max_iterations = 4,
                                 .tolerance = 0,
                                 .algorithm = algorithm,
                                 .on_progress = note};
  Clustering<float> fit = KMeans<float, Backend>(options, backend).fit_from(start, points);
  return {median(times), std::move(fit)};
}

#ifdef COVEY_HAS_CUDA
/// As `time_fit`, with the points on the device before the clock starts, as the peers have them.
Timed time_resident_fit(bool tensor_cores, Points<float> start, const Matrix<float>& points) {
  using namespace detail::gpu;
  const auto libraries = std::make_shared<cuda::InstalledLibraries>();
  Queue queue(std::make_shared<SharedDevice>(std::make_unique<cuda::CudaDevice>(libraries, 0)));
  const Array<float> held(queue, std::span(points.data(), points.size()));
  const Cuda cuda({.tensor_cores = tensor_cores});
  const auto* data = std::bit_cast<const float*>(held.address());
  return time_fit<DeviceBackend>(cuda, start,
                                 cuda.device_points(data, points.rows(), points.cols()));
}
#endif

class Report {
 public:
  Report(std::span<const std::string> backends, Index shrink) : shrink_(shrink) {
    for (const std::string& name : backends) {
      contenders_.push_back({name, named_device(name), false});
      std::cout << name << " is " << contenders_.back().backend.device_name() << ".\n";
      if (name != "cuda") continue;
      try {
        contenders_.push_back(
            {"cuda, tensor cores", named_device(name, {.tensor_cores = true}), true});
      } catch (const DeviceError& error) {
        if (error.kind() != DeviceError::Kind::unsupported) throw;
        std::cout << "Tensor cores are left out: " << error.what() << ".\n";
      }
    }
    if (shrink > 1) std::cout << "The sizes are divided by " << shrink << ".\n";
    std::cout << "\n| Work | Back end | Seconds | SSE or entries | The CPU's bits |\n"
                 "|---|---|--:|--:|---|\n";
  }

  [[nodiscard]] bool agrees() const { return agrees_; }

  /// Bounds prune much on the blobs, and little on the noise.
  void dense(const std::filesystem::path& save) {
    for (const auto& [name, reach] : {std::pair<std::string, double>{"blobs", 10}, {"normal", 0}}) {
      const Matrix<float> points = blobs({1'000'000, 128, 1024, reach});
      const Points<float> start = Points<float>(points).middle_rows(0, shrunk(4096));
      if (!save.empty()) {
        write_npy(save / (name + ".npy"), points);
        write_npy(save / (name + "-start.npy"), start);
      }
      compare(name + ", one dense iteration", 128, [&](const auto& backend) {
        return time_iteration(backend, Algorithm::lloyd, start, points);
      });
      const std::string work = name + ", 25 iterations";
      compare(work, 128, [&](const auto& backend) { return time_fit(backend, start, points); });
#ifdef COVEY_HAS_CUDA
      for (const Contender& contender : contenders_) {
        if (!contender.name.starts_with(Cuda::name)) continue;
        print(work + ", points on the device", contender.name,
              time_resident_fit(contender.has_tensor_cores, start, points));
      }
#endif
    }
  }

  /// Uniform positions, and momenta with a deviation of 0.3.
  void particles() {
    Matrix<float> points = blobs({2'400'000, 6, 1, 0}) * 0.2F;
    detail::Random random(0);
    for (Index row = 0; row < points.rows(); ++row) {
      for (Index col = 0; col < 3; ++col) points(row, col) = static_cast<float>(random.unit());
    }
    const Points<float> start = Points<float>(points).middle_rows(0, shrunk(1'000'000));
    compare("particles, one iteration with a tree", 6, [&](const auto& backend) {
      return time_iteration(backend, Algorithm::kd_tree, start, points);
    });
    for (const Contender& contender : contenders_) {
      if (contender.has_tensor_cores) continue;
      print("particles, one iteration by brute force", contender.name,
            time_iteration(contender.backend, Algorithm::lloyd, start, points));
    }
  }

  /// Twenty unit normal groups in a square of side 50.
  void graph() {
    const Matrix<float> points = blobs({700'000, 2, 20, 37.5}) / 1.5F;
    std::optional<NeighborGraph> expected;
    const auto time = [&](const std::string& name, const auto& backend) {
      std::optional<NeighborGraph> found;
      const double seconds =
          warm_seconds([&] { found = neighbor_graph(points, {.eps = 0.05}, backend); });
      const NeighborGraph& model = expected ? *expected : *found;
      print("neighbour graph", name, seconds, static_cast<double>(found->entries()),
            std::ranges::equal(found->offsets(), model.offsets()) &&
                std::ranges::equal(found->neighbors(), model.neighbors()) &&
                std::ranges::equal(found->distances(), model.distances()));
      if (!expected) expected = std::move(found);
    };
    time("cpu", Cpu());
    for (const Contender& contender : contenders_) {
      if (!contender.has_tensor_cores) time(contender.name, contender.backend);
    }
  }

  /// Experiment 5 of Wolff (2022): `distribute_mean` on eight shards, with the settings of the
  /// others.
  void wolff(const std::string& name, const Matrix<float>& points, Index clusters) {
    const KMeansOptions options = {.clusters = clusters,
                                   .max_iterations = 100,
                                   .tolerance = 0.01,
                                   .stop_rule = StopRule::centroid_change};
    compare("set " + name, points.cols(), [&]<class Backend>(const Backend& backend) {
      const ShardedKMeans<float, Backend> kmeans(options, {.strategy = Strategy::distribute_mean},
                                                 backend);
      Timed timed = {};
      timed.seconds =
          warm_seconds([&] { timed.fit = kmeans.fit_from(points.topRows(clusters), points); });
      return timed;
    });
  }

  [[nodiscard]] Matrix<float> blobs(BlobShape shape) const {
    return make_blobs(shape, {0, std::max(shrunk(shape.rows), shape.groups)}).points;
  }

 private:
  [[nodiscard]] Index shrunk(Index size) const { return detail::divide_up(size, shrink_); }

  template <class Time>
  void compare(const std::string& work, Index cols, const Time& time) {
    const Timed on_cpu = time(Cpu());
    expected_ = on_cpu.fit;
    print(work, "cpu", on_cpu);
    for (const Contender& contender : contenders_) {
      if (cols >= 32 || !contender.has_tensor_cores) {
        print(work, contender.name, time(contender.backend));
      }
    }
  }

  void print(const std::string& work, const std::string& backend, const Timed& timed) {
    const Clustering<float>& fit = timed.fit;
    print(work, backend, timed.seconds, fit.sse,
          fit.sse == expected_.sse && fit.labels == expected_.labels &&
              fit.centroids == expected_.centroids);
  }

  void print(const std::string& work, const std::string& backend, double seconds, double value,
             bool is_same) {
    const char* verdict = backend == "cpu" ? "" : (is_same ? "yes" : "**NO**");
    std::cout << "| " << work << " | " << backend << " | " << std::setprecision(4) << seconds
              << " | " << std::setprecision(9) << value << " | " << verdict << " |" << std::endl;
    agrees_ = agrees_ && is_same;
  }

  Index shrink_;
  std::vector<Contender> contenders_;
  Clustering<float> expected_;  // the CPU's, of the work in hand
  bool agrees_ = true;
};

/// The full sizes would take hours on a processor's OpenCL device.
bool has_gpu(const std::string& backend) {
  std::cout << named_device(backend).device_name() << '\n';
#ifdef COVEY_HAS_OPENCL
  if (backend == OpenCl::name) return !detail::gpu::opencl::list_devices()[0].is_processor;
#endif
  return true;
}

int run(std::span<const std::string> words) {
  const auto option = [&](const std::string& prefix, std::string value) {
    if (words.empty() || !words[0].starts_with(prefix)) return value;
    value = words[0].substr(prefix.size());
    words = words.subspan(1);
    return value;
  };
  const Index shrink = std::strtol(option("--shrink=", "1").c_str(), nullptr, 10);
  const std::filesystem::path save = option("--save=", "");
  const std::string command = words.size() >= 2 && shrink >= 1 ? words[0] : "";
  if (command == "find") return has_gpu(words[1]) ? 0 : 1;
  if (command != "targets" && command != "wolff") {
    std::cerr << "Usage: covey_gpu_bench [--shrink=N] [--save=FOLDER] targets|wolff|find "
                 "cuda|opencl...\n";
    return 2;
  }

  Report report(words.subspan(1), shrink);
  if (command == "targets") {
    report.dense(save);
    report.particles();
    report.graph();
    return report.agrees() ? 0 : 1;
  }
  for (int number = 1; number <= 12; ++number) {
    const BlobShape shape = wolff_shape(number);
    report.wolff(std::to_string(number), report.blobs(shape), shape.groups);
  }
  if (std::getenv("COVEY_DATA_DIR") != nullptr) {  // NOLINT(concurrency-mt-unsafe): never set
    for (const char* name : {"bank", "mnist"}) {
      const DataSet set = load(name);
      const Index rows = std::max(set.points.rows() / shrink, set.clusters);
      report.wolff(name, set.points.topRows(rows), set.clusters);
    }
  }
  return report.agrees() ? 0 : 1;
}

}  // namespace
}  // namespace covey::bench

int main(int argc, char** argv) try {
  return covey::bench::run(std::vector<std::string>(argv + 1, argv + argc));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
