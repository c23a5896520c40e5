#pragma once

// Rows on a device, in chunks. As many chunks stay there as fit, and the others pass through it
// (Butrashvily), each on its way while the one before is worked on.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "covey/backend/gpu/queue.hpp"
#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/data/dataset.hpp"

namespace covey::detail::gpu {

/// The bytes that some work takes on a device.
struct Needs {
  Index fixed = 0;    ///< whatever the rows
  Index kept = 0;     ///< for each row, from pass to pass
  Index scratch = 0;  ///< for each row of the chunk in hand
  Index widest = 0;   ///< for each row, in any one buffer

  friend Needs operator+(const Needs& a, const Needs& b) {
    return {a.fixed + b.fixed, a.kept + b.kept, a.scratch + b.scratch,
            std::max(a.widest, b.widest)};
  }

  /// The least room, which is that for chunks of one row.
  [[nodiscard]] Index least() const { return fixed + passing(); }

  /// For each row of a chunk that passes through. The next chunk needs room too.
  [[nodiscard]] Index passing() const { return scratch + 2 * kept; }
};

/// How rows are cut into chunks, and how many of those stay.
struct ChunkPlan {
  Index rows;
  Index chunk_rows;
  Index resident;

  ChunkPlan(Index all_rows, const Needs& needs, MemoryLimits limits) : rows(all_rows) {
    // So many fill the largest device, and number a chunk's rows and blocks in 32 bits.
    constexpr Index most_rows = Index{1} << 20U;
    // The sums take a thread for each value, and AMD's OpenCL launches fewer than 2^32.
    const Index largest = std::min(limits.largest, Index{1} << 32U);
    const Index room = limits.total - needs.fixed;
    const Index fitting = std::min(largest / needs.widest, room / 2 / needs.passing());
    chunk_rows = std::clamp<Index>(fitting, 1, std::min(rows, most_rows));
    resident = rows * needs.kept + chunk_rows * needs.scratch <= room
                   ? chunks()
                   : std::max<Index>(0, (room / chunk_rows - needs.passing()) / needs.kept);
  }

  [[nodiscard]] Index chunks() const { return divide_up(rows, chunk_rows); }
  [[nodiscard]] bool keeps_all() const { return resident == chunks(); }
  [[nodiscard]] bool keeps(Index chunk) const { return chunk < resident; }
  [[nodiscard]] Range range(Index chunk) const {
    return {chunk * chunk_rows, std::min(rows, (chunk + 1) * chunk_rows)};
  }
};

/// `width` values for each row. A chunk that stays has an array of its own, and the others take
/// turns in `slots` more.
template <class Value>
class PerChunk {
 public:
  PerChunk(Queue& queue, const ChunkPlan& plan, Index width = 1, Index slots = 1)
      : plan_(plan), width_(width), slots_(slots) {
    for (Index chunk = 0; chunk < std::min(plan.chunks(), plan.resident + slots); ++chunk) {
      arrays_.emplace_back(queue, size(chunk));
    }
  }

  Array<Value>& operator[](Index chunk) {
    return arrays_[plan_.keeps(chunk) ? chunk : plan_.resident + (chunk - plan_.resident) % slots_];
  }

  /// Keeps a passing chunk's values on the host.
  void save(Index chunk) {
    if (plan_.keeps(chunk)) return;
    saved_.make_room((plan_.rows - plan_.range(plan_.resident).first) * width_);
    (*this)[chunk].read(saved(chunk), size(chunk));
  }

  /// Brings them back.
  void restore(Index chunk) {
    if (!plan_.keeps(chunk)) (*this)[chunk].write(saved(chunk), size(chunk));
  }

 private:
  [[nodiscard]] Index size(Index chunk) const { return plan_.range(chunk).size() * width_; }
  Value* saved(Index chunk) { return &saved_[(chunk - plan_.resident) * size(0)]; }

