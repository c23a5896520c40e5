#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <span>

#include "covey/backend/concept.hpp"
#include "covey/data/column_set.hpp"

namespace covey::detail {

/// Bounds for a handful of centroids. A pass then costs no more than reading the open rows, so they
/// are read where they lie.
///
/// A row keeps its lead: by how much its squared distance to any rival exceeds that to its own
/// centroid. Centroids mostly move along the line between them, and what that does to a lead is
/// known exactly. The triangle inequality would count all of it as a loss.
template <Scalar T>
class FewStep {
 public:
  static constexpr Index most_clusters = simd::most_few_clusters;

  explicit FewStep(const Problem<T>& problem)
      : data_(problem.data()),
        frame_(problem.frame()),
        stride_(round_up(data_.cols(), 16)),
        scaled_(problem.clusters() * stride_, 0),
        labels_(data_.rows()),
        upper_(data_.rows()),
        leads_(data_.rows()) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    const bool has_bounds = !partition.is_blank() && previous_.size() > 0;
    if (has_bounds) measure_moves(centroids);
    const simd::FewCentroids<T> few = prepare(centroids);
    std::atomic<Index> measured = 0;
    parallel_blocks(data_.rows(), block_rows, data_.threads(), [&](Range range, int worker) {
      const simd::Leads leads = {&labels_[range.first], &upper_[range.first], &leads_[range.first]};
      if (!has_bounds) forget(leads, range.size());
      std::int32_t rows[block_rows + 16];
      const Index open = data_.kernels().tiles.follow_leads(range.size(), moves_, leads, rows);
      if (open == 0) return;
      measured += open;
      std::int32_t news[block_rows + 16];
      const Index count = data_.has_points()
                              ? data_.row_kernels().nearest_of_few(data_.block(range), {rows, open},
                                                                   few, leads, news)
                              : measure_copies(range, {rows, open}, few, leads, news);
      partition.write(worker, [&](auto& writer) {
        for (const std::int32_t place : std::span(news, count)) {
          const Index row = range.first + place;
          if (leads_[row] <= 0) break_tie(row, centroids);
          writer.set(row, labels_[row]);
        }
      });
    });
    return {Algorithm::bounds, measured * centroids.rows()};
  }

 private:
  /// Whole vectors, and few enough for the rows that move to be still in cache.
  static constexpr Index block_rows = 512;
  static constexpr float unknown = std::numeric_limits<float>::infinity();

  static void forget(simd::Leads leads, Index count) {
    std::fill_n(leads.labels, count, noise);
    std::fill_n(leads.upper, count, unknown);
    std::fill_n(leads.least, count, 0.0F);
  }

  simd::FewCentroids<T> prepare(const Matrix<T>& centroids) {
    const T scale = frame_.map().scale;
    for (Index label = 0; label < centroids.rows(); ++label) {
      for (Index col = 0; col < data_.cols(); ++col) {
        scaled_[label * stride_ + col] = centroids(label, col) * scale;
      }
    }
    previous_ = centroids;
    return {scaled_.data(), centroids.rows(), stride_, scale, list_margin(data_.cols())};
  }

  /// `nearest_of_few`, for rows that have to be read. They are numbered by their places in the
  /// list.
  Index measure_copies(Range range, simd::RowList open, simd::FewCentroids<T> few,
                       simd::Leads leads, std::int32_t* news) const {
    Index listed[block_rows];
    std::int32_t places[block_rows + 16];
    Label labels[block_rows];
    float upper[block_rows];
    float least[block_rows];
    for (std::int32_t i = 0; i < open.count; ++i) {
      listed[i] = range.first + open.rows[i];
      places[i] = i;
      labels[i] = leads.labels[open.rows[i]];
    }
    Index count = 0;
    data_.visit(std::span(listed, open.count), [&](Index first, simd::Rows<T> piece) {
      const Index found = data_.row_kernels().nearest_of_few(
          piece, {places, piece.count}, few, {labels + first, upper + first, least + first},
          news + count);
      for (std::int32_t& row : std::span(news + count, found)) row = open.rows[first + row];
      count += found;
    });
    for (Index i = 0; i < open.count; ++i) {
      leads.labels[open.rows[i]] = labels[i];
      leads.upper[open.rows[i]] = upper[i];
      leads.least[open.rows[i]] = least[i];
    }
    return count;
  }

  void measure_moves(const Matrix<T>& centroids) {
    moves_.count = centroids.rows();
    for (Index own = 0; own < centroids.rows(); ++own) {
      const T* before = &previous_(own, 0);
      moves_.drifts[own] = frame_.length_above(data_.distance(before, &centroids(own, 0)));
      for (Index rival = 0; rival < centroids.rows(); ++rival) {
        if (rival == own) continue;
        moves_.changes[own][rival] =
            lead_change(before, &previous_(rival, 0), &centroids(own, 0), &centroids(rival, 0));
      }
    }
  }

  /// With c the own centroid and w the line from the rival to it, the lead of x is
  /// f(x) = 2 (x - c).w + |w|^2. If the new line is a w + v, for any a >= 0, the new lead is
  /// g(x) = a (f(x) - |w|^2) + g(c) + 2 (x - c).v. Each term gives way by `rounding`.
  simd::LeadChange lead_change(const T* own, const T* rival, const T* new_own,
                               const T* new_rival) const {
    constexpr double rounding = 0x1p-20;
    const double scale = frame_.map().scale;
    const auto line = [&](const T* to, const T* from, Index col) {
      return (static_cast<double>(to[col]) - from[col]) * scale;
    };
    double squared = 0;
    double product = 0;
    for (Index col = 0; col < data_.cols(); ++col) {
      squared += line(own, rival, col) * line(own, rival, col);
      product += line(own, rival, col) * line(new_own, new_rival, col);
    }
    const double along = squared > 0 ? std::clamp(product / squared, 0.0, 4.0) : 0;
    double across = 0;
    double gain = 0;
    double loss = along * squared;
    for (Index col = 0; col < data_.cols(); ++col) {
      const double rest = line(new_own, new_rival, col) - along * line(own, rival, col);
      across += rest * rest;
      gain += line(own, new_rival, col) * line(own, new_rival, col);
      loss += line(own, new_own, col) * line(own, new_own, col);
    }
    const double turn = 2 * std::sqrt(across) * (1 + rounding) + rounding * std::sqrt(squared);
    return {.factor = static_cast<float>(along * (1 - rounding)),
            .offset = static_cast<float>(gain * (1 - rounding) - loss * (1 + rounding)),
            .turn = static_cast<float>(turn) + simd::smallest_length};
  }

  void break_tie(Index row, const Matrix<T>& centroids) {
    constexpr std::array<Label, most_clusters> all = {0, 1, 2, 3};
    labels_[row] =
        data_.nearest_of(data_.read(row).data, centroids, std::span(all).first(centroids.rows()));
    upper_[row] = unknown;  // the bounds may have been another centroid's
  }

  const Dataset<T>& data_;
  const Frame<T>& frame_;
  Index stride_;
  Buffer<T> scaled_;
  Matrix<T> previous_;
  simd::FewMoves moves_{};
  Buffer<Label> labels_;
  Buffer<float> upper_;
  Buffer<float> leads_;
};

}  // namespace covey::detail
