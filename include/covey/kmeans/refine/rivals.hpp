#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>

#include "covey/backend/problem.hpp"
#include "covey/backend/tiles/tile_set.hpp"
#include "covey/core/rounded.hpp"
#include "covey/kmeans/neighbor_list.hpp"

namespace covey::detail {

/// A point of weight w that joins a cluster of weight W, and so pulls its mean along, adds w times
/// this times its squared distance to the SSE.
inline double joining_factor(double cluster_weight, double weight) {
  return cluster_weight > 0 ? cluster_weight / (cluster_weight + weight) : 0;
}

/// Finds, for each of some points, the other cluster that it would cost least to join: its rival.
/// The points may be rows, for Hartigan's moves, or whole clusters, for Ward's merges.
template <Scalar T>
class RivalSearch {
 public:
  /// A point's weight and cluster, and the cost that a rival must stay below. Costs are for a unit
  /// of that weight.
  struct Query {
    double weight;
    Label own;
    double limit;
  };

  /// Gives the query of a row, whose values it is shown.
  using Asker = FunctionRef<Query(Index, const T*)>;

  /// `weights` has one for each centroid. Both must outlive the search.
  [[gnu::cold]] RivalSearch(Problem<T>& problem, const Matrix<T>& centroids, const double* weights)
      : problem_(problem),
        matrix_(centroids),
        centroids_("centroids", centroids, {}, problem.data().kernels(),
                   assignment_threads(problem.data().threads(), centroids, centroids.rows())),
        weights_(weights),
        least_weight_(*std::min_element(weights, weights + centroids.rows())) {}

  /// Writes each row's rival and its cost: the lowest of equal ones, or `noise` if there is none.
  void for_rows(Asker query, Neighbor* rivals) const {
    search({problem_.data(), problem_.quantized(), query, rivals});
  }

  /// The same for each cluster as a whole. Of two or more, each has a rival.
  [[gnu::cold]] void for_clusters(Neighbor* rivals) const {
    QuantizedBlocks<T> blocks(centroids_, problem_.frame(), false);
    const auto query = [&](Index cluster, const T*) -> Query {
      return {weights_[cluster], static_cast<Label>(cluster), std::numeric_limits<double>::max()};
    };
    search({centroids_, blocks, query, rivals});
  }

 private:
  struct Task {
    const Dataset<T>& points;
    QuantizedBlocks<T>& blocks;
    Asker query;
    Neighbor* rivals;
  };

  /// The search for one point.
  struct Contest {
    const T* point;
    Query query;
    Neighbor rival;
    float radius;  ///< no centroid beyond it can win
  };

  /// `length_above` has room for the rounding of the factors and of this quotient.
  [[nodiscard, gnu::noinline]] float radius(const Contest& contest, double cluster_weight) const {
    const double factor = joining_factor(cluster_weight, contest.query.weight);
    return factor > 0 ? problem_.frame().length_above(contest.rival.distance / factor)
                      : std::numeric_limits<float>::infinity();
  }

  [[nodiscard]] Contest open(const Task& task, Index row, const T* point) const {
    const Query query = task.query(row, point);
    Contest contest = {point, query, {query.limit, noise}, 0};
    if (query.limit > 0) contest.radius = radius(contest, least_weight_);
    return contest;
  }

  [[gnu::noinline]] float offer(Contest& contest, Label label) const {
    if (label == contest.query.own) return contest.radius;
    const double cost = joining_factor(weights_[label], contest.query.weight) *
                        centroids_.distance(contest.point, &matrix_(label, 0));
    if (Neighbor{cost, label} < contest.rival) {
      contest.rival = {cost, label};
      contest.radius = radius(contest, least_weight_);
    }
    return contest.radius;
  }

  [[gnu::cold]] void search(const Task& task) const {
    if (matrix_.rows() >= 512 && suits_tree(matrix_.cols(), matrix_.rows(), 1)) {
      const KdTree tree(centroids_, problem_.frame(), 32);
      task.blocks.for_each([&](Range range, int) { search_tree(task, range, tree); });
    } else {
      TileSet tiles = TileSet::for_dense_search(matrix_.rows(), matrix_.cols());
      tiles.load(matrix_, problem_.frame(), centroids_.kernels(), centroids_.threads());
      task.blocks.for_each([&](Range range, int worker) {
        search_tiles(task, range, task.blocks.rows(range, worker), tiles.all());
      });
    }
  }

  void search_tree(const Task& task, Range range, const KdTree& tree) const {
    const HeldRows<T> points = task.points.read(range);
    Buffer<float> mapped(points.dims);
    for (Index i = 0; i < range.size(); ++i) {
      Contest contest = open(task, range.first + i, points.data + i * points.stride);
      problem_.frame().map_point(contest.point, mapped.data());
      tree.visit_near(mapped.data(), contest.radius,
                      [&](Label label) { return offer(contest, label); });
      task.rivals[range.first + i] = contest.rival;
    }
  }

  void search_tiles(const Task& task, Range range, simd::QuantizedRows rows,
                    const simd::Tiles& tiles) const {
    constexpr Index batch = 16;
    const HeldRows<T> points = task.points.read(range);
    const Index slots = round_up(matrix_.rows(), simd::tile_size);
    Buffer<float> measured(batch * slots);
    for (Index i = 0; i < range.size(); ++i) {
      if (i % batch == 0) {
        centroids_.kernels().tiles.measure_slots(rows, i, std::min(batch, range.size() - i), tiles,
                                                 measured.data());
      }
      Contest contest = open(task, range.first + i, points.data + i * points.stride);
      offer_near(contest, &measured[i % batch * slots], tiles.margin, rows.steps[i]);
      task.rivals[range.first + i] = contest.rival;
    }
  }

  /// `measured` is the tile screen's, from a row of size `size` to each centroid.
  void offer_near(Contest& contest, const float* measured, simd::Margin margin, float size) const {
    constexpr Index run = 8;  // most runs hold no near centroid, and are dismissed by their least
    const auto limit_for = [&](float length) { return simd::most_measured(margin, length, size); };
    float limit = limit_for(contest.radius);
    for (Index first = 0; first < matrix_.rows(); first += run) {
      float least = measured[first];
      for (Index i = 1; i < run; ++i) least = std::min(least, measured[first + i]);
      if (least > limit) continue;
      for (Index label = first; label < std::min(first + run, matrix_.rows()); ++label) {
        if (measured[label] <= limit && label != contest.query.own &&
            measured[label] <= limit_for(radius(contest, weights_[label]))) {
          limit = limit_for(offer(contest, static_cast<Label>(label)));
        }
      }
    }
  }

  Problem<T>& problem_;
  const Matrix<T>& matrix_;
  Dataset<T> centroids_;
  const double* weights_;
  double least_weight_;
};

}  // namespace covey::detail
