#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "covey/choose_k/choice.hpp"
#include "covey/choose_k/options.hpp"
#include "covey/kmeans/refine/refine.hpp"
#include "covey/kmeans/seeding/seed.hpp"
#include "covey/metrics/running_summary.hpp"
#include "covey/metrics/silhouette_series.hpp"

namespace covey::detail {

/// A candidate's score by a criterion, turned so that higher is better.
template <Scalar T>
double merit(const covey::Candidate<T>& candidate, Criterion criterion) {
  if (criterion == Criterion::silhouette) return candidate.silhouette;
  if (criterion == Criterion::calinski_harabasz) return candidate.calinski_harabasz;
  return -candidate.davies_bouldin;
}

/// Walks up the range of k. Each fit starts from the last with its worst cluster split, so few rows
/// move, and the sums and scores of all other clusters stand.
///
/// A split never undoes an earlier mistake, such as two centroids in one group. But a mistake shows
/// as a merge that costs far less than the last split gained, and the walk then steps back by it.
template <Scalar T>
class Sweep {
 public:
  Sweep(const Dataset<T>& data, StepLender<T> lend, const ChooseKOptions& options)
      : options_(options),
        fit_(options.kmeans),
        top_(std::min(options.most + 1, data.rows())),
        problem_(data, options.least, fit_.algorithm),
        lend_(lend),
        rows_(data, top_ + (fit_.refine ? deepest_breath(2 * top_, top_) : 0)),
        summary_(data, options.most, kernels_),
        silhouettes_(data, options.most, sample_size(), fit_.seed),
        random_(fit_.seed, fit_.restarts) {
    fit_.on_progress = nullptr;
  }

  Choice<T> choose() && {
    walk();
    const std::vector<double> silhouettes = silhouettes_.scores(kernels_, fit_.threads);
    for (std::size_t i = 0; i < records_.size(); ++i) {
      candidates_[i].silhouette = silhouettes[records_[i].labeling];
    }

    const std::size_t chosen = recommend();
    // Through a copy: where an assignment must resize and cannot, Eigen frees its memory twice.
    centroids_ = Matrix<T>(candidates_[chosen].centroids);
    with_step([&](Problem<T>&, KeptStep<T>& step) {
      rows_.run(step, centroids_, {.max_iterations = 0});
    });
    Clustering<T> best;
    best.centroids = centroids_;
    best.sse = candidates_[chosen].sse;
    best.distance_count = rows_.distance_count();
    std::move(rows_).describe(best);
    best.iterations = records_[chosen].iterations;
    best.stop = is_cancelled_ ? Stop::cancelled : records_[chosen].stop;
    return {std::move(candidates_), centroids_.rows(), std::move(best), silhouettes_.sample()};
  }

 private:
  /// What else is kept of a candidate.
  struct Record {
    Index labeling;  ///< its place among the silhouettes
    int iterations;
    Stop stop;
  };

  [[nodiscard]] Index sample_size() const {
    if (options_.silhouette_sample > 0) return options_.silhouette_sample;
    return std::max<Index>(1000, 20 * options_.most);
  }

  void walk() {
    seed_and_fit();
    // Each step back lowers an SSE, but rounding could keep the walk pacing without this limit.
    Index steps_back = options_.most;
    while (true) {
      if (centroids_.rows() <= options_.most) record();
      if (is_cancelled_) return;
      if (steps_back > 0 && merge_if_cheap()) {
        --steps_back;
      } else if (centroids_.rows() < top_) {
        breathe_in(rows_, centroids_, 1, {random_});
      } else {
        return;
      }
      with_step([&](Problem<T>& problem, KeptStep<T>& step) { fit(problem, step); });
    }
  }

  /// Lends a new step for as many clusters as there are centroids.
  void with_step(FunctionRef<void(Problem<T>&, KeptStep<T>&)> use) {
    Problem<T> problem(problem_, centroids_.rows());
    lend_(problem, [&](StepRef<T> assign) {
      KeptStep<T> step = {assign, Partition<T>(problem.data().rows())};
      use(problem, step);
    });
  }

