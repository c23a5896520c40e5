#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "covey/backend/gpu/images.hpp"
#include "covey/backend/gpu/search.hpp"
#include "covey/backend/problem.hpp"
#include "covey/backend/tiles/tile_order.hpp"

namespace covey::detail::gpu {

/// Runs of whole tiles of centroids. The screen reports on each, and bounds rule out each.
struct Groups {
  Index size;
  Index count;

  /// Without bounds, more groups would only shorten the recheck of a near tie within one.
  Groups(Index clusters, bool has_bounds)
      : size(divide_up(clusters, (has_bounds ? most_groups : 8) * tile_size) * tile_size),
        count(divide_up(clusters, size)) {}
};

/// Assignment as a fused matrix product. With bounds, near centroids share a group, and a row is
/// multiplied only with the groups that may win it.
template <Scalar T>
class TileSearch final : public Search<T> {
 public:
  static Needs needs(Index clusters, ImageForm form, bool has_bounds) {
    const Index groups = Groups(clusters, has_bounds).count;
    const Needs dense = {.fixed = clusters * (form.bytes() + bytes_of<Label, Label>),
                         .scratch = groups * bytes_of<Leaders>,
                         .widest = groups * bytes_of<Leaders>};
    const Needs bounds = {.fixed = (clusters + groups) * bytes_of<float>,
                          .kept = bytes_of<Standing> + groups * bytes_of<float>,
                          .scratch = groups * bytes_of<std::int32_t>};
    return has_bounds ? dense + bounds : dense;
  }

  TileSearch(const Problem<T>& problem, const DeviceRows<T>& rows, const Imager<T>& imager,
             bool has_bounds)
      : problem_(problem),
        queue_(rows.queue()),
        imager_(imager),
        clusters_(problem.clusters()),
        groups_(clusters_, has_bounds),
        has_bounds_(has_bounds),
        images_(queue_, imager.form(), clusters_),
        device_order_(queue_, 2 * clusters_),
        leaders_(queue_, groups_.count * rows.plan().chunk_rows),
        drifts_(queue_, has_bounds ? clusters_ + groups_.count : 0),
        lists_(queue_, has_bounds ? groups_.count * rows.plan().chunk_rows : 0),
        standings_(queue_, rows.plan(), has_bounds ? 1 : 0),
        lowers_(queue_, rows.plan(), has_bounds ? groups_.count : 0) {}

  void load(const Matrix<T>& centroids, Address on_device, bool is_fresh) override {
    centroids_ = on_device;
    is_listed_ = has_bounds_ && !is_fresh;
    if (is_fresh) arrange(centroids);
    if (is_listed_) load_drifts(centroids);
    if (has_bounds_) before_ = centroids;
    imager_.make(on_device, clusters_, device_order_.address(), images_);
  }

  void start(const Task& task) override {
    const Chunk& chunk = task.chunk;
    const ImageForm form = imager_.form();
    const Address standings = standings_[chunk.number].address();
    const Address lowers = lowers_[chunk.number].address();
    if (is_listed_) {
      standings_.restore(chunk.number);
      lowers_.restore(chunk.number);
      queue_.launch(rows_program<T>, "list_needs", chunk.rows(), chunk.points, chunk.start,
                    chunk.rows(), form.dims, centroids_, clusters_, groups_.count, imager_.scale(),
                    drifts_.address(), task.labels, standings, lowers, lists_.address(),
                    task.counters);
    }
    // The blocks beyond a list's end return at once, which costs less than asking for its length.
    const Index blocks = divide_up(chunk.rows(), tile_size) * groups_.count;
    queue_.launch(form.in_limbs ? limb_screen_program : float_screen_program, "screen",
                  blocks * block_threads, task.images, task.sizes, chunk.rows(),
                  is_listed_ ? lists_.address() : Address::none, task.counters,
                  images_.quads.address(), images_.sizes.address(), clusters_, groups_.size,
                  groups_.count, form.dims, form.margin(), leaders_.address());
    queue_.launch(rows_program<T>, "settle", chunk.rows(), chunk.points, chunk.start, chunk.rows(),
                  form.dims, task.sizes, centroids_, clusters_, device_order_.address(),
                  groups_.size, groups_.count, form.margin(), leaders_.address(), Index{is_listed_},
                  standings, lowers, task.labels, task.moves, task.counters);
  }

  Index finish(const Chunk& chunk, const Counters& counters) override {
    standings_.save(chunk.number);
    lowers_.save(chunk.number);
    if (!is_listed_) return chunk.rows() * clusters_;
    Index count = 0;
    for (Index group = 0; group < groups_.count; ++group) {
      count += counters.listed[group] * std::min(groups_.size, clusters_ - group * groups_.size);
    }
    return count;
  }

 private:
  void arrange(const Matrix<T>& centroids) {
    if (has_bounds_ && groups_.count > 1) {
      order_ = TileOrder::of(centroids, problem_.frame(), problem_.data().threads());
    } else {
      order_.resize(clusters_);
      std::iota(order_.begin(), order_.end(), 0);
    }
    order_.resize(2 * clusters_);
    for (Index place = 0; place < clusters_; ++place) {
      order_[clusters_ + order_[place]] = static_cast<Label>(place / groups_.size);
    }
    device_order_.write(order_.data(), std::ssize(order_));
  }

  void load_drifts(const Matrix<T>& centroids) {
    const Dataset<T>& data = problem_.data();
    std::vector<float> drifts(clusters_ + groups_.count);
    const int threads = thread_count(data.threads(), static_cast<double>(centroids.size()));
    parallel_blocks(clusters_, groups_.size, threads, [&](Range places, int) {
      float most = 0;
      for (const Label label : std::span(&order_[places.first], places.size())) {
        const double squared = data.distance(&before_(label, 0), &centroids(label, 0));
        drifts[label] = problem_.frame().length_above(squared);
        most = std::max(most, drifts[label]);
      }
      drifts[clusters_ + places.first / groups_.size] = most;
    });
    drifts_.write(drifts.data(), std::ssize(drifts));
  }

  const Problem<T>& problem_;
  Queue& queue_;
  const Imager<T>& imager_;
  Index clusters_;
  Groups groups_;
  bool has_bounds_;
  bool is_listed_ = false;  // whether bounds choose the rows of this assignment
  Address centroids_ = Address::none;
  Matrix<T> before_;
  Labels order_;  // the label at each place, and then each label's group
  Images images_;
  Array<Label> device_order_;
  Array<Leaders> leaders_;
  Array<float> drifts_;
  Array<std::int32_t> lists_;
  PerChunk<Standing> standings_;
  PerChunk<float> lowers_;
};

}  // namespace covey::detail::gpu
