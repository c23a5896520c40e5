#pragma once

// The back ends under test. Their fits are compiled once, in backends.cpp.

#include <optional>
#include <string>

#include "covey/backend/device.hpp"
#include "covey/mini_batch/options.hpp"
#include "covey/sharding/options.hpp"
#include "support/kmeans/subject.hpp"

namespace covey::test {

/// `Cuda` if the environment's COVEY_TEST_BACKEND is "cuda", and otherwise `OpenCl`.
DeviceBackend device_backend(const DeviceOptions& options = {});

/// What `make` returns, or nothing and a warning if the device lacks what it asks for.
std::optional<DeviceBackend> if_supported(detail::FunctionRef<DeviceBackend()> make);

Subject device_subject(const DeviceBackend& backend, Algorithm algorithm = Algorithm::automatic,
                       const std::string& variant = "");

Clustering<float> fit_on(const DeviceBackend& backend, const KMeansOptions& options,
                         const Source<float>& points, std::span<const float> weights = {});

Clustering<float> sharded_fit_on(const DeviceBackend& backend, const KMeansOptions& options,
                                 const Sharding& sharding, Points<float> points,
                                 std::span<const float> weights = {});

/// The message of the `DeviceError` of this kind that `call` throws, or what happened instead.
std::string failure_of(DeviceError::Kind kind, detail::FunctionRef<void()> call);

}  // namespace covey::test

/// Checks that a call throws a `DeviceError` of a kind, with `text` in its message.
#define CHECK_DEVICE_ERROR(kind, text, ...)                                      \
  CHECK_THAT(::covey::test::failure_of(::covey::DeviceError::Kind::kind,         \
                                       [&] { static_cast<void>(__VA_ARGS__); }), \
             ContainsSubstring(text))
