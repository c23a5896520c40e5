#pragma once

#include <algorithm>
#include <span>

#include "covey/kmeans/refine/centroid_edits.hpp"
#include "covey/kmeans/refine/kept_rows.hpp"
#include "covey/kmeans/refine/rivals.hpp"

namespace covey::detail {

/// Hartigan's method (1975): a row moves if that lowers the SSE once both means have followed. So
/// it can leave its nearest centroid, which Lloyd's algorithm never allows.
///
/// One parallel search gives each row near a border its rival. Those rows are then tried in order.
template <Scalar T>
class HartiganMoves {
 public:
  /// Moves rows, and leaves `centroids` at the exact means. Returns whether any row moved.
  [[gnu::cold]] static bool make(Problem<T>& problem, KeptRows<T>& rows, Matrix<T>& centroids) {
    rows.take_means(centroids);
    HartiganMoves moves(rows, centroids);
    moves.find_borders(problem);
    int sweeps = 0;
    while (sweeps < most_sweeps && moves.sweep()) ++sweeps;
    rows.relabel(moves.labels_);
    rows.forget_means();
    rows.take_means(centroids);
    return sweeps > 0;
  }

 private:
  /// By then the rivals are out of date.
  static constexpr int most_sweeps = 16;

  /// A row is tried if its move would cost less than this times what it saves, as the moves of
  /// others may tip it.
  static constexpr double slack = 1.25;

  struct Border {
    Index row;
    Label rival;
    Index tried;  ///< the time of the last trial
  };

  [[gnu::cold]] HartiganMoves(const KeptRows<T>& rows, Matrix<T>& centroids)
      : data_(rows.data()),
        labels_(rows.labels()),
        weights_(copy_of(rows.weights())),
        means_(centroids),
        changed_(centroids.rows(), 1),
        borders_(data_.rows()) {}

  [[nodiscard]] double distance(const T* point, Label label) const {
    return data_.distance(point, &means_(label, 0));
  }

  /// What a row's leaving saves, for a unit of its weight. It is 0 for one that must stay: where
  /// next to nothing would be left, the running mean would lose its accuracy.
  [[nodiscard, gnu::noinline]] double saving(Index row, const T* point) const {
    const double whole = weights_[labels_[row]];
    const double rest = whole - data_.weight(row);
    if (data_.weight(row) == 0 || rest <= 0x1p-20 * whole) return 0;
    return whole / rest * distance(point, labels_[row]);
  }

  void find_borders(Problem<T>& problem) {
    Buffer<Neighbor> rivals(data_.rows());
    const auto query = [&](Index row, const T* point) -> typename RivalSearch<T>::Query {
      return {data_.weight(row), labels_[row], slack * saving(row, point)};
    };
    RivalSearch<T>(problem, means_, weights_.data()).for_rows(query, rivals.data());
    for (Index row = 0; row < data_.rows(); ++row) {
      borders_[border_count_] = {row, rivals[row].label, 0};
      border_count_ += rivals[row].label != noise ? 1 : 0;
    }
  }

  bool sweep() {
    const Index began = time_;
    for (Border& border : std::span(borders_.data(), border_count_)) {
      if (std::max(changed_[labels_[border.row]], changed_[border.rival]) <= border.tried) continue;
      try_move(border);
      border.tried = time_;
    }
    return time_ > began;
  }

  void try_move(Border& border) {
    const HeldRows<T> point = data_.read(border.row);
    const double weight = data_.weight(border.row);
    const Label from = labels_[border.row];
    const Label to = border.rival;
    const double cost = joining_factor(weights_[to], weight) * distance(point.data, to);
    // The margin keeps rounding from sending a row to and fro.
    if (!(cost < (1 - 0x1p-30) * saving(border.row, point.data))) return;
    add_to(from, point.data, -weight);
    add_to(to, point.data, weight);
    labels_[border.row] = to;
    border.rival = from;
  }

  void add_to(Label label, const T* point, double weight) {
    weights_[label] += weight;
    T* mean = &means_(label, 0);
    interpolate(mean, point, weight / weights_[label], data_.cols(), mean);
    changed_[label] = ++time_;
  }

  const Dataset<T>& data_;
  Labels labels_;
  Buffer<double> weights_;
  Matrix<T>& means_;       // they gather rounding errors, which can only misjudge a move
  Buffer<Index> changed_;  // the time of each cluster's last change
  Index time_ = 1;         // counts the changes
  Buffer<Border> borders_;
  Index border_count_ = 0;
};

}  // namespace covey::detail
