#pragma once

// The calls to the library. They are slow to compile, so they keep to the files of this folder.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "input/data.hpp"
#include "request.hpp"
#include "sweep.hpp"

namespace covey::cli {

class Activity;

/// Something to report, under its key in JSON.
struct Fact {
  std::string key;
  std::variant<Index, double, std::string> value;
};

struct Outcome {
  /// One for each point.
  Labeling clusters;
  Index cluster_count = 0;
  /// How the method ran.
  std::vector<Fact> facts;
  bool is_interrupted = false;

  /// Those of k-means, in the points' coordinates, and `Clustering::sse` from them.
  Matrix<double> centroids;
  std::optional<double> sse;
  /// The SSE after each iteration of each run, if it is to be plotted.
  std::vector<std::vector<double>> curves;
  /// Each k that was tried, if a range was given.
  std::vector<SweepRow> sweep;

  // Those of OPTICS.
  std::vector<std::int32_t> order;
  std::vector<double> reachability;
};

struct Scores {
  /// Only those that are defined for these clusters.
  std::vector<Fact> metrics;
  Matrix<double> means;
};

Outcome fit_kmeans(const Data& data, const Request& request, Activity& activity);

Outcome predict_clusters(const Data& data, const Model& model, int threads);

/// DBSCAN, OPTICS or HDBSCAN.
Outcome cluster_by_density(const Data& data, const Request& request);

Scores score_clusters(const Data& data, const Outcome& outcome, const Request& request);

}  // namespace covey::cli
