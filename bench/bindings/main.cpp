// Times each call from C++, C and Fortran in alternating runs, and prints the least time of each.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <stdexcept>

#include "covey.h"
#include "covey/covey.hpp"

// calls.f90
extern "C" {
void fortran_kmeans(const float* x, int d, int n, float* centroids, int k, covey::Label* labels);
void fortran_predict(const float* x, int d, int n, const float* centroids, int k,
                     covey::Label* labels);
void fortran_summarize(const float* x, int d, int n, const covey::Label* labels, double* means,
                       int k);
void fortran_dbscan(const float* x, int d, int n, double eps, covey::Label* labels);
void fortran_optics(const float* x, int d, int n, covey::Label* order, double* reachability);
}

namespace {

using Call = std::function<void()>;

covey::Matrix<float> make_groups(int rows, int cols, int groups) {
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  const auto draw = [&] { return normal(engine); };
  const covey::Matrix<float> centres = 10 * covey::Matrix<float>::NullaryExpr(groups, cols, draw);
  covey::Matrix<float> points = covey::Matrix<float>::NullaryExpr(rows, cols, draw);
  for (int row = 0; row < rows; ++row) points.row(row) += centres.row(row % groups);
  return points;
}

void succeed(covey_status status) {
  if (status != COVEY_OK) throw std::runtime_error(covey_last_error());
}

void compare(const char* name, const std::array<Call, 3>& calls) {
  using Clock = std::chrono::steady_clock;
  std::array<double, 3> least = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  const auto end = Clock::now() + std::chrono::seconds(3);
  for (int turn = 0; turn < 15 || Clock::now() < end; ++turn) {
    const auto began = Clock::now();
    calls[turn % 3]();
    const std::chrono::duration<double, std::milli> elapsed = Clock::now() - began;
    least[turn % 3] = std::min(least[turn % 3], elapsed.count());
  }
  std::printf("| %s | %.2f ms | %+.1f%% | %+.1f%% |\n", name, least[0],
              100 * (least[1] / least[0] - 1), 100 * (least[2] / least[0] - 1));
}

}  // namespace

int main() {
  constexpr int n = 200'000;
  constexpr int d = 32;
  constexpr int k = 64;
  constexpr double eps = 0.05;
  const covey::Matrix<float> points = make_groups(n, d, k);
  const covey::Matrix<float> plane = make_groups(n, 2, 20);
  const covey::KMeans<float> kmeans({.clusters = k});
  const auto fit = kmeans.fit(points);
  covey::Labels from_one = fit.labels;
  for (covey::Label& label : from_one) ++label;

  const float* x = points.data();
  covey::Matrix<float> centroids = fit.centroids;
  covey::Matrix<double> means(k, d);
  covey::Labels labels(n);
  std::vector<double> reachability(n);
  covey::Summary<> summary;

  std::puts("| Call | C++ | C | Fortran |\n|---|---|---|---|");
  compare("k-means", {[&] { labels = kmeans.fit(points).labels; },
                      [&] {
                        succeed(covey_kmeans_float(x, n, d, nullptr, k, nullptr, nullptr,
                                                   centroids.data(), labels.data(), nullptr));
                      },
                      [&] { fortran_kmeans(x, d, n, centroids.data(), k, labels.data()); }});
  compare("Prediction",
          {[&] { labels = fit.predict(points); },
           [&] { succeed(covey_predict_float(x, n, d, centroids.data(), k, 0, labels.data())); },
           [&] { fortran_predict(x, d, n, centroids.data(), k, labels.data()); }});
  compare("Summary", {[&] { summary = covey::summarize(points, fit.labels); },
                      [&] {
                        succeed(covey_summarize_float(x, n, d, nullptr, fit.labels.data(), 0, k, 0,
                                                      means.data(), nullptr, nullptr));
                      },
                      [&] { fortran_summarize(x, d, n, from_one.data(), means.data(), k); }});
  compare("DBSCAN", {[&] { labels = covey::dbscan(plane, {.eps = eps}).labels; },
                     [&] {
                       succeed(covey_dbscan_float(plane.data(), n, 2, nullptr, eps, nullptr,
                                                  labels.data(), nullptr, nullptr));
                     },
                     [&] { fortran_dbscan(plane.data(), 2, n, eps, labels.data()); }});
  compare("OPTICS",
          {[&] { labels = covey::optics(plane).order; },
           [&] {
             succeed(covey_optics_float(plane.data(), n, 2, nullptr, labels.data(),
                                        reachability.data(), nullptr, nullptr, nullptr, nullptr));
           },
           [&] { fortran_optics(plane.data(), 2, n, labels.data(), reachability.data()); }});
}
