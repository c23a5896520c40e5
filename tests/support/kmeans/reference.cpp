#include "support/kmeans/reference.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "covey/core/exact_sum.hpp"
#include "covey/core/random.hpp"
#include "covey/kmeans/seeding/mass_tree.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test {
namespace {

template <class T>
struct WeightedRows {
  const Matrix<T>& points;
  std::span<const T> weights;
  Metric metric;

  [[nodiscard]] Index size() const { return points.rows(); }
  [[nodiscard]] double weight(Index row) const { return weights.empty() ? 1.0 : weights[row]; }
  [[nodiscard]] double distance(Index row, const Matrix<T>& others, Index other) const {
    return reference_distance(&points(row, 0), &others(other, 0), points.cols(), metric);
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

/// Returns whether the row has a direction.
template <class T>
bool to_direction(T* row, Index dims) {
  const std::vector<T> origin(dims);
  const double squares = reference_distance(row, origin.data(), dims);
  if (squares < 1e-300) return false;
  const double rounding =
      4.0 * std::numeric_limits<T>::epsilon() + static_cast<double>(dims + 16) * DBL_EPSILON;
  const double factor = std::abs(squares - 1) <= rounding ? 1 : 1 / std::sqrt(squares);
  for (Index col = 0; col < dims; ++col) row[col] = static_cast<T>(row[col] * factor);
  return true;
}

/// The middle of the interval that has no more than half of the weight on either side of it.
template <class T>
T median_of(std::vector<std::pair<T, double>> values) {
  std::sort(values.begin(), values.end());
  // Weights have 53 bits and may be 2^80 apart, which is too much for a `Quad`.
  const auto sum = [&](std::size_t first, std::size_t last) {
    detail::ExactSum weight;
    for (std::size_t i = first; i < last; ++i) weight.add(values[i].second);
    return weight;
  };
  const auto balance_after = [&](std::size_t i) {
    return compare(sum(0, i + 1), sum(i + 1, values.size()));
  };
  std::size_t low = 0;
  for (std::size_t high = values.size() - 1; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (balance_after(middle) >= 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  const T upper = values[balance_after(low) == 0 ? low + 1 : low].first;
  return static_cast<T>((Quad{values[low].first} + upper) / 2) + 0;  // -0 counts as 0
}

/// Returns the clusters that have no weight, and so no median.
template <class T>
Labels move_to_medians(WeightedRows<T> rows, const Labels& labels, Matrix<T>& centroids) {
  std::vector<std::vector<Index>> members(centroids.rows());
  for (Index row = 0; row < rows.size(); ++row) {
    if (rows.weight(row) > 0) members[labels[row]].push_back(row);
  }
  Labels empty;
  for (Label label = 0; label < centroids.rows(); ++label) {
    if (members[label].empty()) {
      empty.push_back(label);
      continue;
    }
    for (Index col = 0; col < centroids.cols(); ++col) {
      std::vector<std::pair<T, double>> values;
      for (const Index row : members[label])
        values.emplace_back(rows.points(row, col), rows.weight(row));
      centroids(label, col) = median_of(std::move(values));
    }
  }
  return empty;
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
    std::vector<T> mean(dims);
    for (Index col = 0; col < dims; ++col) {
      mean[col] = static_cast<T>(static_cast<double>(sums[label * dims + col] / weights[label]));
    }
    if (rows.metric != Metric::cosine() || to_direction(mean.data(), dims)) {
      std::copy(mean.begin(), mean.end(), &centroids(label, 0));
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
Matrix<T> reference_directions(Matrix<T> points) {
  for (Index row = 0; row < points.rows(); ++row) to_direction(&points(row, 0), points.cols());
  return points;
}

template <Scalar T>
Clustering<T> reference_lloyd(const Matrix<T>& start, const Matrix<T>& points,
                              std::span<const T> weights, int max_iterations, Metric metric) {
  const WeightedRows<T> rows = {points, weights, metric};
  Clustering<T> fit;
  fit.centroids = start;
  fit.labels = label_rows(rows, fit.centroids);
  fit.stop = Stop::iteration_limit;
  while (fit.iterations < max_iterations && fit.stop != Stop::converged) {
    ++fit.iterations;
    const Labels empty = metric == Metric::manhattan()
                             ? move_to_medians(rows, fit.labels, fit.centroids)
                             : move_to_means(rows, fit.labels, fit.centroids);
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
  fit.sse = static_cast<double>(metric == Metric::cosine() ? sse / 2 : sse);
  return fit;
}

template <Scalar T>
Matrix<T> reference_seeding(const Matrix<T>& points, std::span<const T> weights, Index clusters,
                            std::uint64_t seed, int restart, Metric metric) {
  const WeightedRows<T> rows = {points, weights, metric};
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

template Matrix<float> reference_directions(Matrix<float>);
template Matrix<double> reference_directions(Matrix<double>);
template Clustering<float> reference_lloyd(const Matrix<float>&, const Matrix<float>&,
                                           std::span<const float>, int, Metric);
template Clustering<double> reference_lloyd(const Matrix<double>&, const Matrix<double>&,
                                            std::span<const double>, int, Metric);
template Matrix<float> reference_seeding(const Matrix<float>&, std::span<const float>, Index,
                                         std::uint64_t, int, Metric);
template Matrix<double> reference_seeding(const Matrix<double>&, std::span<const double>, Index,
                                          std::uint64_t, int, Metric);

}  // namespace covey::test
