#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "covey/backend/gpu/chunks.hpp"
#include "covey/backend/gpu/programs.hpp"
#include "covey/data/sum_grid.hpp"
#include "covey/data/sum_keeper.hpp"

namespace covey::detail::gpu {

/// Each cluster's exact sums, on a device. Only the means of changed clusters leave it, or their
/// sums where shards must add them up.
template <Scalar T>
class DeviceSums final : public SumKeeper {
 public:
  /// A partition of all shards' rows has a deeper grid than that of `data`, and a caller may hold
  /// two partitions at once, so it asks for more than `data` needs.
  static Needs needs(const Dataset<T>& data, Index clusters) {
    const simd::SumGrid grid = SumGrid(data).view();
    const Index size = (grid.bins + 1) * grid.stride;
    const Index doubles = grid.bins + 1 + clusters * size + batch_size(clusters, size) * (size + 1);
    return {.fixed = 2 * doubles * bytes_of<double>};
  }

  DeviceSums(std::shared_ptr<Queue> queue, const SumGrid& grid, Index clusters, int threads)
      : queue_(std::move(queue)),
        grid_(grid.view()),
        threads_(threads),
        batch_(batch_size(clusters, grid.size())),
        quanta_(*queue_, grid.quanta()),
        sums_(*queue_, clusters * grid_.bins * (grid_.dims + 1)),
        listed_(*queue_, batch_),
        found_(*queue_, batch_ * grid.size()) {
    sums_.fill(0);
  }

  /// Launches the kernel that makes `count` moves among a chunk's rows.
  void move(const Chunk& chunk, Address moves, Index count) {
    queue_->launch(rows_program<T>, "move_rows", count * (grid_.dims + 1), chunk.points,
                   chunk.start, grid_.dims, chunk.weights, moves, count, quanta_.address(),
                   grid_.bins, grid_.unit, sums_.address());
  }

  void visit_means(std::span<char> changed,
                   FunctionRef<void(Index, double, const double*)> visit) override {
    const Index width = grid_.dims + 1;
    const auto launch = [&](Index count) {
      queue_->launch(rows_program<T>, "list_means", count * width, sums_.address(), grid_.dims,
                     quanta_.address(), grid_.bins, grid_.unit, listed_.address(), count,
                     found_.address());
    };
    visit_found(changed, width, launch,
                [&](Index cluster, const double* mean) { visit(cluster, mean[grid_.dims], mean); });
  }

  void visit_sums(std::span<char> changed, FunctionRef<void(Index, const double*)> visit) override {
    const Index width = grid_.bins * grid_.stride;
    const auto launch = [&](Index count) {
      queue_->launch(rows_program<T>, "list_sums", count * width, sums_.address(), grid_.dims,
                     quanta_.address(), grid_.bins, grid_.stride, listed_.address(), count,
                     found_.address());
    };
    visit_found(changed, width, launch, visit);
  }

 private:
  /// How many clusters of `size` doubles to fetch at once: 32 MB.
  static Index batch_size(Index clusters, Index size) {
    return std::min(clusters, divide_up(Index{1} << 22U, size));
  }

  /// `launch(count)` finds `width` doubles for each listed cluster.
  void visit_found(std::span<char> changed, Index width, FunctionRef<void(Index)> launch,
                   FunctionRef<void(Index, const double*)> visit) {
    Labels clusters;
    for (Label cluster = 0; cluster < std::ssize(changed); ++cluster) {
      if (std::exchange(changed[cluster], 0) != 0) clusters.push_back(cluster);
    }
    for (Index first = 0; first < std::ssize(clusters); first += batch_) {
      const Index count = std::min(batch_, std::ssize(clusters) - first);
      listed_.write(&clusters[first], count);
      launch(count);
      fetched_.make_room(count * width);
      found_.read(fetched_.data(), count * width);
      const int threads = thread_count(threads_, static_cast<double>(count * width));
      parallel_blocks(count, divide_up(4096, width), threads, [&](Range range, int) {
        for (Index i = range.first; i < range.last; ++i) {
          visit(clusters[first + i], &fetched_[i * width]);
        }
      });
    }
  }

  std::shared_ptr<Queue> queue_;
  simd::SumGrid grid_;  // whose splitters are not read
  int threads_;
  Index batch_;
  Array<double> quanta_;
  Array<Index> sums_;
  Array<Label> listed_;
  Array<double> found_;
  Buffer<double> fetched_;
};

}  // namespace covey::detail::gpu
