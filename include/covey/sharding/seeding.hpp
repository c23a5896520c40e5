#pragma once

// Seeding over shards. A row's draws follow from the seed and its number among all rows, and all
// sums are exact, so the centroids do not depend on how the rows are spread.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "covey/core/random.hpp"
#include "covey/kmeans/label_distances.hpp"
#include "covey/kmeans/queries/labelling.hpp"
#include "covey/sharding/shard.hpp"
#include "covey/sharding/sketch.hpp"

namespace covey::detail {

/// The first `count` rows that have weight. If they run out, the rest repeat the first.
template <Scalar T>
Matrix<T> first_rows(const Shard<T>& shard, Index count) {
  std::vector<Index> rows;
  for (Index row = 0; row < shard.rows() && std::ssize(rows) < count; ++row) {
    if (shard.weight(row) > 0) rows.push_back(shard.first_row() + row);
  }
  return shard.fetch(shard.team().combine(rows, [&](std::vector<Index>& all) {
    all.resize(count, all.front());
    return all;
  }));
}

/// `count` different rows, drawn in proportion to their weights: the first to arrive, if each takes
/// an exponential time at that rate (Efraimidis and Spirakis, 2006). If the rows run out, the rest
/// repeat the first.
template <Scalar T>
Matrix<T> random_rows(const Shard<T>& shard, Index count, std::uint64_t key) {
  struct Arrival {
    double time;
    Index row;
  };
  const auto keep_first = [count](std::vector<Arrival>& arrivals) {
    std::sort(arrivals.begin(), arrivals.end(), [](const Arrival& a, const Arrival& b) {
      return a.time < b.time || (a.time == b.time && a.row < b.row);
    });
    if (std::ssize(arrivals) > count) arrivals.resize(count);
  };

  std::vector<Arrival> arrivals;
  double latest = std::numeric_limits<double>::infinity();
  for (Index row = 0; row < shard.rows(); ++row) {
    if (shard.weight(row) == 0) continue;
    const Index number = shard.first_row() + row;
    const double slowness = shard.whole().weights.largest / shard.weight(row);
    // A unit in (0, 1), so that no time is 0 times infinity.
    const double unit = std::max(Random(key, number).unit(), 0x1p-54);
    if (unit * slowness > latest) continue;  // -log(1 - u) is at least u
    arrivals.push_back({-std::log1p(-unit) * slowness, number});
    if (std::ssize(arrivals) == 2 * count) {
      keep_first(arrivals);
      latest = arrivals.back().time;
    }
  }
  return shard.fetch(shard.team().combine(arrivals, [&](std::vector<Arrival>& all) {
    keep_first(all);
    std::vector<Index> rows(count, all[0].row);
    for (std::size_t i = 0; i < all.size(); ++i) rows[i] = all[i].row;
    return rows;
  }));
}

/// k-means|| (Bahmani et al., 2012). In each of a few rounds, every row becomes a candidate with a
/// chance in proportion to its weight times its squared distance to the candidates so far.
template <Scalar T>
class ParallelSeeding {
 public:
  ParallelSeeding(const Shard<T>& shard, Index clusters)
      : shard_(shard),
        clusters_(clusters),
        rows_(shard.has_weight() ? shard.rows() : 0),
        distances_(rows_, std::numeric_limits<double>::infinity()),
        owners_(rows_) {}

  /// The candidates, each with the weight of the rows that are nearest to it. At least `clusters`
  /// of them differ, unless every row lies on one.
  Sketch<T> sketch(Random& random) {
    admit(random_rows(shard_, 1, random.bits()));
    for (int round = 0;; ++round) {
      const double mass = total_mass();
      if (mass == 0 || (round >= rounds && count_distinct() >= clusters_)) break;
      admit(shard_.fetch(shard_.team().join(draw(mass, random.bits()))));
    }
    return {candidates_, weigh()};
  }

 private:
  static constexpr int rounds = 5;

  void admit(const Matrix<T>& fresh) {
    const Index first = std::ssize(candidates_) / shard_.cols();
    candidates_.insert(candidates_.end(), fresh.data(), fresh.data() + fresh.size());
    if (rows_ == 0 || fresh.rows() == 0) return;
    const Dataset<T>& data = shard_.data();
    const CentroidIndex<T> index(fresh, data.kernels(), data.threads(), data.magnitudes().largest);
    const Labels nearest = fresh.rows() == 1 ? Labels(rows_) : label_queries(index, data);
    visit_label_distances(data, nearest, fresh, [&](Range range, const double* distances, int) {
      for (Index row = range.first; row < range.last; ++row) {
        if (distances[row - range.first] >= distances_[row]) continue;
        distances_[row] = distances[row - range.first];
        owners_[row] = first + nearest[row];
      }
    });
  }

  [[nodiscard]] double mass_of(Index row) const { return shard_.weight(row) * distances_[row]; }

  [[nodiscard]] double total_mass() const {
    ExactSum sum;
    for (Index row = 0; row < rows_; ++row) sum.add(mass_of(row));
    return shard_.team().total(sum);
  }

  [[nodiscard]] std::vector<Index> draw(double mass, std::uint64_t key) const {
    const auto expected = static_cast<double>(std::max<Index>(clusters_, 16));
    std::vector<Index> drawn;
    for (Index row = 0; row < rows_; ++row) {
      const Index number = shard_.first_row() + row;
      if (Random(key, number).unit() < mass_of(row) / mass * expected) drawn.push_back(number);
    }
    return drawn;
  }

  /// Weights are rounded up to whole multiples of a quantum, so that their sums are exact.
  [[nodiscard]] std::vector<double> weigh() const {
    const Extent& whole = shard_.whole();
    const auto spare = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(whole.rows)));
    const double quanta = std::ldexp(1.0, 53 - spare);
    std::vector<double> weights(candidates_.size() / shard_.cols());
    for (Index row = 0; row < rows_; ++row) {
      if (shard_.weight(row) == 0) continue;
      const double share = shard_.weight(row) / whole.weights.largest;
      weights[owners_[row]] += std::max(1.0, std::ceil(share * quanta));
    }
    shard_.team().sum(weights);
    return weights;
  }

  /// Of equal candidates, only the first owns any rows.
  [[nodiscard]] Index count_distinct() const {
    const std::vector<double> weights = weigh();
    return std::ssize(weights) - std::count(weights.begin(), weights.end(), 0.0);
  }

  const Shard<T>& shard_;
  Index clusters_;
  Index rows_;
  std::vector<T> candidates_;
  std::vector<double> distances_;  // squared, from each row to its nearest candidate
  std::vector<Index> owners_;      // that candidate
};

}  // namespace covey::detail
