#include "gpu/stand_in.hpp"

#include <cstring>
#include <mutex>
#include <sstream>
#include <vector>

#include "covey/backend/gpu/opencl_runtime.hpp"
#include "covey/backend/gpu/programs.hpp"

namespace covey::test {
namespace stand_in {

using namespace detail::gpu;

constexpr int device_count = 2;
constexpr int architectures[] = {75, 80, 90};
constexpr Program programs[] = {rows_program<float>, rows_program<double>, float_screen_program,
                                limb_screen_program};

struct Memory {
  int device;
  Address address;
  std::size_t size;
};
struct OwnStream {
  int device;
  std::unique_ptr<Stream> stream;
};
struct Kernel {
  int device;
  const Program* program;
  std::string name;
  std::vector<std::size_t> sizes;  // of its parameters; 0 for a pointer
};
struct Module {
  int device;
  const Program* program;
};

/// Outlives all stand-ins, so that they share its compiled programs.
opencl::OpenClDevice& engine() {
  static opencl::OpenClDevice device(opencl::list_devices().at(0));
  return device;
}

struct State {
  int capability = 0;
  std::unique_ptr<Stream> allocator = engine().open();
  std::map<CUdeviceptr, Memory> memory = {};
  CUdeviceptr next_pointer = 1 << 20;
  std::vector<std::unique_ptr<Kernel>> kernels = {};
  int contexts[device_count] = {};  // a context is the address of its count of references
  Index others = 0;                 // streams, modules and programs
  Index launches[device_count] = {};
  Index written = 0;
  Index read = 0;
  std::string architecture = {};
  std::map<std::string, Index> calls = {};
  std::map<std::string, int> failures = {};
};

std::mutex mutex;
std::unique_ptr<State> state;
thread_local std::vector<int> current;

/// Fails the call in hand.
void demand(bool condition, int status = CUDA_ERROR_INVALID_CONTEXT) {
  if (!condition) throw status;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

int device() {
  demand(!current.empty());
  return current.back();
}

template <class Own>
Own& own(void* handle) {
  demand(static_cast<Own*>(handle)->device == device());
  return *static_cast<Own*>(handle);
}

Stream& stream_of(CUstream stream) { return *own<OwnStream>(stream).stream; }

const std::pair<const CUdeviceptr, Memory>* find_memory(CUdeviceptr pointer, std::size_t size) {
  auto found = state->memory.upper_bound(pointer);
  if (found == state->memory.begin()) return nullptr;
  --found;
  return pointer + size <= found->first + found->second.size ? &*found : nullptr;
}

std::pair<Address, Index> locate(CUdeviceptr pointer, std::size_t size) {
  const auto* found = find_memory(pointer, size);
  demand(found != nullptr && found->second.device == device(), CUDA_ERROR_INVALID_VALUE);
  return {found->second.address, pointer - found->first};
}

std::vector<std::size_t> parameter_sizes(const std::string& source, const std::string& kernel) {
  const std::size_t name = source.find("KERNEL " + kernel + "(");
  demand(name != std::string::npos, CUDA_ERROR_NOT_FOUND);
  std::istringstream list(source.substr(name, source.find(')', name) - name));
  std::vector<std::size_t> sizes;
  for (std::string parameter; std::getline(list, parameter, ',');) {
    const auto has = [&](const char* part) { return parameter.find(part) != std::string::npos; };
    sizes.push_back(has("*") ? 0 : (has("Margin") ? sizeof(simd::Margin) : 8));
  }
  return sizes;
}

void launch(const Kernel& kernel, Index blocks, Stream& stream, void** parameters) {
  std::vector<Address> addresses(kernel.sizes.size());
  std::vector<Argument> arguments;
  for (std::size_t i = 0; i < kernel.sizes.size(); ++i) {
    arguments.push_back({parameters[i], kernel.sizes[i]});
    if (kernel.sizes[i] > 0) continue;
    CUdeviceptr pointer = 0;
    std::memcpy(&pointer, parameters[i], sizeof pointer);
    if (pointer != 0) addresses[i] = locate(pointer, 1).first;
    arguments.back() = {&addresses[i], sizeof(Address)};
  }
  ++state->launches[device()];
  stream.launch(*kernel.program, kernel.name.c_str(), blocks, arguments);
}

/// A function of the type that CUDA's headers declare, which runs `Body`.
template <class Body, class Pointer>
struct Entry;

template <class Body, class Status, class... Parameters>
struct Entry<Body, Status (*)(Parameters...)> {
  static inline const char* name = nullptr;

  static Status call(Parameters... parameters) {
    const std::lock_guard lock(mutex);
    ++state->calls[name];
    try {
      if (const auto failure = state->failures.extract(name)) demand(false, failure.mapped());
      Body()(parameters...);
    } catch (int status) {
      return static_cast<Status>(status);
    }
    return {};
  }
};

template <class Pointer, class Body>
std::pair<const std::string, void*> define(cuda::Function<Pointer> function, Body /*body*/) {
  Entry<Body, Pointer>::name = function.name;
  return {function.name, reinterpret_cast<void*>(&Entry<Body, Pointer>::call)};
}

#define COVEY_DEFINE(name, ...) define(COVEY_CUDA_FUNCTION(name), __VA_ARGS__)
using Functions = std::map<std::string, void*>;

Functions device_functions() {
  return {
      COVEY_DEFINE(cuInit, [](unsigned) {}),
      COVEY_DEFINE(cuGetErrorName, [](CUresult, const char** name) { *name = "A_STATUS"; }),
      COVEY_DEFINE(cuDeviceGetCount, [](int* count) { *count = device_count; }),
      COVEY_DEFINE(cuDeviceGet, [](CUdevice* found, int number) { *found = number; }),
      COVEY_DEFINE(cuDeviceGetName,
                   [](char* name, int size, CUdevice number) {
                     ("stand-in " + std::to_string(number)).copy(name, size);
                   }),
      COVEY_DEFINE(cuDeviceGetAttribute,
                   [](int* value, CUdevice_attribute which, CUdevice) {
                     const bool is_major = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
                     *value = is_major ? state->capability / 10 : state->capability % 10;
                   }),
      COVEY_DEFINE(cuDevicePrimaryCtxRetain,
                   [](CUcontext* context, CUdevice number) {
                     *context = reinterpret_cast<CUcontext>(&++state->contexts[number]);
                   }),
      COVEY_DEFINE(cuDevicePrimaryCtxRelease, [](CUdevice number) { --state->contexts[number]; }),
      COVEY_DEFINE(cuCtxPushCurrent,
                   [](CUcontext context) {
                     const int* references = reinterpret_cast<int*>(context);
                     demand(*references > 0);
                     current.push_back(static_cast<int>(references - state->contexts));
                   }),
      COVEY_DEFINE(cuCtxPopCurrent, [](CUcontext*) { device(), current.pop_back(); }),
      COVEY_DEFINE(cuCtxSynchronize, [] { device(); }),
      COVEY_DEFINE(cuStreamCreate,
                   [](CUstream* stream, unsigned) {
                     *stream = reinterpret_cast<CUstream>(new OwnStream{device(), engine().open()});
                     ++state->others;
                   }),
      COVEY_DEFINE(cuStreamDestroy,
                   [](CUstream stream) { delete &own<OwnStream>(stream), --state->others; }),
      COVEY_DEFINE(cuStreamSynchronize, [](CUstream stream) { stream_of(stream).finish(); })};
}

Functions memory_functions() {
  return {
      COVEY_DEFINE(cuMemGetInfo, [](std::size_t* free,
                                    std::size_t* total) { device(), *free = *total = 1 << 28; }),
      COVEY_DEFINE(
          cuMemAlloc,
          [](CUdeviceptr* pointer, std::size_t size) {
            *pointer = std::exchange(state->next_pointer, state->next_pointer + size + 64);
            state->memory[*pointer] = {device(), state->allocator->allocate(Index(size)), size};
          }),
      COVEY_DEFINE(cuMemFree,
                   [](CUdeviceptr pointer) {
                     state->allocator->release(locate(pointer, 1).first,
                                               Index(state->memory[pointer].size));
                     state->memory.erase(pointer);
                   }),
      COVEY_DEFINE(cuMemcpyHtoDAsync,
                   [](CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
                     const auto [address, offset] = locate(to, size);
                     stream_of(stream).write(address, offset, from, Index(size));
                     state->written += Index(size);
                   }),
      COVEY_DEFINE(cuMemcpyDtoHAsync,
                   [](void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
                     const auto [address, offset] = locate(from, size);
                     stream_of(stream).read(address, offset, to, Index(size));
                     state->read += Index(size);
                   }),
      COVEY_DEFINE(cuMemsetD32Async,
                   [](CUdeviceptr to, unsigned word, std::size_t count, CUstream stream) {
                     stream_of(stream).fill(locate(to, 4 * count).first, int(word),
                                            Index(4 * count));
                   }),
      COVEY_DEFINE(cuPointerGetAttributes, [](unsigned count, const CUpointer_attribute* wanted,
                                              void** values, CUdeviceptr pointer) {
        const auto* found = find_memory(pointer, 1);
        for (unsigned i = 0; found != nullptr && i < count; ++i) {
          const bool is_type = wanted[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
          *static_cast<int*>(values[i]) = is_type ? CU_MEMORYTYPE_DEVICE : found->second.device;
        }
      })};
}

/// A compiled program is one byte: its number.
Functions program_functions() {
  return {
      COVEY_DEFINE(nvrtcGetNumSupportedArchs,
                   [](int* count) { *count = std::size(architectures); }),
      COVEY_DEFINE(nvrtcGetSupportedArchs,
                   [](int* found) { std::memcpy(found, architectures, sizeof architectures); }),
      COVEY_DEFINE(nvrtcCreateProgram,
                   [](nvrtcProgram* unit, const char* source, auto...) {
                     char number = 0;
                     while (programs[+number].source() != source) ++number;
                     *unit = reinterpret_cast<nvrtcProgram>(new char(number));
                     ++state->others;
                   }),
      COVEY_DEFINE(
          nvrtcDestroyProgram,
          [](nvrtcProgram* unit) { delete reinterpret_cast<char*>(*unit), --state->others; }),
      COVEY_DEFINE(
          nvrtcCompileProgram,
          [](nvrtcProgram, int, const char* const* options) { state->architecture = options[0]; }),
      COVEY_DEFINE(nvrtcGetProgramLogSize, [](nvrtcProgram, std::size_t* found) { *found = 1; }),
      COVEY_DEFINE(nvrtcGetProgramLog, [](nvrtcProgram, char* log) { *log = 0; }),
      COVEY_DEFINE(nvrtcGetCUBINSize, [](nvrtcProgram, std::size_t* size) { *size = 1; }),
      COVEY_DEFINE(nvrtcGetCUBIN,
                   [](nvrtcProgram unit, char* code) { *code = *reinterpret_cast<char*>(unit); }),
      COVEY_DEFINE(nvrtcGetPTXSize, [](nvrtcProgram, std::size_t* found) { *found = 1; }),
      COVEY_DEFINE(nvrtcGetPTX,
                   [](nvrtcProgram unit, char* found) { *found = *reinterpret_cast<char*>(unit); }),
      {"nvrtcGetErrorString", reinterpret_cast<void*>(+[](nvrtcResult) { return "A_STATUS"; })},
      COVEY_DEFINE(cuModuleLoadData,
                   [](CUmodule* module, const void* image) {
                     const Program* program = &programs[*static_cast<const unsigned char*>(image)];
                     *module = reinterpret_cast<CUmodule>(new Module{device(), program});
                     ++state->others;
                   }),
      COVEY_DEFINE(cuModuleUnload,
                   [](CUmodule module) { delete &own<Module>(module), --state->others; }),
      COVEY_DEFINE(cuModuleGetFunction,
                   [](CUfunction* kernel, CUmodule module, const char* name) {
                     const Program* program = own<Module>(module).program;
                     state->kernels.push_back(std::make_unique<Kernel>(Kernel{
                         device(), program, name, parameter_sizes(program->source(), name)}));
                     *kernel = reinterpret_cast<CUfunction>(state->kernels.back().get());
                   }),
      COVEY_DEFINE(cuLaunchKernel, [](CUfunction kernel, unsigned blocks, unsigned grid_y,
                                      unsigned grid_z, unsigned threads, unsigned y, unsigned z,
                                      unsigned, CUstream stream, void** parameters, void**) {
        demand(threads == block_threads && grid_y * grid_z * y * z == 1, CUDA_ERROR_INVALID_VALUE);
        launch(own<Kernel>(kernel), blocks, stream_of(stream), parameters);
      })};
}

}  // namespace stand_in

StandIn::StandIn(int capability) {
  stand_in::state = std::make_unique<stand_in::State>();
  stand_in::state->capability = capability;
}

StandIn::~StandIn() { stand_in::state.reset(); }

void* StandIn::address_of(const char* name) const noexcept {
  static const stand_in::Functions functions = [] {
    stand_in::Functions all = stand_in::device_functions();
    all.merge(stand_in::memory_functions());
    all.merge(stand_in::program_functions());
    return all;
  }();
  const auto found = functions.find(name);
  return found != functions.end() ? found->second : nullptr;
}

void StandIn::fail_next(const std::string& function, int status) {
  stand_in::state->failures[function] = status;
}

std::map<std::string, Index> StandIn::calls() { return stand_in::state->calls; }

Index StandIn::resources() {
  const stand_in::State& state = *stand_in::state;
  return state.contexts[0] + state.contexts[1] + state.others + std::ssize(state.memory) +
         std::ssize(stand_in::current);
}

Index StandIn::launches(int device) { return stand_in::state->launches[device]; }
Index StandIn::bytes_written() { return stand_in::state->written; }
Index StandIn::bytes_read() { return stand_in::state->read; }
std::string StandIn::architecture() { return stand_in::state->architecture; }

}  // namespace covey::test
