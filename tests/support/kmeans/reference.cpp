#include "support/kmeans/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "covey/core/random.hpp"
#include "covey/kmeans/seeding/mass_tree.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test {
namespace {

template <class T>
struct WeightedRows {
  const Matrix<T>& points;
  std::span<const T> weights;

  [[nodiscard]] Index size() const { return points.rows(); }
  [[nodiscard]] double weight(Index row) const { return weights.empty() ? 1.0 : weights[row]; }
  [[nodiscard]] double distance(Index row, const Matrix<T>& others, Index other) const {
    return reference_distance(&points(row, 0), &others(other, 0), points.cols());
  }
};

template <class T>
Labels label_rows(WeightedRows<T> rows, const Matrix<T>& centroids) {
  Labels labels(rows.size());
  for (Index row = 0; row < rows.size(); ++row) {
    double least = std::numeric_limits<double>::infinity();
    for (Label label = 0; label < centroids.rows(); ++label) {
      const double distance = rows.distance(row, centroids, label);
      if (distance < least) {
        least = distance;
        labels[row] = label;
      }
    }
  }
  return labels;
}

/// Returns the clusters that have no weight, and so no mean.
template <class T>
Labels move_to_means(WeightedRows<T> rows, const Labels& labels, Matrix<T>& centroids) {
  const Index dims = centroids.cols();
  std::vector<Quad> sums(centroids.size());
  std::vector<Quad> weights(centroids.rows());
  for (Index row = 0; row < rows.size(); ++row) {
    const Quad weight = rows.weight(row);
    weights[labels[row]] += weight;
    for (Index col = 0; col < dims; ++col) {
      sums[labels[row] * dims + col] += weight * rows.points(row, col);
    }
  }
  Labels empty;
  for (Label label = 0; label < centroids.rows(); ++label) {
    if (weights[label] == 0) {
      empty.push_back(label);
      continue;
    }
    for (Index col = 0; col < dims; ++col) {
      const auto mean = static_cast<double>(sums[label * dims + col] / weights[label]);
      centroids(label, col) = static_cast<T>(mean);
    }
  }
  return empty;
}

/// The empty clusters take the rows furthest from their centroids, lower labels first among equals.
/// Of the rows with one label and one distance, only the first counts.
template <class T>
void refill(WeightedRows<T> rows, const Labels& labels, const Labels& empty, Matrix<T>& centroids) {
  if (empty.empty()) return;
  std::map<std::pair<double, Label>, Index> furthest;
  for (Index row = 0; row < rows.size(); ++row) {
    const double distance = rows.distance(row, centroids, labels[row]);
    if (rows.weight(row) > 0 && distance > 0) furthest.insert({{-distance, labels[row]}, row});
  }
  std::set<Label> donors;
  std::erase_if(furthest,
                [&](const auto& entry) { return !donors.insert(entry.first.second).second; });
  auto next = furthest.begin();
  for (const Label label : empty) {
    if (next != furthest.end()) centroids.row(label) = rows.points.row(next++->second);
  }
}

/// How much one more centre, at the row `trial`, would lower the SSE.
template <class T>
double gain_of(Index trial, WeightedRows<T> rows, const std::vector<double>& nearest) {
  Quad gain = 0;
  for (Index row = 0; row < rows.size(); ++row) {
    const double distance = rows.distance(row, rows.points, trial);
    if (distance < nearest[row]) gain += rows.weight(row) * (nearest[row] - distance);
  }
  return static_cast<double>(gain);
}

}  // namespace

template <Scalar T>
Clustering<T> reference_lloyd(const Matrix<T>& start, const Matrix<T>& points,
                              std::span<const T> weights, int max_iterations) {
  const WeightedRows<T> rows = {points, weights};
  Clustering<T> fit;
  fit.centroids = start;
  fit.labels = label_rows(rows, fit.centroids);
  fit.stop = Stop::iteration_limit;
  while (fit.iterations < max_iterations && fit.stop != Stop::converged) {
    ++fit.iterations;
    const Labels empty = move_to_means(rows, fit.labels, fit.centroids);
    refill(rows, fit.labels, empty, fit.centroids);
    const Labels before = std::exchange(fit.labels, label_rows(rows, fit.centroids));
    if (fit.labels == before) fit.stop = Stop::converged;
  }

  Quad sse = 0;
  fit.sizes.resize(start.rows());
  for (Index row = 0; row < rows.size(); ++row) {
    sse += rows.weight(row) * rows.distance(row, fit.centroids, fit.labels[row]);
    ++fit.sizes[fit.labels[row]];
  }
  fit.sse = static_cast<double>(sse);
  return fit;
}

template <Scalar T>
Matrix<T> reference_seeding(const Matrix<T>& points, std::span<const T> weights, Index clusters,
                            std::uint64_t seed, int restart) {
  const WeightedRows<T> rows = {points, weights};
  const int trials = 2 + static_cast<int>(std::log(static_cast<double>(clusters)));
  detail::Random random(seed, restart);
  detail::MassTree masses(rows.size(), 1);
  for (Index row = 0; row < rows.size(); ++row) masses.set(row, rows.weight(row));
  masses.refresh_all();

  // If the rows run out, the centres that are left repeat the first.
  Index centre = masses.draw(random.unit());
  Matrix<T> centres = points.row(centre).replicate(clusters, 1);
  std::vector<double> nearest(rows.size(), std::numeric_limits<double>::infinity());
  for (Index next = 1; next < clusters; ++next) {
    for (Index row = 0; row < rows.size(); ++row) {
      nearest[row] = std::min(nearest[row], rows.distance(row, points, centre));
      masses.set(row, rows.weight(row) * nearest[row]);
    }
    masses.refresh_all();
    if (masses.total() == 0) break;

    double most = -1;
    for (int count = 0; count < trials; ++count) {
      const Index trial = masses.draw(random.unit());
      const double gain = gain_of(trial, rows, nearest);
      if (gain > most) {
        most = gain;
        centre = trial;
      }
    }
    centres.row(next) = points.row(centre);
  }
  return centres;
}

template Clustering<float> reference_lloyd(const Matrix<float>&, const Matrix<float>&,
                                           std::span<const float>, int);
template Clustering<double> reference_lloyd(const Matrix<double>&, const Matrix<double>&,
                                            std::span<const double>, int);
template Matrix<float> reference_seeding(const Matrix<float>&, std::span<const float>, Index,
                                         std::uint64_t, int);
template Matrix<double> reference_seeding(const Matrix<double>&, std::span<const double>, Index,
                                          std::uint64_t, int);

}  // namespace covey::test
