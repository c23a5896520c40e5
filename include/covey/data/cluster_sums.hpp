#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "covey/core/buffer.hpp"
#include "covey/core/parallel.hpp"
#include "covey/core/prefetch.hpp"
#include "covey/data/dataset.hpp"
#include "covey/data/sum_grid.hpp"
#include "covey/data/sum_keeper.hpp"

namespace covey::detail {

/// The exact weighted sum of each cluster's rows, kept up to date as rows move.
///
/// Each worker adds to a table of its own, while the row is still in its cache. Where such tables
/// would rival the input in size, there are none, and a changed cluster is summed from its members.
template <Scalar T>
class ClusterSums {
 public:
  ClusterSums(const Dataset<T>& data, Index clusters)
      : ClusterSums(data, clusters, SumGrid(data)) {}

  /// On the grid of more rows than these.
  ClusterSums(const Dataset<T>& data, Index clusters, SumGrid grid)
      : data_(data),
        grid_(std::move(grid)),
        clusters_(clusters),
        changed_(clusters),
        workers_(data.threads()) {
    const double table_bytes = 8.0 * static_cast<double>(clusters * grid_.size()) * data.threads();
    const double input_bytes = static_cast<double>(data.rows() * data.cols()) * sizeof(T);
    has_tables_ = table_bytes <= std::max(input_bytes / 4, 0x1p20);
  }

  [[nodiscard]] const SumGrid& grid() const { return grid_; }

  /// Leaves the sums to `keeper`, which has already made the moves that `report` passes to `move`.
  /// With none, or after any other move, they are taken from the members again.
  void entrust(std::shared_ptr<SumKeeper> keeper, FunctionRef<void()> report) {
    has_tables_ = false;
    report();
    keeper_ = std::move(keeper);
    is_kept_ = keeper_ != nullptr;
  }

  /// Null unless a keeper's sums are up to date.
  [[nodiscard]] SumKeeper* keeper() const { return is_kept_ ? keeper_.get() : nullptr; }

  /// Safe to call from all workers at once.
  void move(std::span<const simd::Move> moves, int worker) {
    if (keeper_) std::atomic_ref(is_kept_).store(false, std::memory_order_relaxed);
    for (const simd::Move& move : moves) {
      if (move.from != noise) mark_changed(move.from);
      mark_changed(move.to);
    }
    if (has_tables_) add(moves, table(worker));
  }

  /// Adds each row whose label is not `noise`, in parallel.
  void add_all(std::span<const Label> labels) {
    constexpr Index block_rows = 512;
    parallel_blocks(data_.rows(), block_rows, data_.threads(), [&](Range range, int worker) {
      simd::Move moves[block_rows];
      std::size_t count = 0;
      for (Index row = range.first; row < range.last; ++row) {
        moves[count] = {row, noise, labels[row]};
        count += labels[row] != noise ? 1 : 0;
      }
      move({moves, count}, worker);
    });
  }

  /// Calls `visit(cluster, weight, mean)`, in parallel, for each cluster that has changed since the
  /// last call. A cluster whose weight is 0 has no mean. `labels` must reflect every move so far;
  /// negative ones are in no cluster.
  void visit_changed(std::span<const Label> labels,
                     FunctionRef<void(Index, double, const double*)> visit) {
    if (is_kept_) return keeper_->visit_means(changed_, visit);
    const simd::SumGrid grid = grid_.view();
    visit_own_sums(labels, [&](Index cluster, const double* sums, double* mean) {
      visit(cluster, data_.kernels().sums.mean(sums, grid, mean), mean);
    });
  }

  /// Likewise calls `visit(cluster, sums, nullptr or room for a mean)`.
  template <class Visitor>
  void visit_changed_sums(std::span<const Label> labels, const Visitor& visit) {
    if (!is_kept_) return visit_own_sums(labels, visit);
    keeper_->visit_sums(changed_,
                        [&](Index cluster, const double* sums) { visit(cluster, sums, nullptr); });
  }

  /// Whether the next visit takes in each cluster. Setting a flag asks for an unchanged one.
  [[nodiscard]] std::span<char> changed() { return changed_; }

 private:
  static constexpr Index no_row = -1;

  struct Worker {
    Buffer<double> table;
    Buffer<double> scratch;
  };

