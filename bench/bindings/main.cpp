// Times each call from C++, C and Fortran in alternating runs, and prints the least time of each.
// Usage: covey_bindings_bench [TEXT], for only the rows whose names have that text.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <tuple>

#include "covey.h"
#include "covey/covey.hpp"

template <class T>
using FortranCall = void(int call, const T* x, int d, int n, bool is_by_columns, const T* weights,
                         int k, T* centroids, double eps, const covey::Label* given,
                         covey::Label* labels, double* reals);

// calls.f90
extern "C" {
FortranCall<float> fortran_call_float;
FortranCall<double> fortran_call_double;
}

namespace {

using covey::Labels;
using covey::Matrix;

enum class Call { kmeans, predict, summarize, dbscan, optics };
constexpr const char* call_names[] = {"k-means", "prediction", "summary", "DBSCAN", "OPTICS"};
constexpr int clusters = 23;

template <class T>
auto by_type(auto* for_float, auto* for_double) {
  return std::get < std::is_same_v<T, float> ? 0 : 1 > (std::tuple(for_float, for_double));
}

template <class T>
Matrix<T> make_groups(int rows, int cols) {
  std::mt19937 engine(1);
  std::normal_distribution<T> normal;
  const auto draw = [&] { return normal(engine); };
  const Matrix<T> centres = 5 * Matrix<T>::NullaryExpr(clusters, cols, draw);
  Matrix<T> points = Matrix<T>::NullaryExpr(rows, cols, draw);
  for (int row = 0; row < rows; ++row) points.row(row) += centres.row(row % clusters);
  return points;
}

/// One call on one input, in each language.
template <class T>
class Case {
 public:
  Case(Call call, int rows, bool is_weighted, bool is_by_columns)
      : call_(call),
        rows_(rows),
        cols_(call >= Call::dbscan ? 2 : 19),
        is_by_columns_(is_by_columns),
        eps_(20 / std::sqrt(rows)),
        stored_(make_groups<T>(rows, cols_)),
        centroids_(stored_.topRows(clusters)),
        labels_(rows),
        reals_(std::max(rows, clusters * cols_)) {
    if (is_by_columns) stored_.transposeInPlace();
    for (int row = 0; row < rows; ++row) {
      if (is_weighted) weights_.push_back(static_cast<T>(1 + row % 7) / 4);
      given_.push_back(1 + row % clusters);
    }
  }

  void from_cpp() {
    const covey::Points<T> points(stored_.data(), rows_, cols_, is_by_columns_ ? 1 : cols_,
                                  is_by_columns_ ? rows_ : 1);
    if (call_ == Call::kmeans) {
      labels_ = covey::KMeans<T>({.clusters = clusters}).fit(points, weights_).labels;
    } else if (call_ == Call::predict) {
      labels_ = covey::Codebook<T>(centroids_).nearest(points);
    } else if (call_ == Call::summarize) {
      reals_[0] = covey::summarize(points, given_, weights_).sse[0];
    } else if (call_ == Call::dbscan) {
      labels_ = covey::dbscan(points, {.eps = eps_}, weights_).labels;
    } else {
      labels_ = covey::optics(points).order;
    }
  }

  void from_c() {
    if (call_c() != COVEY_OK) throw std::runtime_error(covey_last_error());
  }

  void from_fortran() {
    by_type<T>(fortran_call_float, fortran_call_double)(
        static_cast<int>(call_), stored_.data(), cols_, rows_, is_by_columns_, weights(), clusters,
        centroids_.data(), eps_, given_.data(), labels_.data(), reals_.data());
  }

 private:
  [[nodiscard]] const T* weights() const { return weights_.empty() ? nullptr : weights_.data(); }

  covey_status call_c() {
    covey_kmeans_options options = covey_kmeans_defaults();
    covey_density_options density = covey_density_defaults();
    options.layout = density.layout = is_by_columns_ ? COVEY_BY_DIMENSION : COVEY_BY_POINT;
    const T* x = stored_.data();
    covey::Label* labels = labels_.data();
    switch (call_) {
      case Call::kmeans:
        return by_type<T>(covey_kmeans_float, covey_kmeans_double)(
            x, rows_, cols_, weights(), clusters, nullptr, &options, centroids_.data(), labels,
            nullptr);
      case Call::predict:
        return by_type<T>(covey_predict_with_float, covey_predict_with_double)(
            x, rows_, cols_, centroids_.data(), clusters, &options, labels);
      case Call::summarize:
        return by_type<T>(covey_summarize_with_float, covey_summarize_with_double)(
            x, rows_, cols_, weights(), given_.data(), 1, clusters, &options, reals_.data(),
            nullptr, nullptr);
      case Call::dbscan:
        return by_type<T>(covey_dbscan_float, covey_dbscan_double)(
            x, rows_, cols_, weights(), eps_, &density, labels, nullptr, nullptr);
      default:
        return by_type<T>(covey_optics_float, covey_optics_double)(
            x, rows_, cols_, &density, labels, reals_.data(), nullptr, nullptr, nullptr, nullptr);
    }
  }

  Call call_;
  int rows_;
  int cols_;
  bool is_by_columns_;
  double eps_;
  Matrix<T> stored_;
  Matrix<T> centroids_;
  std::vector<T> weights_;
  Labels given_;
  Labels labels_;
  std::vector<double> reals_;
};

template <class T>
void compare(const std::string& name, Case<T> one) {
  using Clock = std::chrono::steady_clock;
  constexpr std::array languages = {&Case<T>::from_cpp, &Case<T>::from_c, &Case<T>::from_fortran};
  std::array<double, 3> least = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  const auto end = Clock::now() + std::chrono::milliseconds(300);
  for (int turn = 0; turn < 15 || Clock::now() < end; ++turn) {
    const auto began = Clock::now();
    std::invoke(languages[turn % 3], one);
    const std::chrono::duration<double, std::milli> elapsed = Clock::now() - began;
    least[turn % 3] = std::min(least[turn % 3], elapsed.count());
  }
  std::printf("| %s | %.4g ms | %+.1f%% | %+.1f%% |\n", name.c_str(), least[0],
              100 * (least[1] / least[0] - 1), 100 * (least[2] / least[0] - 1));
}

template <class T>
void compare_all(Call call, int rows, const std::string& wanted) {
  for (const bool is_weighted : {false, true}) {
    if (is_weighted && (call == Call::predict || call == Call::optics)) continue;
    for (const bool is_by_columns : {false, true}) {
      const std::string name =
          std::string(call_names[static_cast<int>(call)]) + ", " + std::to_string(rows) +
          " rows, " + (std::is_same_v<T, float> ? "float" : "double") +
          (is_weighted ? ", weighted" : "") + (is_by_columns ? ", by columns" : "");
      if (name.find(wanted) == std::string::npos) continue;
      compare(name, Case<T>(call, rows, is_weighted, is_by_columns));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string wanted = argc > 1 ? argv[1] : "";
  std::puts("| Call | C++ | C | Fortran |\n|---|---|---|---|");
  for (const Call call :
       {Call::kmeans, Call::predict, Call::summarize, Call::dbscan, Call::optics}) {
    for (const int rows : {200, 30'000, 300'000}) {
      compare_all<float>(call, rows, wanted);
      compare_all<double>(call, rows, wanted);
    }
  }
}