  void fit(Problem<T>& problem, KeptStep<T>& step) {
    if (centroids_.rows() > options_.most) {
      // It has only to show whether a split gains much, which it then does at once.
      rows_.run(step, centroids_, {.max_iterations = 2});
      return;
    }
    rows_.run(step, centroids_, fit_);
    if (fit_.refine) Refinement<T>(problem, rows_, step, lend_, fit_, {}).improve(centroids_);
  }

  void seed_and_fit() {
    const int runs = fit_.seeding == Seeding::first_rows ? 1 : fit_.restarts;
    lend_(problem_, [&](StepRef<T> assign) {
      KeptStep<T> step = {assign, Partition<T>(problem_.data().rows())};
      double least_sse = std::numeric_limits<double>::infinity();
      for (int restart = 0; restart < runs; ++restart) {
        Matrix<T> start = seed(problem_, fit_.seeding, Random(fit_.seed, restart));
        const double sse = runs > 1 ? rows_.run(step, start, fit_) : 0;
        if (sse >= least_sse) continue;
        least_sse = sse;
        centroids_ = std::move(start);
      }
      fit(problem_, step);
    });
  }

  /// Returns whether it merged.
  bool merge_if_cheap() {
    const Index below = centroids_.rows() - 1 - options_.least;
    if (below < 0) return false;
    const double gained = candidates_[below].sse - rows_.last().sse;
    Matrix<T> merged = centroids_;
    if (breathe_out(problem_, rows_, merged, 1, {random_}) >= gained / 2) return false;
    centroids_ = std::move(merged);
    return true;
  }

  [[nodiscard]] double exact_sse() const {
    const Dataset<T>& data = problem_.data();
    PerWorker<ExactSum> sums(data.threads());
    parallel_blocks(data.rows(), 1024, data.threads(), [&](Range range, int worker) {
      sums[worker].add(std::span(rows_.row_errors() + range.first, range.size()));
    });
    return total(sums);
  }

  /// Makes the last fit the candidate for its k, and drops any for more clusters.
  void record() {
    const Index clusters = centroids_.rows();
    candidates_.resize(clusters - options_.least);
    records_.resize(clusters - options_.least);
    records_.push_back(
        {silhouettes_.add(rows_.labels()), rows_.last().iterations, rows_.last().stop});
    covey::Candidate<T>& candidate = candidates_.emplace_back();
    candidate.clusters = clusters;
    candidate.sse = exact_sse();
    candidate.centroids = centroids_;

    const Summary<>& summary = summary_.update(rows_.labels());
    if (summary.clusters() >= 2) {
      candidate.davies_bouldin = covey::davies_bouldin(summary, {.threads = fit_.threads});
      if (exact_total(summary.weights) > static_cast<double>(summary.clusters())) {
        candidate.calinski_harabasz = covey::calinski_harabasz(summary);
      }
    }
    if (const auto& on_progress = options_.kmeans.on_progress) {
      is_cancelled_ = !on_progress({0, ++fits_, [&] { return candidate.sse; }});
    }
  }

  [[nodiscard]] std::size_t recommend() const {
    std::size_t chosen = 0;
    for (std::size_t i = 1; i < candidates_.size(); ++i) {
      const double best = merit(candidates_[chosen], options_.criterion);
      const double next = merit(candidates_[i], options_.criterion);
      if (!std::isnan(next) && (std::isnan(best) || next > best)) chosen = i;
    }
    return chosen;
  }

  const ChooseKOptions& options_;
  KMeansOptions fit_;
  Index top_;           // the walk goes one past `most` if it can, to show mistakes there too
  Problem<T> problem_;  // its indexes serve every k
  StepLender<T> lend_;
  KeptRows<T> rows_;
  const simd::MetricKernels<T>& kernels_ = simd::metric_kernels_for<T>(best_instruction_set());
  RunningSummary<T> summary_;
  SilhouetteSeries<T> silhouettes_;
  Random random_;
  Matrix<T> centroids_;
  std::vector<covey::Candidate<T>> candidates_;
  std::vector<Record> records_;
  int fits_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace covey::detail
