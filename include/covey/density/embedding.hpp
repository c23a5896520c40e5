#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/metric.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/rounded.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail {

/// A method's work for each value, in passes over the data, which decides when threads repay.
enum class Effort { counting = 8, measuring = 32 };

/// Checks points for a density method.
template <Scalar T>
Dataset<T> density_dataset(const char* name, Points<T> points, std::span<const T> weights,
                           const simd::Kernels& kernels, int threads, Effort effort) {
  const double work = static_cast<double>(effort) * static_cast<double>(points.rows()) *
                      static_cast<double>(points.cols());
  return {name, points, weights, kernels, thread_count(threads, work)};
}

/// Refuses rows between which the metric is not defined.
template <Scalar T>
void check_domain(const char* name, const Dataset<T>& data, Metric metric) {
  require(metric != Metric::manhattan(),
          "metric is manhattan, which the density methods do not have");
  if (metric.kind() == Metric::Kind::cosine) {
    for (Index row = 0; row < data.rows(); ++row) {
      const T* values = data.row(row);
      require(std::any_of(values, values + data.cols(), [](T value) { return value != 0; }), name,
              " has only zeros in row ", row, ", which has no cosine distance");
    }
  } else if (metric.kind() == Metric::Kind::great_circle) {
    require(data.cols() == 2, name, " has ", data.cols(),
            " columns; great-circle distance takes two: latitude and longitude");
    const bool degrees = metric.coordinates() == Angle::degrees;
    const double right_angle = degrees ? 90 : 1.5707963267948966F;  // float rounds it up
    for (Index row = 0; row < data.rows(); ++row) {
      for (const Index col : {0, 1}) {
        const double limit = col == 0 ? right_angle : 4 * right_angle;
        require(std::abs(data.row(row)[col]) <= limit, name, " has ", data.row(row)[col],
                " at row ", row, ", column ", col, col == 0 ? "; latitudes" : "; longitudes",
                degrees ? " in degrees" : " in radians", " are from ", -limit, " to ", limit);
      }
    }
  }
}

template <Scalar T>
void to_direction(const T* row, Index dims, double* image) {
  // Dividing by the largest value first avoids underflow, and gives parallel rows the same bits.
  double largest = 0;
  for (Index col = 0; col < dims; ++col) largest = std::max<double>(largest, std::abs(row[col]));
  double squares = 0;
  for (Index col = 0; col < dims; ++col) {
    image[col] = row[col] / largest;
    squares += rounded(image[col] * image[col]);
  }
  const double norm = std::sqrt(squares);
  for (Index col = 0; col < dims; ++col) image[col] /= norm;
}

inline void to_globe(double latitude, double longitude, Angle unit, double* image) {
  const double radians = unit == Angle::degrees ? 3.141592653589793 / 180 : 1;
  image[0] = std::cos(latitude * radians) * std::cos(longitude * radians);
  image[1] = std::cos(latitude * radians) * std::sin(longitude * radians);
  image[2] = std::sin(latitude * radians);
}

/// Returns `method(space)`, where `space` is a dataset whose Euclidean distances are the metric's
/// lengths: `data` itself, or a copy on the unit sphere, in double.
template <Scalar T, class Method>
auto in_euclidean_space(const Dataset<T>& data, Metric metric, const Method& method) {
  if (metric.kind() == Metric::Kind::euclidean) return method(data);
  check_domain("points", data, metric);
  const bool cosine = metric.kind() == Metric::Kind::cosine;
  const Index dims = cosine ? data.cols() : 3;
  Buffer<double> images(data.rows() * dims);
  parallel_blocks(data.rows(), 256, data.threads(), [&](Range range, int) {
    for (Index row = range.first; row < range.last; ++row) {
      if (cosine) {
        to_direction(data.row(row), dims, &images[row * dims]);
      } else {
        to_globe(data.row(row)[0], data.row(row)[1], metric.coordinates(), &images[row * dims]);
      }
    }
  });
  const std::vector<double> weights(data.weights().begin(), data.weights().end());
  return method(Dataset<double>("points", {images.data(), data.rows(), dims}, weights,
                                data.kernels(), data.threads()));
}

/// Turns lengths into the metric's distances.
inline void to_distances(std::span<double> lengths, Metric metric) {
  if (metric.kind() == Metric::Kind::euclidean) return;
  for (double& length : lengths) length = metric.distance(length);
}

}  // namespace covey::detail
