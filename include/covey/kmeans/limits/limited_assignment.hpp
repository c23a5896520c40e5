#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "covey/backend/problem.hpp"
#include "covey/kmeans/limits/balancer.hpp"
#include "covey/kmeans/limits/demand.hpp"
#include "covey/kmeans/limits/price_search.hpp"

namespace covey::detail {

/// The labelling of least SSE that keeps within size limits, for one set of centroids after
/// another.
///
/// It looks for the prices that `Market` asks for, by ever finer means: those of a sample, then
/// `Demand`'s steps, then `Balancer`'s paths. After each, `PriceSearch` puts the rows in their
/// cheapest clusters, and it ends when that leaves no surplus. Prices and lists carry over.
template <Scalar T>
class LimitedAssignment {
 public:
  [[gnu::noinline]] LimitedAssignment(const Dataset<T>& data, const Frame<T>& frame,
                                      QuantizedBlocks<T>& blocks, Index clusters, SizeLimits limits)
      : data_(data),
        frame_(frame),
        market_(data.rows(), clusters, limits, data.threads()),
        search_(market_, data, frame, blocks),
        demand_(market_),
        balancer_(market_) {
    if (data.weights().empty()) return;
    // A row of no weight is to go where it harms no other, and then as near as it can.
    const simd::Magnitudes range = data.weight_magnitudes();
    const int exponent = std::ilogb(range.largest);
    const double least =
        std::ldexp(1.0, std::max(std::ilogb(range.smallest) - exponent - 64, -900));
    for (Index row = 0; row < data.rows(); ++row) {
      market_.lists[row].weight = std::max(std::ldexp(data.weight(row), -exponent), least);
    }
  }

  // Out of line, like much else here, since every program that fits k-means compiles it.
  [[gnu::noinline]] ~LimitedAssignment() = default;

  [[nodiscard]] const Label* labels() const { return market_.labels.data(); }

  /// Returns the distances measured.
  Index assign(const Matrix<T>& centroids) {
    centroids_ = &centroids;
    // While the centroids move far, the sample goes first, and saves a search at the old prices.
    const bool is_sampled = is_unsettled_;
    if (is_sampled) is_unsettled_ = take_sample_prices(true);
    update(true);
    settle(!is_sampled);
    if (market_.has_inflated_prices()) {
      market_.prices.fill(0);
      update(false);
      settle(false);
    }
    return std::exchange(distance_count_, 0);
  }

 private:
  static constexpr Index sample_stride = 8;

  /// The tolerance grows if balancing has often finished in vain, so that rounding cannot go on
  /// undoing it. A path by way of a dear cluster is blind to the last bits of that price, even
  /// between two clusters whose own sums are far smaller.
  [[gnu::noinline]] void update(bool is_fresh, int finished = 0) {
    const double tolerance = std::ldexp(1.0, std::max(finished - 256, 0) - 42);
    const double unseen = finished < 8 ? 0 : 0x1p-50 * market_.largest_price();
    distance_count_ += search_.update(*centroids_, is_fresh, tolerance, unseen);
    market_.take_stock();
  }

  /// Goes on until there is no surplus.
  ///
  /// Lists tell nothing of what happens far from the prices that they were made at. So balancing
  /// has a reach, at first just wide enough for some moves for each that is needed. It widens if
  /// that does not do, and passes the rows' leads only if little is gained within those.
  [[gnu::noinline]] void settle(bool may_sample) {
    if (may_sample && market_.rows >= 8 * sample_stride * market_.clusters && is_far(1.5)) {
      is_unsettled_ = take_sample_prices(false);
      update(true);
    }
    double reach = 0;
    double daring = 2;
    Index left = 0;
    int steps_left = demand_.is_useful() ? 8 : 0;
    for (int finished = 0; market_.surplus > 0; finished += left == 0 ? 1 : 0) {
      if (steps_left > 0 && market_.surplus > 2 * left)
        steps_left = step_prices() ? steps_left - 1 : 0;
      const Index before = market_.surplus;
      if (before == 0) return;
      const double most = daring * market_.typical_lead();
      reach = std::min(std::max(reach, market_.reach_for(8 * (market_.clusters + before))), most);
      balancer_.balance(reach);
      const Index least = left > 0 ? std::min(left, before) : before;
      left = market_.surplus;
      const double growth = left >= least ? 8 : 2;
      if (reach == most && 2 * left > least) daring *= growth;
      reach = left == 0 ? 0 : 1.5 * growth * reach;
      update(false, finished);
    }
  }

  /// Goes on while a rise and a fall remove more of the surplus than balancing would in their time.
  /// Returns false if they have added to it.
  bool step_prices() {
    const Index first = market_.surplus;
    const Index worth = 16 + market_.rows / (500 + market_.clusters);
    for (Index gain = first;
         market_.surplus > 2 * worth && gain > std::max(worth, market_.surplus / 7);) {
      gain = market_.surplus;
      for (const int sign : {1, -1}) {
        demand_.step(sign, market_.typical_lead());
        update(false);
      }
      gain -= market_.surplus;
    }
    return market_.surplus <= first;
  }

  /// Whether the surplus is above a multiple of sqrt(rows * clusters). Chance alone, in drawing the
  /// rows, makes about 0.4 of that.
  [[nodiscard]] bool is_far(double multiple) const {
    const auto pairs = static_cast<double>(market_.rows * market_.clusters);
    return static_cast<double>(market_.surplus) > multiple * std::sqrt(pairs);
  }

  /// Takes the prices that settle a sample, which has its share of each present cluster. With
  /// `if_far`, it keeps prices that suit the sample as well as chance allows, and returns false.
  [[gnu::noinline]] bool take_sample_prices(bool if_far) {
    const Index rows = market_.rows / sample_stride;
    Buffer<Index> places(market_.clusters + 1, 0);
    for (Index row = 0; row < market_.rows; ++row) ++places[market_.labels[row] + 1];
    for (Label label = 0; label < market_.clusters; ++label) places[label + 1] += places[label];
    Buffer<Index> drawn(rows);
    for (Index row = 0, count = 0; count < rows; ++row) {
      if (++places[market_.labels[row]] % sample_stride == 0) drawn[count++] = row;
    }

    Matrix<T> points;
    data_.gather({drawn.data(), drawn.data() + rows}, points);
    const Dataset<T> data("points", points, {}, data_.kernels(),
                          assignment_threads(data_.threads(), points, market_.clusters));
    QuantizedBlocks<T> blocks(data, frame_, true);
    LimitedAssignment sample(data, frame_, blocks, market_.clusters,
                             market_.limits.scaled(rows, market_.rows));
    for (Index i = 0; i < rows; ++i)
      sample.market_.lists[i].weight = market_.lists[drawn[i]].weight;
    std::copy_n(market_.prices.data(), market_.clusters, sample.market_.prices.data());
    sample.centroids_ = centroids_;
    sample.update(true);
    const bool changes = !if_far || sample.is_far(0.6);
    if (changes) {
      sample.settle(true);
      std::copy_n(sample.market_.prices.data(), market_.clusters, market_.prices.data());
    }
    distance_count_ += sample.distance_count_;
    return changes;
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  const Matrix<T>* centroids_ = nullptr;
  Market market_;
  PriceSearch<T> search_;
  Demand demand_;
  Balancer balancer_;
  bool is_unsettled_ = false;  // the last assignment needed a sample
  Index distance_count_ = 0;
};

}  // namespace covey::detail
