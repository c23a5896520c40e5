// The OpenCL runtime layer: its errors, and the compilers that it may meet.

#include "covey/backend/opencl.hpp"

#include <CL/cl_icd.h>

#include "catch.hpp"
#include "gpu/backends.hpp"
#include "support/generators.hpp"
#include "support/kmeans/checks.hpp"

namespace covey::test {
namespace {

static_assert(BackendFor<OpenCl, float> && BackendFor<OpenCl, double>);

// CTest runs this one with no drivers in the loader's sight.
TEST_CASE("OpenCl says that there is no device", "[.no-opencl-driver]") {
  CHECK(OpenCl::device_names().empty());
  CHECK_DEVICE_ERROR(no_device, "there is no OpenCL device", OpenCl());
}

/// A driver that fails to list its devices. By cl_khr_icd, the loader takes the first word of a
/// platform for its table of functions.
template <cl_int Status>
cl_platform_id failing_platform() {
  static cl_icd_dispatch functions = {};
  functions.clGetDeviceIDs = [](auto...) { return Status; };
  static cl_icd_dispatch* platform = &functions;
  return reinterpret_cast<cl_platform_id>(&platform);
}

TEST_CASE("OpenCl passes over a broken platform", "[opencl]") {
  using namespace detail::gpu::opencl;
  std::vector<cl_platform_id> platforms = list_platforms();
  platforms.insert(platforms.begin(), {failing_platform<CL_INVALID_PLATFORM>(),
                                       failing_platform<CL_OUT_OF_HOST_MEMORY>()});
  platforms.push_back(failing_platform<CL_OUT_OF_RESOURCES>());
  CHECK(list_devices(platforms).size() == list_devices().size());

  CHECK(list_devices({failing_platform<CL_DEVICE_NOT_FOUND>()}).empty());
  CHECK_DEVICE_ERROR(call_failed, "clGetDeviceIDs failed, with OpenCL status -5",
                     list_devices({failing_platform<CL_OUT_OF_RESOURCES>()}));
}

TEST_CASE("OpenCl names what a device lacks", "[opencl]") {
  using detail::gpu::opencl::Description;
  const Description good = detail::gpu::opencl::list_devices().at(0);
  CHECK(OpenCl({.devices = {0}}).device_name() == OpenCl::device_names().at(0));
  const auto require_capable = [&](auto member, auto value, bool tensor_cores = false) {
    Description device = good;
    device.*member = value;
    device.require_capable(tensor_cores);
  };
  CHECK_DEVICE_ERROR(unsupported, good.name + " lacks doubles",
                     require_capable(&Description::extensions, "cl_khr_int64_base_atomics"));
  CHECK_DEVICE_ERROR(unsupported, "64-bit atomics",
                     require_capable(&Description::extensions, "cl_khr_fp64"));
  CHECK_DEVICE_ERROR(unsupported, "subnormal",
                     require_capable(&Description::has_subnormal_floats, false));
  CHECK_DEVICE_ERROR(unsupported, "work-groups", require_capable(&Description::block_threads, 128));
  CHECK_DEVICE_ERROR(unsupported, "local memory",
                     require_capable(&Description::shared_bytes, 16384));
  CHECK_NOTHROW(require_capable(&Description::shared_bytes, 32768));
  CHECK_DEVICE_ERROR(unsupported, "36 kB",
                     require_capable(&Description::shared_bytes, 32768, true));
  CHECK_DEVICE_ERROR(unsupported, "lacks OpenCL 1.2",
                     require_capable(&Description::version, "OpenCL 1.1 Mesa"));
}

TEST_CASE("OpenCl reports a failed build, call or allocation", "[opencl]") {
  using namespace detail::gpu;
  opencl::OpenClDevice device(opencl::list_devices().at(0));
  const std::unique_ptr<Stream> stream = device.open();
  const Program broken = {"broken", [] { return std::string("kernel void f() { misspelt(); }"); }};
  CHECK_DEVICE_ERROR(build_failed, "misspelt", stream->launch(broken, "f", 1, {}));
  CHECK_DEVICE_ERROR(call_failed, "clEnqueueFillBuffer failed", stream->fill(Address::none, 0, 4));
  CHECK_DEVICE_ERROR(out_of_memory, "clCreateBuffer", stream->allocate(Index{1} << 60U));
}

/// The kernels as a GPU's compiler may take them: with CUDA's macro, with OpenCL's reserved names
/// enforced, and fusing whatever it can.
std::string source_on_gpu() {
  const std::string pragma = "#pragma OPENCL FP_CONTRACT OFF";
  std::string source = detail::gpu::rows_source<double>();
  source.replace(source.find(pragma), pragma.size(), "#pragma clang fp contract(fast)");
  return "#define __CUDA_ARCH__ 900\n#define quad @\n#undef IS_GPU\n#define IS_GPU 1\n" + source;
}

TEST_CASE("Distances keep their bits under a compiler that fuses", "[opencl]") {
  using namespace detail::gpu;
  constexpr Index rows = 200;
  constexpr Index dims = 19;
  const auto points = make_points<double>(Layout::uniform, rows, dims);
  const Dataset<double> data("points", points, {}, simd::kernels_for(), 1);
  std::vector<double> expected(rows);
  for (Index row = 0; row < rows; ++row) expected[row] = data.distance(data.row(row), data.row(0));

  Queue queue(std::make_shared<SharedDevice>(
      std::make_unique<opencl::OpenClDevice>(opencl::list_devices().at(0))));
  const Program fusing = {"fusing", source_on_gpu};
  const Array<double> held(queue, std::span(points.data(), points.size()));
  const Array<Label> labels(queue, Labels(rows));
  const Array<double> measured(queue, rows);
  queue.launch(fusing, "label_distances", rows, held.address(), Index{0}, rows, dims,
               labels.address(), held.address(), measured.address());
  std::vector<double> distances(rows);
  measured.read(distances.data(), rows);
  require_same_bits(distances, expected);
}

}  // namespace
}  // namespace covey::test
