#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "covey/core/buffer.hpp"
#include "covey/core/rounded.hpp"
#include "covey/kmeans/limits/shortlist.hpp"
#include "covey/kmeans/limits/size_limits.hpp"
#include "covey/kmeans/neighbor_list.hpp"

namespace covey::detail {

/// Where the rows are, and at what prices.
///
/// By the duality of linear programming, a labelling has the least cost of all within the limits if
/// there are prices at which each row is in its cheapest cluster and each cluster has its quota.
struct Market {
  Market(Index row_count, Index cluster_count, SizeLimits size_limits, int thread_count)
      : rows(row_count),
        clusters(static_cast<Label>(cluster_count)),
        limits(size_limits),
        threads(thread_count),
        lists(new Shortlist[rows]),
        labels(rows, noise),
        prices(clusters + 1, 0),
        quotas(clusters),
        surpluses(clusters + 1) {}

  Index rows;
  Label clusters;
  SizeLimits limits;
  int threads;
  std::unique_ptr<Shortlist[]> lists;
  Buffer<Label> labels;  ///< of the first entries of the lists
  /// These and the surpluses have a last place for the hub, which stands for all free room.
  Buffer<double> prices;
  Buffer<Index> quotas;
  Buffer<Index> surpluses;  ///< size less quota; the hub's makes them add up to 0
  Index surplus = 0;        ///< the sum of the positive ones

  [[nodiscard]] double priced(Candidate candidate) const {
    return candidate.cost + prices[candidate.label];
  }

  /// Sets the quotas and surpluses from the labels and prices.
  void take_stock() {
    surpluses.fill(0);
    for (Index row = 0; row < rows; ++row) ++surpluses[labels[row]];
    surplus = 0;
    for (Label cluster = 0; cluster < clusters; ++cluster) {
      quotas[cluster] = limits.quota(surpluses[cluster], prices[cluster]);
      surpluses[cluster] -= quotas[cluster];
      surpluses[clusters] -= surpluses[cluster];
      surplus += std::max<Index>(surpluses[cluster], 0);
    }
    surplus += std::max<Index>(surpluses[clusters], 0);
  }

  /// Brings the hub's price back to 0, and the others to the signs that their quotas call for,
  /// which they have but for rounding. With equal limits the hub is cut off, and any price will do.
  void anchor_prices() {
    const double anchor = prices[limits.least == limits.most ? labels[rows / 2] : clusters];
    for (Label cluster = 0; cluster < clusters; ++cluster) {
      double& price = prices[cluster] -= anchor;
      if (quotas[cluster] < limits.most) price = std::min(price, 0.0);
      if (quotas[cluster] > limits.least) price = std::max(price, 0.0);
    }
    prices[clusters] = 0;
  }

  /// A change of price that the lists can be trusted with: most rows' floors lead by more.
  [[nodiscard]] double typical_lead() const { return probe(true, 0.25); }

  /// The change of price at which about so many rows would take their second choices.
  [[nodiscard]] double reach_for(Index moves) const {
    return probe(false, std::clamp(static_cast<double>(moves) / static_cast<double>(rows), 1. / 128,
                                   7. / 8));
  }

  /// In magnitude.
  [[nodiscard]] double largest_price() const {
    double largest = 0;
    for (Label label = 0; label < clusters; ++label)
      largest = std::max(largest, std::abs(prices[label]));
    return largest;
  }

  /// Whether the prices dwarf all costs together, so that their rounding could matter. It happens
  /// when far groups that once traded rows have ceased to.
  [[nodiscard]] bool has_inflated_prices() const {
    const double largest = largest_price();
    double total = 0;
    for (Index row = 0; row < rows && 16 * total < largest; ++row) total += lists[row].own().cost;
    return total > 0 && 16 * total < largest;
  }

 private:
  /// A quantile of some rows' leads over their floors, or else over their second choices. Ties and
  /// weightless rows say nothing of the scale, and are left out.
  [[nodiscard, gnu::noinline]] double probe(bool over_floor, double quantile) const {
    constexpr Index most_probes = 512;
    const Index probes = std::min(most_probes, rows);
    double leads[most_probes];
    Index count = 0;
    double costs = 1;
    for (Index i = 0; i < probes; ++i) {
      const Shortlist& list = lists[i * rows / probes];
      const double tie = priced(list.own()) +
                         rounded(0x1p-36 * (list.own().cost + std::abs(prices[list.own().label])));
      double next = over_floor ? list.floor : std::numeric_limits<double>::infinity();
      for (const Candidate other : list.others()) {
        if (!over_floor && priced(other) > tie) next = std::min(next, priced(other));
      }
      if (next > tie && list.weight > 0x1p-40) leads[count++] = next - priced(list.own());
      costs += list.own().cost;
    }
    NeighborList least(1 + static_cast<Index>(quantile * static_cast<double>(count)));
    for (Index i = 0; i < count; ++i) least.offer({leads[i], 0});
    const bool is_known = std::isfinite(least.threshold()) || (over_floor && count > 0);
    return is_known ? least.threshold() : costs;
  }
};

}  // namespace covey::detail
