#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "covey/backend/concept.hpp"
#include "covey/backend/few/few_screen.hpp"

namespace covey::detail {

/// Bounds for a handful of centroids. A pass then costs little more than reading the open rows, so
/// they are read where they lie.
///
/// A row keeps its lead: by how much its squared distance to any rival exceeds that to its own
/// centroid. Centroids mostly move along the line between them, and what that does to a lead is
/// known exactly. The triangle inequality would count all of it as a loss.
template <Scalar T>
class FewStep {
 public:
  /// A single pass keeps no leads, and so may have more centroids. Streamed rows are not offered
  /// that, as bytes go to the tile screen faster than they are widened.
  static Index most_clusters(const Dataset<T>& data, Index passes) {
    return passes == 1 && !data.is_streamed() ? FewScreen<T>::most_for_one_pass(data.cols())
                                              : simd::most_followed_centroids;
  }

  explicit FewStep(const Problem<T>& problem)
      : data_(problem.data()),
        frame_(problem.frame()),
        screen_(frame_, data_.row_kernels()),
        upper_(problem.passes() > 1 ? data_.rows() : 0),
        leads_(upper_.size()) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const bool has_leads = keeps_leads() && !partition.is_blank() && previous_.size() > 0;
    if (has_leads) measure_moves(centroids);
    screen_.load(centroids);
    previous_ = centroids;
    PerWorker<Index> measured(data_.threads());
    const Index block = Screen::block_rows_for(data_.rows(), data_.threads());
    parallel_blocks(data_.rows(), block, data_.threads(), [&](Range range, int worker) {
      std::int32_t rows[Screen::block_rows + 16];
      const simd::RowList open = has_leads ? open_rows(range.size(), kept(range, partition), rows)
                                           : simd::first_rows(range.size());
      if (open.count > 0) label(range, open, centroids, partition, worker);
      measured[worker] += open.count;
    });
    StepReport report = {Algorithm::bounds, 0};
    measured.for_each([&](Index rows) { report.distance_count += rows * centroids.rows(); });
    return report;
  }

 private:
  using Screen = FewScreen<T>;

  [[nodiscard]] bool keeps_leads() const { return leads_.size() > 0; }

  simd::KeptLeads kept(Range range, const Partition<T>& partition) {
    return {&partition.labels()[range.first], &upper_[range.first], &leads_[range.first]};
  }

  void label(Range range, simd::RowList open, const Matrix<T>& centroids, Partition<T>& partition,
             int worker) {
    typename Screen::Found found;
    measure(range, open, found.leads());
    std::int32_t places[Screen::block_rows + 16];
    simd::RowList news = simd::first_rows(open.count);
    if (keeps_leads()) {
      const auto record = data_.kernels().few.record_leads;
      news = {places, record(open, found.leads(), kept(range, partition), places)};
    }
    partition.write(worker, [&](auto& writer) {
      for (const std::int32_t place : std::span(news.rows, news.count)) {
        const Index row = range.first + open.rows[place];
        const Label label = found.labels[place];
        writer.set(row, label != noise ? label : data_.nearest_of(data_.read(row).data, centroids));
      }
    });
  }

  /// Where the first rows are mostly open, measuring all is quicker than finding and picking them.
  simd::RowList open_rows(Index count, simd::KeptLeads leads, std::int32_t* rows) const {
    const auto follow = data_.kernels().few.follow_leads;
    const Index probed = std::min<Index>(count, 64);
    const Index open = follow(0, probed, moves_, leads, rows);
    if (open * (data_.cols() + 48) > probed * (data_.cols() + 8)) return simd::first_rows(count);
    return {rows, open + follow(probed, count, moves_, leads, rows + open)};
  }

  void measure(Range range, simd::RowList open, simd::Leads found) const {
    if (data_.has_points()) {
      return screen_.measure(data_.points().middle_rows(range.first, range.size()), open, found);
    }
    Index listed[Screen::block_rows];
    for (Index i = 0; i < open.count; ++i) listed[i] = range.first + open.rows[i];
    data_.visit(std::span(listed, open.count), [&](Index first, simd::Rows<T> piece) {
      screen_.measure({piece.data, piece.count, piece.dims, piece.stride},
                      {found.labels + first, found.upper + first, found.least + first});
    });
  }

  /// The squared lengths, in the frame, among an own centroid and a rival before and after a move.
  struct Quadrangle {
    double line;
    double new_line;
    double own_move;
    double rival_move;
    double own_to_new_rival;
    double rival_to_new_own;
  };

  void measure_moves(const Matrix<T>& centroids) {
    const double scale = frame_.map().scale;
    const auto squared = [&](const Matrix<T>& a, Index i, const Matrix<T>& b, Index j) {
      return data_.distance(&a(i, 0), &b(j, 0)) * scale * scale;
    };
    moves_.count = centroids.rows();
    double moves[simd::most_followed_centroids];
    for (Index a = 0; a < centroids.rows(); ++a) {
      const double move = data_.distance(&previous_(a, 0), &centroids(a, 0));
      moves_.drifts[a] = frame_.length_above(move);
      moves[a] = move * scale * scale;
      for (Index b = 0; b < a; ++b) {
        const double line = squared(previous_, a, previous_, b);
        const double new_line = squared(centroids, a, centroids, b);
        const double a_to_b = squared(previous_, a, centroids, b);
        const double b_to_a = squared(previous_, b, centroids, a);
        moves_.changes[a][b] = lead_change({line, new_line, moves[a], moves[b], a_to_b, b_to_a});
        moves_.changes[b][a] = lead_change({line, new_line, moves[b], moves[a], b_to_a, a_to_b});
      }
    }
  }

  /// With c the own centroid and w the line from the rival to it, the lead of x is
  /// f(x) = 2 (x - c).w + |w|^2. If the new line is a w + v, for any a >= 0, the new lead is
  /// g(x) = a (f(x) - |w|^2) + g(c) + 2 (x - c).v. Each term gives way by `rounding`.
  [[nodiscard]] simd::LeadChange lead_change(const Quadrangle& squared) const {
    constexpr double rounding = 0x1p-20;
    const double diagonals = squared.own_to_new_rival + squared.rival_to_new_own;
    const double moves = squared.own_move + squared.rival_move;
    const double product = (diagonals - moves) / 2;  // of the two lines
    const double along = squared.line > 0 ? std::clamp(product / squared.line, 0.0, 4.0) : 0;
    // |v|^2 is a difference, so it takes the errors of all its terms.
    const double kept = squared.new_line + along * along * squared.line;
    const double error = static_cast<double>(data_.cols() + 128) * 0x1p-54;
    const double across =
        std::max(kept - 2 * along * product, 0.0) + error * (kept + along * (diagonals + moves));
    const double loss = along * squared.line + squared.own_move;
    const double offset = squared.own_to_new_rival * (1 - rounding) - loss * (1 + rounding);
    const double turn = 2 * std::sqrt(across) * (1 + rounding) + rounding * std::sqrt(squared.line);
    return {.factor = static_cast<float>(along * (1 - rounding)),
            .offset = static_cast<float>(offset),
            .turn = static_cast<float>(turn) + simd::smallest_length};
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  Screen screen_;
  Matrix<T> previous_;
  simd::FewMoves moves_{};
  Buffer<float> upper_;
  Buffer<float> leads_;
};

}  // namespace covey::detail
