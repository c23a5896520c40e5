#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "covey/backend/gpu/programs.hpp"
#include "covey/backend/gpu/queue.hpp"
#include "covey/data/row_readers.hpp"

namespace covey::detail::gpu {

/// Rows that lie in a device's memory, one after another. Each call has a queue of its own, as
/// threads may call at once.
template <Scalar T>
class DeviceReader final : public RowReader<T> {
 public:
  DeviceReader(std::shared_ptr<SharedDevice> device, Address points, Index rows, Index cols)
      : device_(std::move(device)), points_(points), rows_(rows), cols_(cols) {}

  [[nodiscard]] const std::shared_ptr<SharedDevice>& device() const { return device_; }
  [[nodiscard]] Address points() const { return points_; }

  void read(Range range, T* to) const override {
    const Index row_bytes = cols_ * Index{sizeof(T)};
    if (range.size() == 0) return;
    Queue(device_).stream().read(points_, range.first * row_bytes, to, range.size() * row_bytes);
  }

  void gather(std::span<const Index> rows, T* to) const override {
    Queue queue(device_);
    const Index count = std::ssize(rows);
    const Array<Index> listed(queue, rows);
    const Array<T> gathered(queue, count * cols_);
    queue.launch(rows_program<T>, "gather_rows", count * cols_, points_, cols_, listed.address(),
                 count, gathered.address());
    gathered.read(to, count * cols_);
  }

  [[nodiscard]] std::optional<simd::Magnitudes> magnitudes() const override {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    Queue queue(device_);
    const Index threads = std::min(divide_up(rows_ * cols_, 256), Index{1} << 17U);
    const Array<simd::Magnitudes> found(queue, threads);
    queue.launch(rows_program<T>, "magnitudes", threads, points_, rows_ * cols_, threads, infinite,
                 found.address());
    std::vector<simd::Magnitudes> parts(threads);
    found.read(parts.data(), threads);
    simd::Magnitudes all = {0, infinite};
    for (const auto [largest, smallest] : parts) {
      all = {std::max(all.largest, largest), std::min(all.smallest, smallest)};
    }
    return all;
  }

  [[nodiscard]] bool visit_label_distances(const Labels& labels, const Matrix<T>& centroids,
                                           FunctionRef<void(Range, double*)> visit) const override {
    Queue queue(device_);
    const Index piece = std::min(rows_, Index{1} << 20U);
    const Array<T> targets(queue, std::span(centroids.data(), centroids.size()));
    Array<Label> chosen(queue, piece);
    const Array<double> found(queue, piece);
    Buffer<double> distances(piece);
    for (Index first = 0; first < rows_; first += piece) {
      const Index count = std::min(piece, rows_ - first);
      chosen.write(&labels[first], count);
      queue.launch(rows_program<T>, "label_distances", count, points_, first * cols_, count, cols_,
                   chosen.address(), targets.address(), found.address());
      found.read(distances.data(), count);
      // Visitors may count on blocks no larger than those of the host's pass.
      parallel_blocks(count, 512, 1, [&](Range range, int) {
        visit({first + range.first, first + range.last}, &distances[range.first]);
      });
    }
    return true;
  }

 private:
  std::shared_ptr<SharedDevice> device_;
  Address points_;
  Index rows_;
  Index cols_;
};

}  // namespace covey::detail::gpu
