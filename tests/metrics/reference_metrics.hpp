#pragma once

// The metrics by their definitions.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "covey/core/points.hpp"
#include "covey/core/random.hpp"
#include "support/reference_arithmetic.hpp"

namespace covey::test {

/// Uniform from `least` to `greatest`.
inline Labels random_labels(Index rows, Label least, Label greatest, std::uint64_t seed) {
  detail::Random random(seed);
  Labels labels(rows);
  for (Label& label : labels)
    label = least + static_cast<Label>(random.below(greatest - least + 1));
  return labels;
}

/// The metrics that take points, with 113 bits wherever digits could cancel.
class ReferenceMetrics {
 public:
  template <class T>
  ReferenceMetrics(const Matrix<T>& points, const Labels& labels, const std::vector<T>& weights)
      : rows_(points.rows()) {
    for (Index row = 0; row < rows_; ++row) {
      const Quad weight = weights.empty() ? 1 : weights[row];
      if (labels[row] == noise || weight == 0) continue;
      const Member member = {row, weight, Point(&points(row, 0), &points(row, 0) + points.cols())};
      clusters_[labels[row]].push_back(member);
      everything_.push_back(member);
    }
  }

  [[nodiscard]] double sse() const {
    Quad sum = 0;
    for (const auto& [label, cluster] : clusters_) {
      const Point centre = mean(cluster);
      for (const Member& member : cluster) sum += member.weight * squared(member.point, centre);
    }
    return static_cast<double>(sum);
  }

  [[nodiscard]] double calinski_harabasz() const {
    const Point centre = mean(everything_);
    Quad between = 0;
    for (const auto& [label, cluster] : clusters_)
      between += weight(cluster) * squared(mean(cluster), centre);
    const auto count = static_cast<double>(clusters_.size());
    return static_cast<double>(between / (count - 1) / (sse() / (weight(everything_) - count)));
  }

  [[nodiscard]] double davies_bouldin() const {
    std::vector<Point> means;
    std::vector<double> spreads;
    for (const auto& [label, cluster] : clusters_) {
      means.push_back(mean(cluster));
      spreads.push_back(static_cast<double>(distance_sum(means.back(), cluster) / weight(cluster)));
    }
    double sum = 0;
    for (std::size_t i = 0; i < means.size(); ++i) {
      double worst = 0;
      for (std::size_t j = 0; j < means.size(); ++j) {
        if (j != i)
          worst = std::max(worst, (spreads[i] + spreads[j]) / distance(means[i], means[j]));
      }
      sum += worst;
    }
    return sum / static_cast<double>(means.size());
  }

  [[nodiscard]] std::vector<double> silhouette_values() const {
    std::vector<double> values(rows_, std::numeric_limits<double>::quiet_NaN());
    for (const auto& [label, cluster] : clusters_) {
      for (const Member& member : cluster) values[member.row] = silhouette(member, cluster);
    }
    return values;
  }

 private:
  using Point = std::vector<Quad>;

  struct Member {
    Index row;
    Quad weight;
    Point point;
  };
  using Cluster = std::vector<Member>;

  static Quad squared(const Point& a, const Point& b) {
    Quad sum = 0;
    for (std::size_t col = 0; col < a.size(); ++col) sum += (a[col] - b[col]) * (a[col] - b[col]);
    return sum;
  }

  static double distance(const Point& a, const Point& b) {
    return static_cast<double>(std::sqrt(static_cast<long double>(squared(a, b))));
  }

  static Quad weight(const Cluster& cluster) {
    Quad sum = 0;
    for (const Member& member : cluster) sum += member.weight;
    return sum;
  }

  static Point mean(const Cluster& cluster) {
    Point sum(cluster[0].point.size());
    for (const Member& member : cluster) {
      for (std::size_t col = 0; col < sum.size(); ++col)
        sum[col] += member.weight * member.point[col];
    }
    const Quad total = weight(cluster);
    for (Quad& value : sum) value /= total;
    return sum;
  }

  static Quad distance_sum(const Point& point, const Cluster& cluster) {
    Quad sum = 0;
    for (const Member& member : cluster) sum += member.weight * distance(point, member.point);
    return sum;
  }

  [[nodiscard]] double silhouette(const Member& member, const Cluster& own) const {
    const Quad others = weight(own) - std::min<Quad>(member.weight, 1);
    if (others == 0) return 0;
    const Quad a = distance_sum(member.point, own) / others;
    Quad b = std::numeric_limits<double>::infinity();
    for (const auto& [label, cluster] : clusters_) {
      if (&cluster != &own) b = std::min(b, distance_sum(member.point, cluster) / weight(cluster));
    }
    return a == b ? 0 : static_cast<double>((b - a) / std::max(a, b));
  }

  Index rows_;
  std::map<Label, Cluster> clusters_;
  Cluster everything_;
};

struct ReferenceAgreement {
  double rand_index;
  double adjusted_rand_index;
  double normalized_mutual_info;
};

inline ReferenceAgreement reference_agreement(const Labels& first, const Labels& second) {
  std::map<Label, long double> first_sizes;
  std::map<Label, long double> second_sizes;
  std::map<std::pair<Label, Label>, long double> cells;
  for (std::size_t row = 0; row < first.size(); ++row) {
    ++first_sizes[first[row]];
    ++second_sizes[second[row]];
    ++cells[{first[row], second[row]}];
  }
  const auto rows = static_cast<long double>(first.size());
  const auto pairs = [](const auto& sizes) {
    long double sum = 0;
    for (const auto& [key, size] : sizes) sum += size * (size - 1) / 2;
    return sum;
  };
  const auto entropy = [&](const auto& sizes) {
    long double sum = 0;
    for (const auto& [key, size] : sizes) sum -= size / rows * std::log(size / rows);
    return sum;
  };
  long double information = 0;
  for (const auto& [cell, size] : cells) {
    information +=
        size / rows * std::log(rows * size / first_sizes[cell.first] / second_sizes[cell.second]);
  }
  const long double all = rows * (rows - 1) / 2;
  const long double most = (pairs(first_sizes) + pairs(second_sizes)) / 2;
  const long double expected = pairs(first_sizes) * pairs(second_sizes) / all;
  return {static_cast<double>(1 - 2 * (most - pairs(cells)) / all),
          static_cast<double>((pairs(cells) - expected) / (most - expected)),
          static_cast<double>(2 * information / (entropy(first_sizes) + entropy(second_sizes)))};
}

}  // namespace covey::test
