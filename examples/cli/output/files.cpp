#include <cmath>
#include <filesystem>

#include "clusters.hpp"
#include "model.hpp"
#include "output/csv.hpp"
#include "output/destination.hpp"
#include "output/result.hpp"
#include "plot/plot.hpp"
#include "table/table.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

// An empty cell would make a blank line of a lone column, and most readers skip those.
constexpr std::string_view no_value_text = "NA";

std::string label_text(Label label) {
  return label == no_label ? std::string(no_value_text) : std::to_string(label);
}

void write_labels(const std::string& path, const Labels& labels, const std::string& title) {
  if (is_array_file(path)) return write_npy(path, labels);
  CsvText csv;
  csv.add(title);
  csv.end_row();
  for (const Label label : labels) {
    csv.add(label_text(label));
    csv.end_row();
  }
  write_text(path, csv.take());
}

void write_table(const std::string& path, const Table& table, const Labels& labels,
                 const std::string& title) {
  const std::vector<std::string>& names = table.column_names();
  Destination destination(path);
  CsvText csv(names.size() > 1 ? table.layout().separator : ',');
  if (table.has_header()) {
    for (const std::string& name : table.header()) csv.add(name);
    csv.add(title);
    csv.end_row();
  }
  table.for_each_row([&](Index row, Cells cells) {
    for (std::size_t i = 0; i < names.size(); ++i) csv.add(cells.empty() ? "" : cells.next());
    csv.add(label_text(labels[row]));
    csv.end_row();
    if (row % 64 == 0) destination.write(csv.take());
  });
  destination.write(csv.take());
  destination.commit();
}

Matrix<double> in_file_units(Matrix<double> centroids, const Features& features) {
  Index col = 0;
  for (const Feature& feature : features) {
    centroids.col(col) = centroids.col(col).array() * feature.scale + feature.mean;
    col += feature.width();
  }
  return centroids;
}

void write_centroids(const std::string& path, const Result& result) {
  const auto& [request, input, data, outcome, scores, seconds] = result;
  const Matrix<double> centroids =
      in_file_units(outcome.centroids.size() > 0 ? outcome.centroids : scores.means, data.features);
  if (is_array_file(path)) return write_npy(path, centroids);
  CsvText csv;
  csv.add(request.output.label_column);
  for (const std::string& name : coordinate_names(data.features)) csv.add(name);
  csv.end_row();
  for (Label label = 0; label < centroids.rows(); ++label) {
    csv.add(cluster_name(label, outcome.clusters.names));
    for (const double value : centroids.row(label)) {
      csv.add(std::isnan(value) ? no_value_text : exact_digits(value));
    }
    csv.end_row();
  }
  write_text(path, csv.take());
}

std::string draw_plot(const Result& result) {
  const Outcome& outcome = result.outcome;
  const Labels& labels = outcome.clusters.labels;
  const std::string title =
      join(std::filesystem::path(result.input.name()).filename().string(), ": ",
           counted(result.data.rows(), "row"), " in ", counted(outcome.cluster_count, "cluster"),
           " (", result.request.command_name, ")");
  switch (result.request.output.plot_kind) {
    case PlotKind::convergence:
      return plot_convergence(outcome.curves, title);
    case PlotKind::reachability:
      return plot_reachability(outcome.order, outcome.reachability, labels, title);
    case PlotKind::clusters:
      break;
  }
  Features features = result.data.features;
  for (Feature& feature : features) {
    if (feature.mean != 0 || feature.scale != 1) feature.name += ", standardised";
    if (!result.input.has_header()) feature.name.insert(0, "column ");
  }
  const ClusterPlotText text = {title, coordinate_names(features), outcome.clusters.names};
  return std::visit([&](const auto& cloud) { return plot_clusters(cloud.points, labels, text); },
                    result.data.cloud);
}

}  // namespace

void check_label_column(const Input& input, const OutputRequest& output) {
  if (output.table.empty()) return;
  if (dynamic_cast<const Table*>(&input) == nullptr) {
    fail("--output adds a column to a table, but ", input.name(), " is an array. Use --labels");
  }
  for (const std::string& name : input.column_names()) {
    if (name != output.label_column) continue;
    fail(input.name(), " already has a column ", cited(name),
         ". Give the new one another name with --label-column");
  }
}

void write_files(const Result& result) {
  const auto& [request, input, data, outcome, scores, seconds] = result;
  const OutputRequest& output = request.output;
  if (!output.model.empty()) {
    const bool is_double = std::holds_alternative<Cloud<double>>(data.cloud);
    write_text(output.model,
               format_model({data.features, request.table.missing, is_double, outcome.centroids}));
  }
  if (!output.centroids.empty()) write_centroids(output.centroids, result);
  if (!output.labels.empty()) {
    write_labels(output.labels, data.by_file_row(outcome.clusters.labels), output.label_column);
  }
  if (!output.table.empty()) {
    write_table(output.table, dynamic_cast<const Table&>(input),
                data.by_file_row(outcome.clusters.labels), output.label_column);
  }
  if (!output.plot.empty()) write_text(output.plot, draw_plot(result));
}

}  // namespace covey::cli
