// `Cuda`: its kernels under the real NVRTC, and its host code on a stand-in or on a GPU.

#include "covey/backend/cuda.hpp"

#include <filesystem>
#include <limits>
#include <memory>

#include "catch.hpp"
#include "gpu/backends.hpp"
#include "gpu/stand_in.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"
#include "support/kmeans/subjects.hpp"

namespace covey::test {
namespace {

namespace gpu = detail::gpu;

static_assert(BackendFor<Cuda, float> && BackendFor<Cuda, double>);

/// The toolkit's stub has the driver's functions, and fails them all.
constexpr const char* stub_driver = COVEY_CUDA_LIBRARY_DIR "/stubs/libcuda.so";

/// Without a stub, NVRTC can do with any library in the driver's place.
std::shared_ptr<gpu::cuda::Libraries> without_driver() {
  const bool has_stub = std::filesystem::exists(stub_driver);
  return std::make_shared<gpu::cuda::InstalledLibraries>(has_stub ? stub_driver : "libm.so.6");
}

// It comes before any compiling, which would load the library if the loader knows its folder.
TEST_CASE("NVRTC's built-ins are loaded with it", "[.nvrtc]") {
  int major = 0;
  int minor = 0;
  without_driver()->call(COVEY_CUDA_FUNCTION(nvrtcVersion), &major, &minor);
  const std::string file =
      "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
  CHECK(dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr);
}

TEST_CASE("NVRTC compiles the kernels for sm_80 and sm_90", "[.nvrtc]") {
  const auto libraries = without_driver();
  for (const int capability : {80, 90}) {
    for (const gpu::Program& program : {gpu::rows_program<float>, gpu::rows_program<double>,
                                        gpu::float_screen_program, gpu::limb_screen_program}) {
      CHECK(gpu::cuda::compile(*libraries, program, capability).starts_with("\177ELF"));
    }
  }
  // A device that is newer than NVRTC gets PTX, in which the rounding can be read.
  const std::string ptx = gpu::cuda::compile(*libraries, gpu::rows_program<float>, 9990);
  CHECK_THAT(ptx, ContainsSubstring("mul.rn.f64") && !ContainsSubstring("mul.f64") &&
                      !ContainsSubstring(".ftz") && !ContainsSubstring(".approx"));
  const gpu::Program broken = {"broken", [] { return std::string("int x = misspelt;"); }};
  CHECK_DEVICE_ERROR(build_failed, "misspelt", gpu::cuda::compile(*libraries, broken, 90));
  CHECK_DEVICE_ERROR(unsupported, "sm_10", gpu::cuda::compile(*libraries, broken, 10));
}

TEST_CASE("Cuda says that there is no driver", "[.nvrtc]") {
  CHECK_DEVICE_ERROR(no_device, "driver, libabsent.so, cannot be loaded",
                     gpu::cuda::InstalledLibraries("libabsent.so"));
  if (!std::filesystem::exists(stub_driver)) return;
  CHECK_DEVICE_ERROR(no_device, "there is no CUDA device", Cuda({}, without_driver()));
}

/// Fits points that the test has put in the memory of the first device.
void check_device_points(const std::shared_ptr<gpu::cuda::Libraries>& libraries) {
  const Cuda cuda({}, libraries);
  auto points = make_points<float>(Layout::blobs, 2000, 24);
  const auto weights = make_weights<float>(Weighting::whole, 2000);
  gpu::Queue queue(
      std::make_shared<gpu::SharedDevice>(std::make_unique<gpu::cuda::CudaDevice>(libraries, 0)));
  gpu::Array<float> held(queue, std::span<const float>(points.data(), points.size()));
  const auto* data = std::bit_cast<const float*>(held.address());

  const KMeansOptions options = {.clusters = 10, .max_iterations = 3};
  const auto expected = cpu_subject().fit(options, points, weights);
  require_same_fit(fit_on(cuda, options, cuda.device_points(data, 2000, 24), weights), expected);
  const Cuda small({.max_bytes = 100'000}, libraries);
  require_same_fit(fit_on(small, options, small.device_points(data, 2000, 24), weights), expected);
  // Another back end reads them as it would a file.
  require_same_fit(fit_on(small, options, cuda.device_points(data, 2000, 24), weights), expected);

  CHECK_REFUSED("not in a CUDA device's memory", cuda.device_points(points.data(), 2000, 24));
  CHECK_REFUSED("end outside", cuda.device_points(data, Index{1} << 36U, 24));
  CHECK_REFUSED("points has 0 rows", cuda.device_points(data, 0, 24));
  const float bad = std::numeric_limits<float>::quiet_NaN();
  held.write(&bad, 1, 7 * 24 + 18);
  CHECK_REFUSED("at row 7, column 18", fit_on(cuda, options, cuda.device_points(data, 2000, 24)));
}

TEST_CASE("Cuda takes points in a GPU's memory", "[.cuda-device]") {
  check_device_points(std::make_shared<gpu::cuda::InstalledLibraries>());
}

#ifdef COVEY_HAS_OPENCL

TEST_CASE("Cuda takes points in a device's memory", "[stand-in]") {
  const auto libraries = std::make_shared<StandIn>();
  check_device_points(libraries);
  CHECK(StandIn::resources() == 0);
}

TEST_CASE("Points cross to a device once, or never if they are there", "[stand-in]") {
  const auto libraries = std::make_shared<StandIn>();
  const auto points = make_points<float>(Layout::uniform, 1000, 200);
  const Index size = points.size() * 4;
  const KMeansOptions options = {.clusters = 3, .max_iterations = 6};
  const Cuda cuda({}, libraries);
  REQUIRE(fit_on(cuda, options, points).iterations == 6);
  CHECK(StandIn::bytes_written() < size * 11 / 10);

  gpu::Queue queue(
      std::make_shared<gpu::SharedDevice>(std::make_unique<gpu::cuda::CudaDevice>(libraries, 1)));
  const gpu::Array<float> held(queue, std::span<const float>(points.data(), points.size()));
  const auto* data = std::bit_cast<const float*>(held.address());
  const auto traffic = [] { return StandIn::bytes_written() + StandIn::bytes_read(); };
  const Index before = traffic();
  const Index launches = StandIn::launches(0);
  fit_on(cuda, options, cuda.device_points(data, 1000, 200));
  CHECK(traffic() - before < size / 3);
  CHECK(StandIn::launches(0) == launches);
  CHECK_REFUSED("points is on device 1",
                Cuda({.devices = {0}}, libraries).device_points(data, 1, 1));
}

TEST_CASE("Each shard takes a device", "[stand-in]") {
  const auto points = make_points<float>(Layout::blobs, 600, 5);
  const KMeansOptions options = {.clusters = 7, .seeding = Seeding::first_rows};
  const Cuda cuda({.devices = {1, 0}}, std::make_shared<StandIn>());
  CHECK(cuda.device_name() == "stand-in 1");
  require_same_fit(sharded_fit_on(cuda, options, {.shards = 2}, points),
                   cpu_subject().fit(options, points));
  CHECK(StandIn::launches(0) > 0);
  CHECK(StandIn::launches(1) > 0);
}

TEST_CASE("Cuda compiles for the device that it finds", "[stand-in]") {
  const auto target_for = [](int capability) {
    const Cuda cuda({}, std::make_shared<StandIn>(capability));
    fit_on(cuda, {.clusters = 1}, Matrix<float>(Matrix<float>::Ones(2, 1)));
    return StandIn::architecture();
  };
  CHECK(target_for(80) == "--gpu-architecture=sm_80");
  CHECK(target_for(120) == "--gpu-architecture=compute_90");
  CHECK_DEVICE_ERROR(unsupported, "sm_70", target_for(70));
  CHECK_DEVICE_ERROR(unsupported, "stand-in 0 lacks the tensor cores",
                     Cuda({.tensor_cores = true}, std::make_shared<StandIn>(75)));
}

TEST_CASE("Tests of tensor cores are skipped only on a device that lacks them", "[stand-in]") {
  const auto runs_on = [](int capability) {
    const auto libraries = std::make_shared<StandIn>(capability);
    return if_supported([&] { return Cuda({.tensor_cores = true}, libraries); }).has_value();
  };
  CHECK(!runs_on(75));
  CHECK(runs_on(80));
}

TEST_CASE("Each failed CUDA call is reported, and leaks nothing", "[stand-in]") {
  const auto libraries = std::make_shared<StandIn>();
  const auto points = make_points<float>(Layout::blobs, 50, 3);
  const auto fit = [&] { fit_on(Cuda({}, libraries), {.clusters = 2}, points); };
  fit();
  const auto installed = without_driver();
  for (const auto& [name, count] : StandIn::calls()) {
    CAPTURE(name);
    if (std::filesystem::exists(stub_driver)) CHECK(installed->address_of(name.c_str()) != nullptr);
    const auto has = [&text = name](const char* part) {
      return text.find(part) != std::string::npos;
    };
    if (has("Destroy") || has("Free") || has("Release") || has("Unload") || has("Pop")) continue;
    StandIn::fail_next(name, CUDA_ERROR_INVALID_VALUE);
    using enum DeviceError::Kind;
    const auto kind = has("nvrtc") ? build_failed : (has("cuInit") ? no_device : call_failed);
    CHECK_THAT(failure_of(kind, fit), ContainsSubstring(has("Compile") ? "failed to build" : name));
    CHECK(StandIn::resources() == 0);
  }
  StandIn::fail_next(COVEY_CUDA_FUNCTION(cuMemAlloc).name, CUDA_ERROR_OUT_OF_MEMORY);
  CHECK_DEVICE_ERROR(out_of_memory, "cuMemAlloc", fit());
}

#endif

}  // namespace
}  // namespace covey::test
