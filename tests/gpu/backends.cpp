#include "gpu/backends.hpp"

#include <cstdlib>

#include "catch.hpp"
#include "covey/backend/named_device.hpp"
#include "covey/sharding.hpp"

namespace covey::test {

DeviceBackend device_backend(const DeviceOptions& options) {
  const char* set = std::getenv("COVEY_TEST_BACKEND");  // NOLINT(concurrency-mt-unsafe): never set
  return named_device(set != nullptr ? set : "opencl", options);
}

std::optional<DeviceBackend> if_supported(detail::FunctionRef<DeviceBackend()> make) {
  try {
    return make();
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::unsupported) throw;
    WARN("Skipped: " << error.what());
    return std::nullopt;
  }
}

Subject device_subject(const DeviceBackend& backend, Algorithm algorithm,
                       const std::string& variant) {
  return Subject(backend, algorithm, variant);
}

Clustering<float> fit_on(const DeviceBackend& backend, const KMeansOptions& options,
                         const Source<float>& points, std::span<const float> weights) {
  return KMeans<float, DeviceBackend>(options, backend).fit(points, weights);
}

Clustering<float> sharded_fit_on(const DeviceBackend& backend, const KMeansOptions& options,
                                 const Sharding& sharding, Points<float> points,
                                 std::span<const float> weights) {
  return ShardedKMeans<float, DeviceBackend>(options, sharding, backend).fit(points, weights);
}

std::string failure_of(DeviceError::Kind kind, detail::FunctionRef<void()> call) {
  try {
    call();
  } catch (const DeviceError& error) {
    return error.kind() == kind ? error.what() : "an error of another kind was thrown";
  }
  return "nothing was thrown";
}

}  // namespace covey::test
