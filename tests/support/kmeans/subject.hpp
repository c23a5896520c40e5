#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "covey/kmeans.hpp"

namespace covey::test {

/// Weights, in a place from which no scalar type is deduced.
template <class T>
using Weights = std::type_identity_t<std::span<const T>>;

/// `KMeans` with one back end and one algorithm. It hides their types, so that a test is compiled
/// once for all of them.
class Subject {
 public:
  template <class Backend>
  explicit Subject(const Backend& backend, Algorithm algorithm = Algorithm::automatic,
                   const std::string& variant = "")
      : name_(std::string(Backend::name) + variant + ", " + std::string(covey::name(algorithm))),
        algorithm_(algorithm),
        calls_(call<float>(backend), call<double>(backend)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Algorithm algorithm() const { return algorithm_; }

  template <PointSource P, class T = typename P::Scalar>
  Clustering<T> fit(KMeansOptions options, const P& points, Weights<T> weights = {}) const {
    options.algorithm = algorithm_;
    return std::get<Call<T>>(calls_)(options, std::nullopt, points, weights);
  }

  /// Where `options.clusters` is unset, it is the number of rows of `start`.
  template <PointSource S, PointSource P, class T = typename P::Scalar>
  Clustering<T> fit_from(KMeansOptions options, const S& start, const P& points,
                         Weights<T> weights = {}) const {
    options.algorithm = algorithm_;
    if (options.clusters == 0) options.clusters = start.rows();
    return std::get<Call<T>>(calls_)(options, Points<T>(start), points, weights);
  }

 private:
  template <class T>
  using Call = std::function<Clustering<T>(const KMeansOptions&, std::optional<Points<T>>,
                                           Points<T>, std::span<const T>)>;

  template <class T, class Backend>
  static Call<T> call(const Backend& backend) {
    return [backend](const KMeansOptions& options, std::optional<Points<T>> start, Points<T> points,
                     std::span<const T> weights) {
      const KMeans<T, Backend> kmeans(options, backend);
      return start ? kmeans.fit_from(*start, points, weights) : kmeans.fit(points, weights);
    };
  }

  std::string name_;
  Algorithm algorithm_;
  std::tuple<Call<float>, Call<double>> calls_;
};

}  // namespace covey::test
