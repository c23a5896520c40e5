#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>

#include "covey/backend/tiles/tile_set.hpp"
#include "covey/core/random.hpp"
#include "covey/core/rounded.hpp"
#include "covey/kmeans/limits/floors.hpp"
#include "covey/kmeans/limits/market.hpp"
#include "covey/simd/price_kernels.hpp"

namespace covey::detail {

/// Puts each row in its cheapest cluster, and lists the next cheapest.
///
/// The tile screen only saves exact distances, so the outcome is the same with any kernels.
template <Scalar T>
class PriceSearch {
 public:
  /// Costs are in the units of `frame`.
  PriceSearch(Market& market, const Dataset<T>& data, const Frame<T>& frame,
              QuantizedBlocks<T>& blocks)
      : market_(market),
        data_(data),
        frame_(frame),
        blocks_(blocks),
        kernels_(simd::price_kernels_for(data.kernels())),
        scale_(frame.map().scale),
        floors_(market),
        tiles_(market.clusters, data.cols(), 1),
        centroids_(market.clusters * data.cols(), 0),
        drifts_(market.clusters),
        slots_(market.clusters),
        slot_prices_(round_up(market.clusters, simd::tile_size),
                     std::numeric_limits<float>::infinity()),
        workers_(new Worker[data.threads()]) {}