  ChunkPlan plan_;
  Index width_;
  Index slots_;
  std::vector<Array<Value>> arrays_;
  Buffer<Value> saved_;
};

/// Rows that are on the device now.
struct Chunk {
  Index number;
  Range range;
  Address points;
  Index start;      ///< the values in `points` before these
  Address weights;  ///< `none` if every row counts once

  [[nodiscard]] Index rows() const { return range.size(); }
};

/// Copies rows to the start of an array that no command uses.
template <Scalar T>
void upload(const Dataset<T>& data, Range range, Array<T>& to) {
  const Index cols = data.cols();
  if (data.has_points() && data.points().row_stride() == cols) {
    return to.write_aside(data.row(range.first), range.size() * cols);
  }
  const Index piece = std::min(range.size(), divide_up(Index{1} << 22U, cols));
  Buffer<T> rows(piece * cols);
  for (Index done = 0; done < range.size(); done += piece) {
    const Index count = std::min(piece, range.size() - done);
    parallel_blocks(count, divide_up(1 << 14, cols), data.threads(), [&](Range part, int) {
      data.source().read(range.first + done + part.first, part.size(), &rows[part.first * cols]);
    });
    to.write_aside(rows.data(), count * cols, done * cols);
  }
}

/// A dataset's rows and weights on a device.
template <Scalar T>
class DeviceRows {
 public:
  using Visitor = FunctionRef<void(const Chunk&)>;

  /// `in_place` is where the points lie on the device already, or `none`.
  static Needs needs(const Dataset<T>& data, Address in_place) {
    const Index values = (in_place == Address::none ? data.cols() : 0) + weight_width(data);
    return {.kept = values * Index{sizeof(T)}, .widest = values * Index{sizeof(T)}};
  }

  /// `all` is what these rows and all work on them need.
  DeviceRows(std::shared_ptr<Queue> queue, const Dataset<T>& data, Address in_place,
             const Needs& all)
      : queue_(std::move(queue)),
        data_(data),
        in_place_(in_place),
        plan_(checked_plan(*queue_, data.rows(), all)),
        points_(*queue_, plan_, in_place == Address::none ? data.cols() : 0, 2),
        weights_(*queue_, plan_, weight_width(data), 2) {}

  [[nodiscard]] const Dataset<T>& data() const { return data_; }
  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] const ChunkPlan& plan() const { return plan_; }

  /// For each chunk in turn, `start` launches kernels and `finish` waits for their results.
  void for_each(Visitor start, Visitor finish) {
    Chunk chunk = fetch(0);
    for (Index next = 1; next <= plan_.chunks(); ++next) {
      start(chunk);
      const Chunk following = next < plan_.chunks() ? fetch(next) : chunk;
      finish(chunk);
      if (!plan_.keeps(chunk.number)) queue_->stream().finish();  // its slot is filled next
      chunk = following;
    }
  }

 private:
  static Index weight_width(const Dataset<T>& data) { return data.weights().empty() ? 0 : 1; }

  static ChunkPlan checked_plan(const Queue& queue, Index rows, const Needs& needs) {
    queue.require_room("the centroids, their sums and one row", needs.least());
    return {rows, needs, queue.room()};
  }

  Chunk fetch(Index number) {
    const Range range = plan_.range(number);
    if (number >= arrived_) {
      if (in_place_ == Address::none) upload(data_, range, points_[number]);
      if (!data_.weights().empty()) {
        weights_[number].write_aside(&data_.weights()[range.first], range.size());
      }
      if (plan_.keeps(number)) ++arrived_;
    }
    const Address weights = weights_[number].address();
    if (in_place_ == Address::none) return {number, range, points_[number].address(), 0, weights};
    return {number, range, in_place_, range.first * data_.cols(), weights};
  }

  std::shared_ptr<Queue> queue_;
  const Dataset<T>& data_;
  Address in_place_;
  ChunkPlan plan_;
  PerChunk<T> points_;
  PerChunk<T> weights_;
  Index arrived_ = 0;  // the chunks that have come to stay
};

}  // namespace covey::detail::gpu
