#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "covey/backend/problem.hpp"
#include "covey/core/exact_sum.hpp"
#include "covey/core/random.hpp"
#include "covey/kmeans/seeding/mass_tree.hpp"
#include "covey/kmeans/seeding/seed_screen.hpp"

namespace covey::detail {

/// 2 + ln k, rounded down. No power of e is near enough to a whole number for libraries to differ.
inline Index trial_count(Index clusters) {
  return std::min(most_trials, 2 + static_cast<Index>(std::log(static_cast<double>(clusters))));
}

/// Greedy k-means++ (Arthur and Vassilvitskii, 2007). Each centre is the trial that lowers the SSE
/// most, or the first of equals, among trials drawn in proportion to weight times squared distance.
///
/// Masses and gains are exact. The screen only says which of them cannot matter, so it has no say
/// in the result.
template <Scalar T>
class KMeansPlusPlus {
 public:
  /// `masses` starts with the weights.
  KMeansPlusPlus(const Problem<T>& problem, SeedScreen& screen, MassTree& masses)
      : data_(problem.data()),
        clusters_(problem.clusters()),
        trial_count_(trial_count(clusters_)),
        screen_(screen),
        masses_(masses),
        nearest_(data_.rows(), std::numeric_limits<double>::infinity()),
        changed_(data_.threads()) {}

  /// The rows of the centres. They are fewer than asked for if every row lies on one of them.
  std::vector<Index> choose(Random& random) {
    std::vector<Index> centres;
    centres.reserve(clusters_);
    centres.push_back(masses_.draw(random.unit()));
    std::array<Index, most_trials> rows{};
    const std::span trials(rows.data(), trial_count_);
    for (Index best = 0; std::ssize(centres) < clusters_; centres.push_back(trials[best])) {
      accept(best, centres.back());
      if (masses_.total() == 0) break;
      for (Index& row : trials) row = masses_.draw(random.unit());
      best = best_of(trials);
    }
    return centres;
  }

 private:
  /// The rows whose masses one worker has changed, until they are too many to refresh one by one.
  struct Changes {
    std::vector<Index> rows;
    Index count = 0;
  };

  Index best_of(std::span<const Index> trials) {
    std::array<GainBounds, most_trials> gains{};
    screen_.score(trials, {gains.data(), trials.size()});
    double sure_gain = 0;
    if (can_bound_gains(data_)) {
      for (const GainBounds& gain : gains) sure_gain = std::max(sure_gain, gain.low);
    }

    std::array<Index, most_trials> rivals{};
    Index rival_count = 0;
    for (Index trial = 0; trial < trial_count_; ++trial) {
      const auto is_same_point = [&](Index rival) {
        const HeldRows<T> point = data_.read(trials[trial]);
        return std::equal(point.data, point.data + point.dims, data_.read(trials[rival]).data);
      };
      if (gains[trial].high >= sure_gain &&
          std::none_of(rivals.begin(), rivals.begin() + rival_count, is_same_point)) {
        rivals[rival_count++] = trial;
      }
    }
    if (rival_count == 1) return rivals[0];

    Index best = 0;
    double most = -1;
    for (const Index trial : std::span(rivals.data(), rival_count)) {
      const double gain = exact_gain(trial, trials[trial]);
      if (gain > most) {
        most = gain;
        best = trial;
      }
    }
    return best;
  }

  /// Writes what each row's distance to its nearest centre would be with one more at `centre`.
  void measure(std::span<const Index> rows, Index centre, double* distances) const {
    if (data_.has_points()) {
      data_.row_kernels().distances_to(data_.block({0, data_.rows()}), rows.data(),
                                       std::ssize(rows), data_.row(centre), distances);
    } else if (!rows.empty()) {
      const HeldRows<T> point = data_.read(centre);
      data_.visit(rows, [&](Index first, simd::Rows<T> piece) {
        for (Index i = 0; i < piece.count; ++i) {
          distances[first + i] = data_.distance(piece.data + i * piece.stride, point.data);
        }
      });
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      distances[i] = std::min(distances[i], nearest_[rows[i]]);
    }
  }

  double exact_gain(Index trial, Index centre) {
    PerWorker<ExactSum> sums(data_.threads());
    screen_.visit_closer(trial, [&](std::span<const Index> rows, double* distances, int worker) {
      measure(rows, centre, distances);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        sums[worker].add(data_.weight(rows[i]) * (nearest_[rows[i]] - distances[i]));
      }
    });
    return total(sums);
  }

  void accept(Index trial, Index centre) {
    screen_.accept(trial, centre, [&](std::span<const Index> rows, double* distances, int worker) {
      measure(rows, centre, distances);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        nearest_[rows[i]] = distances[i];
        masses_.set(rows[i], data_.weight(rows[i]) * distances[i]);
      }
      Changes& changes = changed_[worker];
      changes.count += std::ssize(rows);
      if (!masses_.is_many(changes.count)) {
        changes.rows.insert(changes.rows.end(), rows.begin(), rows.end());
      }
    });

    Index count = 0;
    changed_.for_each([&](const Changes& changes) { count += changes.count; });
    if (masses_.is_many(count)) masses_.refresh_all();
    changed_.for_each([&](Changes& changes) {
      if (!masses_.is_many(count)) {
        for (const Index row : changes.rows) masses_.refresh(row);
      }
      changes.rows.clear();
      changes.count = 0;
    });
  }

  const Dataset<T>& data_;
  Index clusters_;
  Index trial_count_;
  SeedScreen& screen_;
  MassTree& masses_;
  Buffer<double> nearest_;  // each row's exact squared distance to its nearest centre
  PerWorker<Changes> changed_;
};

}  // namespace covey::detail