  template <class Visitor>
  void visit_own_sums(std::span<const Label> labels, const Visitor& visit) {
    if (has_tables_) {
      table(0);
    } else {
      link_members(labels);
    }
    const simd::SumGrid grid = grid_.view();
    const Index block = std::max<Index>(1, 4096 / grid_.size());
    parallel_blocks(clusters_, block, data_.threads(), [&](Range range, int worker) {
      Buffer<double>& scratch = workers_[worker].scratch;
      scratch.make_room(grid.stride + grid_.size());
      double* mean = scratch.data();
      for (Index cluster = range.first; cluster < range.last; ++cluster) {
        if (!has_tables_) prefetch_members(cluster, range);
        if (changed_[cluster] == 0) continue;
        changed_[cluster] = 0;
        const double* sums = has_tables_ ? fold(cluster) : sum_members(cluster, mean + grid.stride);
        visit(cluster, sums, mean);
      }
    });
  }

  void mark_changed(Label cluster) {
    // Looking first keeps the cache line shared among the workers.
    const std::atomic_ref flag(changed_[cluster]);
    if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
  }

  double* table(int worker) {
    Buffer<double>& table = workers_[worker].table;
    if (table.size() == 0) table = Buffer<double>(clusters_ * grid_.size(), 0.0);
    return table.data();
  }

  void add(std::span<const simd::Move> moves, double* sums) const {
    const T* weights = data_.weights().empty() ? nullptr : data_.weights().data();
    if (!data_.has_points()) return add_copies(moves, sums);
    data_.row_kernels().move_rows(data_.block({0, data_.rows()}), weights, moves.data(),
                                  std::ssize(moves), grid_.view(), sums);
  }

  /// Reads the rows that move, and numbers them by their places among those.
  void add_copies(std::span<const simd::Move> moves, double* sums) const {
    Buffer<Index> listed(std::ssize(moves));
    Buffer<T> weights(listed.size());
    Buffer<simd::Move> local(listed.size());
    for (Index i = 0; i < listed.size(); ++i) listed[i] = moves[i].row;
    data_.visit(std::span(listed.data(), moves.size()), [&](Index first, simd::Rows<T> piece) {
      for (Index i = 0; i < piece.count; ++i) {
        local[i] = {i, moves[first + i].from, moves[first + i].to};
        weights[i] = static_cast<T>(data_.weight(listed[first + i]));
      }
      data_.row_kernels().move_rows(piece, data_.weights().empty() ? nullptr : weights.data(),
                                    local.data(), piece.count, grid_.view(), sums);
    });
  }

  /// The first worker's table holds the totals, and the others' what has changed since.
  const double* fold(Index cluster) {
    const Index offset = cluster * grid_.size();
    double* total = &workers_[0].table[offset];
    for (int worker = 1; worker < data_.threads(); ++worker) {
      Buffer<double>& table = workers_[worker].table;
      if (table.size() > 0) data_.kernels().sums.fold(&table[offset], total, grid_.size());
    }
    return total;
  }

  /// Chains the members of each changed cluster. Their order is left to chance: sums are exact.
  void link_members(std::span<const Label> labels) {
    first_member_.make_room(clusters_);
    first_member_.fill(no_row);
    next_member_.make_room(data_.rows());
    parallel_blocks(data_.rows(), 4096, data_.threads(), [&](Range range, int) {
      for (Index row = range.first; row < range.last; ++row) {
        if (labels[row] < 0 || changed_[labels[row]] == 0) continue;
        next_member_[row] =
            std::atomic_ref(first_member_[labels[row]]).exchange(row, std::memory_order_relaxed);
      }
    });
  }

  /// Small clusters would spend their time waiting for their first and second members.
  void prefetch_members(Index cluster, Range range) const {
    const auto member_of = [&](Index later) {
      return later < range.last ? first_member_[later] : no_row;
    };
    const Index near = member_of(cluster + 8);
    for (const Index row :
         {member_of(cluster + 16), near == no_row ? no_row : next_member_[near]}) {
      if (row == no_row) continue;
      __builtin_prefetch(&next_member_[row]);
      if (data_.has_points()) prefetch(data_.row(row), std::min<Index>(data_.cols(), 16));
    }
  }

  const double* sum_members(Index cluster, double* sums) const {
    std::fill_n(sums, grid_.size(), 0.0);
    for (Index row = first_member_[cluster]; row != no_row;) {
      simd::Move members[32];
      std::size_t count = 0;
      for (; row != no_row && count < std::size(members); row = next_member_[row]) {
        members[count++] = {row, noise, 0};
      }
      add({members, count}, sums);
    }
    return sums;
  }

  const Dataset<T>& data_;
  SumGrid grid_;
  Index clusters_;
  bool has_tables_;
  std::vector<char> changed_;
  PerWorker<Worker> workers_;
  Buffer<Index> first_member_;
  Buffer<Index> next_member_;
  std::shared_ptr<SumKeeper> keeper_;
  bool is_kept_ = false;
};

}  // namespace covey::detail
