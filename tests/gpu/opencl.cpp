// The errors of the OpenCL runtime layer.

#include "covey/backend/opencl.hpp"

#include "catch.hpp"
#include "gpu/backends.hpp"

namespace covey::test {
namespace {

static_assert(BackendFor<OpenCl, float> && BackendFor<OpenCl, double>);

// CTest runs this one with no drivers in the loader's sight.
TEST_CASE("OpenCl says that there is no device", "[.no-opencl-driver]") {
  CHECK(OpenCl::device_names().empty());
  CHECK_DEVICE_ERROR(no_device, "there is no OpenCL device", OpenCl());
}

TEST_CASE("OpenCl names what a device lacks", "[opencl]") {
  using detail::gpu::opencl::Description;
  const Description good = detail::gpu::opencl::list_devices().at(0);
  CHECK(OpenCl({.devices = {0}}).device_name() == OpenCl::device_names().at(0));
  const auto require_capable = [&](auto member, auto value) {
    Description device = good;
    device.*member = value;
    device.require_capable();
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

}  // namespace
}  // namespace covey::test
