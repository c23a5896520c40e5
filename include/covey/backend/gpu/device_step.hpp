#pragma once

#include <memory>
#include <utility>

#include "covey/backend/concept.hpp"
#include "covey/backend/gpu/device_meter.hpp"
#include "covey/backend/gpu/device_sums.hpp"
#include "covey/backend/gpu/tile_search.hpp"
#include "covey/backend/gpu/tree_search.hpp"

namespace covey::detail::gpu {

/// The assignment on a device. The points, their labels and the sums stay there: centroids go in,
/// and the rows that moved come out.
template <Scalar T>
class DeviceStep {
 public:
  /// `in_place` is where the points lie on the device already, or `none`.
  DeviceStep(Problem<T>& problem, std::shared_ptr<Queue> queue, Address in_place, bool tensor_cores)
      : problem_(problem),
        queue_(std::move(queue)),
        in_place_(in_place),
        tensor_cores_(tensor_cores),
        algorithm_(choose()),
        rows_(std::make_shared<DeviceRows<T>>(queue_, data(), in_place, needs(algorithm_))),
        imager_(std::make_unique<Imager<T>>(*queue_, problem.frame(), form(algorithm_))),
        images_(*queue_, plan(), imager_->form().quads()),
        sizes_(*queue_, plan()),
        labels_(*queue_, plan()),
        centroids_(*queue_, problem.clusters() * data().cols()),
        moves_(*queue_, plan().chunk_rows),
        counters_(*queue_, 1) {
    if (algorithm_ == Algorithm::kd_tree) {
      search_ = std::make_unique<TreeSearch<T>>(problem, *queue_, *imager_);
    } else {
      const bool has_bounds = algorithm_ == Algorithm::bounds;
      search_ = std::make_unique<TileSearch<T>>(problem, *rows_, *imager_, has_bounds);
    }
    if (!seeds_by_tree())
      problem.offer(std::make_shared<DeviceMeter<T>>(rows_, problem.clusters()));
  }

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    ClusterSums<T>* sums = partition.sums();
    const bool is_fresh = partition.is_blank() || &partition != settled_ ||
                          (sums != nullptr && (!sums_ || sums->keeper() != sums_.get()));
    if (is_fresh || sums == nullptr) sums_.reset();
    if (is_fresh && sums != nullptr && keeps_sums()) {
      sums_ =
          std::make_shared<DeviceSums<T>>(queue_, sums->grid(), centroids.rows(), data().threads());
    }
    settled_ = nullptr;
    centroids_.write(centroids.data(), centroids.size());
    search_->load(centroids, centroids_.address(), is_fresh);

    Index distance_count = 0;
    const auto pass = [&] {
      rows_->for_each([&](const Chunk& chunk) { start(chunk, is_fresh); },
                      [&](const Chunk& chunk) { distance_count += finish(chunk, partition); });
    };
    sums != nullptr ? sums->entrust(sums_, pass) : pass();
    settled_ = &partition;
    return {algorithm_, distance_count};
  }

 private:
  [[nodiscard]] const Dataset<T>& data() const { return problem_.data(); }
  [[nodiscard]] const ChunkPlan& plan() const { return rows_->plan(); }

  /// No update follows a single pass.
  [[nodiscard]] bool keeps_sums() const { return problem_.passes() > 1; }

  /// Whether measuring everything is likely to cost more than a walk down a tree.
  [[nodiscard]] bool suits_tree() const {
    return data().cols() <= 8 && problem_.clusters() >= Index{1024} << data().cols();
  }

  /// Bounds cannot help where a pass waits for its rows to arrive.
  [[nodiscard]] Algorithm choose() const {
    if (problem_.algorithm() != Algorithm::automatic) return problem_.algorithm();
    if (suits_tree()) return Algorithm::kd_tree;
    const ChunkPlan with_bounds(data().rows(), needs(Algorithm::bounds), queue_->room());
    return problem_.passes() > 2 && with_bounds.keeps_all() ? Algorithm::bounds : Algorithm::lloyd;
  }

  /// A device passes over all rows for each centre, where the host's tree visits a few.
  [[nodiscard]] bool seeds_by_tree() const { return suits_tree() && problem_.fits_columns(); }

  [[nodiscard]] ImageForm form(Algorithm algorithm) const {
    return {data().cols(), tensor_cores_ && data().cols() >= 32 && algorithm != Algorithm::kd_tree};
  }

  [[nodiscard]] Needs needs(Algorithm algorithm) const {
    const Index clusters = problem_.clusters();
    const ImageForm images = form(algorithm);
    const Needs own = {.fixed = clusters * images.dims * Index{sizeof(T)} + bytes_of<Counters>,
                       .kept = images.bytes() + bytes_of<Label>,
                       .scratch = bytes_of<Move>,
                       .widest = images.bytes()};
    const Needs search =
        algorithm == Algorithm::kd_tree
            ? TreeSearch<T>::needs(clusters, images)
            : TileSearch<T>::needs(clusters, images, algorithm == Algorithm::bounds);
    const Needs sums = keeps_sums() ? DeviceSums<T>::needs(data(), clusters) : Needs();
    return own + search + sums + DeviceRows<T>::needs(data(), in_place_) +
           Imager<T>::needs(images) + DeviceMeter<T>::needs(clusters, images.dims);
  }

  void start(const Chunk& chunk, bool is_fresh) {
    const Index number = chunk.number;
    if (number >= imaged_) {
      imager_->make(chunk.points, chunk.start, chunk.rows(), Address::none, images_[number],
                    sizes_[number]);
      if (plan().keeps(number)) ++imaged_;
    }
    is_fresh ? labels_[number].fill(noise) : labels_.restore(number);
    counters_.fill(0);
    search_->start({chunk, images_[number].address(), sizes_[number].address(),
                    labels_[number].address(), moves_.address(), counters_.address()});
  }

  /// The device sums the moves while the host notes them. Returns the distances measured.
  Index finish(const Chunk& chunk, Partition<T>& partition) {
    Counters counters = {};
    counters_.read(&counters, 1);
    fetched_.make_room(counters.moved);
    moves_.read(fetched_.data(), counters.moved);
    labels_.save(chunk.number);
    const Index distance_count = search_->finish(chunk, counters);
    if (sums_) sums_->move(chunk, moves_.address(), counters.moved);
    parallel_blocks(counters.moved, 1 << 15, data().threads(), [&](Range range, int worker) {
      partition.write(worker, [&](auto& writer) {
        for (const Move& move : std::span(&fetched_[range.first], range.size())) {
          writer.set(chunk.range.first + move.row, move.to);
        }
      });
    });
    return distance_count;
  }

  const Problem<T>& problem_;
  std::shared_ptr<Queue> queue_;
  Address in_place_;
  bool tensor_cores_;
  Algorithm algorithm_;
  std::shared_ptr<DeviceRows<T>> rows_;
  std::unique_ptr<Imager<T>> imager_;  // held apart, as the search refers to it and a step may move
  PerChunk<Quad> images_;
  PerChunk<Size> sizes_;
  PerChunk<Label> labels_;
  Array<T> centroids_;
  Array<Move> moves_;
  Array<Counters> counters_;
  std::unique_ptr<Search<T>> search_;
  std::shared_ptr<DeviceSums<T>> sums_;
  Buffer<Move> fetched_;
  Index imaged_ = 0;                       // the chunks whose images have come to stay
  const Partition<T>* settled_ = nullptr;  // whose labels the device holds
};

}  // namespace covey::detail::gpu
