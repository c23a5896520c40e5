#pragma once

// What every call does at the edge between C and C++.

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "covey.h"
#include "covey/core/function_ref.hpp"
#include "covey/core/metric.hpp"
#include "covey/core/points.hpp"
#include "covey/core/require.hpp"

namespace covey::c {

/// Runs the call, and turns whatever it throws into a status and this thread's message.
covey_status guarded(detail::FunctionRef<void()> call) noexcept;

template <class T>
std::span<const T> optional_span(const T* data, Index size) {
  return {data, data == nullptr ? 0 : static_cast<std::size_t>(size)};
}

/// The value for a constant of the C header, which may be any integer.
template <class Value, std::size_t Count>
Value chosen(const char* name, std::int32_t constant, const std::array<Value, Count>& values) {
  detail::require(constant >= 0 && constant < std::ssize(values), name, " is ", constant,
                  "; it must be one of its constants, from 0 to ", Count - 1);
  return values[constant];
}

template <class T>
Points<T> checked_view(const char* name, const T* data, Index rows, Index cols,
                       std::int32_t layout) {
  detail::require(rows >= 0 && cols > 0 && rows <= std::numeric_limits<Index>::max() / 8 / cols,
                  name, " has ", rows, " rows of ", cols, " columns");
  detail::require(data != nullptr || rows == 0, name, " is a null pointer");
  return chosen("layout", layout,
                std::array{Points<T>(data, rows, cols), Points<T>(data, rows, cols, 1, rows)});
}

inline Metric metric_of(std::int32_t constant) {
  return chosen(
      "metric", constant,
      std::array{Metric::euclidean(), Metric::cosine(),
                 Metric::great_circle(Angle::degrees, earth_radius_km), Metric::manhattan()});
}

template <class Container, class T>
void copy_if_wanted(const Container& values, T* destination) {
  if (destination != nullptr) std::copy_n(values.data(), values.size(), destination);
}

}  // namespace covey::c