  /// Prices carry rounding errors, so a row moves only to save more than `tolerance` of the sums
  /// that it compares, and more than `unseen`. A fresh update drops the clusters that are no longer
  /// cheap from the lists, and if all prices are 0 it labels as a fit without limits does. Returns
  /// the distances measured.
  Index update(const Matrix<T>& centroids, bool is_fresh, double tolerance, double unseen) {
    is_fresh_ = is_fresh;
    tolerance_ = tolerance;
    unseen_ = unseen;
    load(centroids);
    blocks_.for_each([&](Range range, int worker) { update_block(range, worker); });
    Index count = 0;
    for (int i = 0; i < data_.threads(); ++i) count += std::exchange(workers_[i].distances, 0);
    return count;
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr int batch_rows = 16;

  struct alignas(64) Worker {
    Buffer<float> costs;
    Buffer<std::int32_t> slots;
    Buffer<Candidate> found;
    Index distances = 0;
  };

  /// A row's priced costs by the screen. Each exact one is at least the screened one less `error`.
  struct Screened {
    Index row;
    const T* point;
    float* costs;
    Index slots;
    double error;

    /// The most that the screen gives for an exact priced cost.
    [[nodiscard]] float most_for(double priced) const {
      const double most = priced + error;
      return static_cast<float>(std::min(most + 0x1p-22 * std::abs(most), 0x1p127));
    }
  };

  /// The least few of the priced costs offered to it, kept in order without a branch.
  class Cheapest {
   public:
    Cheapest(const Market& market, const Shortlist& list) {
      std::fill_n(least_, Shortlist::wanted, infinity);
      for (const Candidate candidate : list) offer(market.priced(candidate));
    }

    void offer(double priced) {
      COVEY_UNROLL
      for (double& held : least_)
        priced = std::max(priced, std::exchange(held, std::min(held, priced)));
    }

    [[nodiscard]] double threshold() const { return least_[Shortlist::wanted - 1]; }

   private:
    double least_[Shortlist::wanted];
  };

  void load(const Matrix<T>& centroids) {
    has_drift_ = false;
    takes_nearest_ = is_fresh_;
    for (Label label = 0; label < market_.clusters; ++label) {
      const T* now = centroids.data() + label * data_.cols();
      T* before = &centroids_[label * data_.cols()];
      const bool moved = !std::equal(now, now + data_.cols(), before);
      drifts_[label] = moved ? frame_.length_above(data_.distance(before, now)) : 0;
      std::copy_n(now, data_.cols(), before);
      has_drift_ = has_drift_ || moved;
      takes_nearest_ = takes_nearest_ && market_.prices[label] == 0;
    }
    tiles_.reorder(floors_.rank(drifts_.data()));
    tiles_.load(centroids, frame_, *kernels_.packing, market_.clusters > 256 ? data_.threads() : 1);
    for (std::int32_t slot = 0; slot < market_.clusters; ++slot) {
      const double price = market_.prices[tiles_.label(slot)];
      slots_[tiles_.label(slot)] = slot;
      slot_prices_[slot] = static_cast<float>(price - 0x1p-20 * std::abs(price));
    }
  }

  [[gnu::noinline]] Candidate measure(const T* point, const Shortlist& list, Label label,
                                      Worker& worker) const {
    ++worker.distances;
    const double distance = data_.distance(point, &centroids_[label * data_.cols()]);
    return {rounded(distance * scale_ * scale_ * list.weight), label};
  }

  /// Brings a row's list up to date, and returns the depth that it must search. If that is 0, the
  /// row is done. `point` is null if no centroid has moved.
  int review(Index row, const T* point, Worker& worker) {
    Shortlist& list = market_.lists[row];
    double least = infinity;
    for (Candidate& candidate : list) {
      if (point != nullptr && drifts_[candidate.label] > 0) {
        candidate = measure(point, list, candidate.label, worker);
      }
      least = std::min(least, market_.priced(candidate));
    }
    if (const int depth = floors_.lower(list, least); depth > 0) return depth;
    if (is_fresh_ && list.size() > Shortlist::wanted + 1) {
      close_at(list, Cheapest(market_, list).threshold());
    }
    if (takes_nearest_ || least < market_.priced(list.own())) choose(row);
    return 0;
  }

  void update_block(Range range, int worker_number) {
    Worker& worker = workers_[worker_number];
    HeldRows<T> points = {};
    if (has_drift_) points = data_.read(range);
    int depths[max_block_rows];
    bool searches = false;
    for (Index i = 0; i < range.size(); ++i) {
      depths[i] = review(range.first + i, points.data + i * points.stride, worker);
      searches = searches || depths[i] > 0;
    }
    if (!searches) return;

    if (!has_drift_) points = data_.read(range);
    const simd::QuantizedRows rows = blocks_.rows(range, worker_number);
    for (int depth = 1; depth <= floors_.deepest(); ++depth) {
      std::int32_t listed[max_block_rows + 2 * batch_rows];
      Index count = 0;
      for (std::int32_t i = 0; i < range.size(); ++i) {
        listed[count] = i;
        count += depths[i] == depth ? 1 : 0;
      }
      for (Index first = 0; first < count; first += batch_rows) {
        const Index size = std::min<Index>(batch_rows, count - first);
        search_batch(range.first, points, rows, {&listed[first], size, false, count - first - size},
                     floors_.clusters_at(depth), worker);
      }
    }
  }

  /// With the `Margin`'s parts r, l and s, and as 2 l sqrt(D) <= e D + l^2 / e, a squared distance
  /// that is measured as D is at least D (1 - 2 r - e) - s - l^2 / e. The floats' own rounding is
  /// covered by 2^-18 of D and 2^-20 of the price, and their underflow by 2^-70.
  void search_batch(Index first_row, const HeldRows<T>& points, simd::QuantizedRows rows,
                    simd::RowList batch, Index slots, Worker& worker) {
    constexpr float share = 0x1p-9F;
    simd::Tiles tiles = tiles_.all();
    tiles.last_slot = slots;
    const Index stride = slot_prices_.size() + simd::tile_size;
    worker.costs.make_room(batch_rows * stride);
    worker.slots.make_room(stride);
    worker.found.make_room(stride);
    worker.distances += batch.count * slots;

    const float factor = 1 - 2 * tiles.margin.relative - share - 0x1p-18F;
    float weights[batch_rows];
    float cutoffs[batch_rows];
    for (Index i = 0; i < batch.count; ++i) {
      weights[i] = factor * static_cast<float>(market_.lists[first_row + batch.rows[i]].weight);
    }
    kernels_.price(rows, {batch, weights, worker.costs.data(), stride, cutoffs}, tiles,
                   slot_prices_.data(), Shortlist::wanted);
    for (Index i = 0; i < batch.count; ++i) {
      const Index place = batch.rows[i];
      const double step = rows.steps[place];
      const double linear = step * tiles.margin.linear + simd::smallest_length;
      const double error = step * step * tiles.margin.squared + linear * linear / share;
      const Screened screened = {first_row + place, points.data + place * points.stride,
                                 &worker.costs[i * stride], slots,
                                 1.01 * error * market_.lists[first_row + place].weight + 0x1p-70};
      search(screened, cutoffs[i], worker);
    }
  }

  std::span<const std::int32_t> slots_up_to(const Screened& screened, float most,
                                            Worker& worker) const {
    std::int32_t* slots = worker.slots.data();
    return {slots, slots + kernels_.list_at_most(screened.costs, screened.slots, most, slots)};
  }

  /// `guess` is the screen's own idea of the threshold, and most often saves a second look.
  void search(const Screened& screened, float guess, Worker& worker) {
    Shortlist& list = market_.lists[screened.row];
    Cheapest cheapest(market_, list);
    for (const Candidate listed : list) {
      screened.costs[slots_[listed.label]] = std::numeric_limits<float>::infinity();
    }
    Index count = 0;
    float done = -std::numeric_limits<float>::infinity();
    float most =
        screened.most_for(std::min(cheapest.threshold(), guess + 0x1p-8 * std::abs(guess)));
    while (most > done) {
      for (const std::int32_t slot : slots_up_to(screened, most, worker)) {
        if (screened.costs[slot] <= done) continue;
        worker.found[count] = measure(screened.point, list, tiles_.label(slot), worker);
        cheapest.offer(market_.priced(worker.found[count++]));
      }
      done = std::exchange(most, screened.most_for(cheapest.threshold()));
    }

    // Of those at the threshold, the lowest is enough.
    const double threshold = cheapest.threshold();
    const bool is_outbid = list.size() > 0 && threshold < market_.priced(list.own());
    close_at(list, threshold);
    Candidate last = {0, market_.clusters};
    for (const Candidate found : std::span(worker.found.data(), count)) {
      if (market_.priced(found) < threshold) list.add(found);
      if (market_.priced(found) == threshold && found.label < last.label) last = found;
    }
    if (last.label < market_.clusters) list.add(last);
    if (is_outbid) list_at_random(screened, worker);
    choose(screened.row);
  }

  [[gnu::noinline]] void close_at(Shortlist& list, double threshold) const {
    list.floor = std::min(list.floor, threshold);
    if (is_fresh_) list.keep_up_to(threshold, market_.prices.data());
  }

  /// Lists one more of the clusters that beat a row's own. Rows that lie together find the same
  /// cheapest ones, and would otherwise overfill those, a few in each round.
  void list_at_random(const Screened& screened, Worker& worker) {
    Shortlist& list = market_.lists[screened.row];
    const double own = market_.priced(list.own());
    const float most = screened.most_for(own);
    Index slot = Random(screened.row, list.size()).below(screened.slots);
    for (Index left = screened.slots; left > 0;
         --left, slot = slot == 0 ? screened.slots - 1 : slot - 1) {
      if (screened.costs[slot] > most || list.find(tiles_.label(slot)) != list.end()) continue;
      const Candidate candidate = measure(screened.point, list, tiles_.label(slot), worker);
      if (market_.priced(candidate) < own) return list.add(candidate);
    }
  }

  [[gnu::noinline]] void choose(Index row) {
    Shortlist& list = market_.lists[row];
    Candidate* best = list.begin();
    for (Candidate* other = best + 1; other != list.end(); ++other) {
      const Neighbor offered = {market_.priced(*other), other->label};
      if (offered < Neighbor{market_.priced(*best), best->label}) best = other;
    }
    const Candidate own = list.own();
    const double sums =
        own.cost + std::abs(market_.prices[own.label]) + std::abs(market_.prices[best->label]);
    const bool is_free = takes_nearest_ || market_.labels[row] == noise;
    const double saving = market_.priced(own) - market_.priced(*best);
    if (is_free || saving > std::max(tolerance_ * sums, unseen_)) list.join(best);
    market_.labels[row] = list.own().label;
  }

  Market& market_;
  const Dataset<T>& data_;
  const Frame<T>& frame_;
  QuantizedBlocks<T>& blocks_;
  const simd::PriceKernels& kernels_;
  double scale_;
  Floors floors_;
  TileSet tiles_;
  Buffer<T> centroids_;  // those that the lists were measured by
  Buffer<double> drifts_;
  Buffer<std::int32_t> slots_;  // by label
  Buffer<float> slot_prices_;
  std::unique_ptr<Worker[]> workers_;
  bool has_drift_ = false;
  bool takes_nearest_ = false;
  bool is_fresh_ = false;
  double tolerance_ = 0;
  double unseen_ = 0;
};

}  // namespace covey::detail
