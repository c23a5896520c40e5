#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "clusters.hpp"
#include "output/result.hpp"

namespace covey::cli {
namespace {

void add_facts(std::span<const Fact> facts, nlohmann::ordered_json& summary) {
  for (const Fact& fact : facts) {
    std::visit([&](const auto& value) { summary[fact.key] = value; }, fact.value);
  }
}

}  // namespace

std::string json_summary(const Result& result) {
  using Json = nlohmann::ordered_json;
  const auto& [request, input, data, outcome, scores, seconds] = result;
  Json summary = {{"command", request.command_name},
                  {"file", input.name()},
                  {"format", input.describe()},
                  {"rows_read", data.file_rows},
                  {"rows", data.rows()},
                  {"dimensions", coordinate_names(data.features).size()}};
  for (const char* list : {"columns", "columns_left_out", "rows_left_out", "missing"}) {
    summary[list] = Json::array();
  }
  for (const Feature& feature : data.features) summary["columns"].push_back(feature.name);
  for (const auto& [name, reason] : data.columns_left_out) {
    summary["columns_left_out"].push_back({{"name", name}, {"reason", reason}});
  }
  for (const Index row : data.rows_left_out) summary["rows_left_out"].push_back(row + 1);
  for (const auto& [name, rows] : data.gaps) {
    summary["missing"].push_back({{"name", name}, {"rows", rows}});
  }

  add_facts(outcome.facts, summary);
  const Labels& labels = outcome.clusters.labels;
  std::vector<Index> sizes = cluster_sizes(labels);
  sizes.resize(outcome.cluster_count);
  summary["clusters"] = outcome.cluster_count;
  if (!outcome.clusters.names.empty()) summary["names"] = outcome.clusters.names;
  summary["sizes"] = sizes;
  summary["noise"] = std::count(labels.begin(), labels.end(), noise);
  add_facts(scores.metrics, summary);
  for (const SweepRow& row : outcome.sweep) {
    Json candidate = {{"clusters", row.clusters}};
    for (std::size_t i = 0; i < sweep_scores.size(); ++i) {
      if (!std::isnan(row.scores[i])) candidate[sweep_scores[i].key] = row.scores[i];
    }
    summary["candidates"].push_back(std::move(candidate));
  }
  summary["seconds"] = {
      {"read", seconds.reading}, {"cluster", seconds.clustering}, {"score", seconds.scoring}};
  return summary.dump(2) + '\n';
}

}  // namespace covey::cli
