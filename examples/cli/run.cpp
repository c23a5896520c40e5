#include "run.hpp"

#include <iostream>

#include "activity.hpp"
#include "model.hpp"
#include "output/destination.hpp"
#include "output/result.hpp"
#include "text.hpp"
#include "tuning.hpp"

namespace covey::cli {
namespace {

/// Calls `work(activity)`, and notes how long it took.
template <class Work>
auto timed(const char* title, double& seconds, const Work& work) {
  Activity activity(title);
  auto result = work(activity);
  seconds += activity.seconds();
  return result;
}

Outcome find_clusters(const Request& request, const Data& data, const Model& model,
                      Activity& activity) {
  if (request.command == Command::kmeans) return fit_kmeans(data, request, activity);
  if (request.command == Command::predict) return predict_clusters(data, model, request.threads);
  if (request.command != Command::score) return cluster_by_density(data, request);
  Outcome given;
  given.clusters = data.by;
  given.cluster_count = std::ssize(data.by.names);
  return given;
}

}  // namespace

ExitStatus run_command(Request request) {
  check_destinations(request);
  const bool has_model = request.command == Command::predict;
  const Model model = has_model ? read_model(request.model) : Model{};
  std::vector<std::string>& missing = request.table.missing;
  missing.insert(missing.end(), model.missing.begin(), model.missing.end());
  if (has_model) request.metric = model.metric;
  request.table.threads = request.threads;

  prepare_heap();
  spread_threads(request.threads, request.input);

  Seconds seconds;
  std::unique_ptr<Input> input;
  const Data data = timed("Reading", seconds.reading, [&](Activity& activity) {
    input = open_input(request.input, request.table);
    check_label_column(*input, request.output);
    if (request.kmeans.is_streamed) return map_data(request.input, request.columns);
    return read_data(*input, request.columns, model, request.threads, activity);
  });
  if (request.metric == Metric::cosine()) check_directions(*input, data);
  const Outcome outcome = timed("Clustering", seconds.clustering, [&](Activity& activity) {
    return find_clusters(request, data, model, activity);
  });
  const Scores scores = timed("Scoring", seconds.scoring,
                              [&](Activity&) { return score_clusters(data, outcome, request); });

  const Result result = {request, *input, data, outcome, scores, seconds};
  {
    const InterruptGuard guard;  // An interrupt now would leave a partial file behind.
    const Activity activity("Writing");
    write_files(result);
  }
  const std::string summary = request.output.is_json ? json_summary(result) : text_summary(result);
  if (writes_to_standard_output(request.output)) {
    std::cerr << summary;
  } else {
    print(summary);
  }
  return outcome.is_interrupted || InterruptGuard::is_stop_asked() ? interrupted : success;
}

}  // namespace covey::cli
