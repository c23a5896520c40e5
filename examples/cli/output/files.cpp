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

constexpr Index chunk_bytes = Index{1} << 16U;

void end_row_with(Label label, CsvText& csv, Destination& destination) {
  csv.add(label == no_label ? std::string(no_value_text) : std::to_string(label));
  csv.end_row();
  if (csv.size() >= chunk_bytes) destination.write(csv.take());
}

void write_labels(Destination& destination, const Labels& labels, const std::string& title) {
  if (AtomicOutputFile* file = destination.array()) return write_npy(*file, labels);
  CsvText csv;
  csv.add(title);
  csv.end_row();
  for (const Label label : labels) end_row_with(label, csv, destination);
  destination.write(csv.take());
}

void write_table(Destination& destination, const Table& table, const Labels& labels,
                 const std::string& title) {
  const std::vector<std::string>& names = table.column_names();
  CsvText csv(names.size() > 1 ? table.layout().separator : ',');
  if (table.has_header()) {
    for (const std::string& name : table.header()) csv.add(name);
    csv.add(title);
    csv.end_row();
  }
  table.for_each_row([&](Index row, Cells cells) {
    for (std::size_t i = 0; i < names.size(); ++i) csv.add(cells.empty() ? "" : cells.next());
    end_row_with(labels[row], csv, destination);
  });
  destination.write(csv.take());
}

Matrix<double> in_file_units(Matrix<double> centroids, const Features& features) {
  Index col = 0;
  for (const Feature& feature : features) {
    centroids.col(col) = centroids.col(col).array() * feature.scale + feature.mean;
    col += feature.width();
  }
  return centroids;
}

void write_centroids(Destination& destination, const Result& result) {
  const auto& [request, input, data, outcome, scores, seconds] = result;
  const Matrix<double> centroids =
      in_file_units(outcome.centroids.size() > 0 ? outcome.centroids : scores.means, data.features);
  if (AtomicOutputFile* file = destination.array()) return write_npy(*file, centroids);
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
  destination.write(csv.take());
}

Model model_of(const Result& result) {
  const bool is_double = std::holds_alternative<Cloud<double>>(result.data.cloud);
  return {result.data.features, result.request.table.missing, is_double, result.outcome.centroids,
          result.request.metric};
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
      return plot_convergence(
          outcome.curves, title,
          result.request.metric == Metric::euclidean() ? "SSE" : "total distance");
    case PlotKind::scores:
      return plot_sweep(outcome.sweep, outcome.cluster_count, title);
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
  const OutputRequest& output = result.request.output;
  const auto labels = [&] { return result.data.by_file_row(result.outcome.clusters.labels); };
  write_together(
      {{output.model, [&](Destination& to) { to.write(format_model(model_of(result))); }},
       {output.centroids, [&](Destination& to) { write_centroids(to, result); }},
       {output.labels, [&](Destination& to) { write_labels(to, labels(), output.label_column); }},
       {output.table,
        [&](Destination& to) {
          write_table(to, dynamic_cast<const Table&>(result.input), labels(), output.label_column);
        }},
       {output.plot, [&](Destination& to) { to.write(draw_plot(result)); }}});
}

}  // namespace covey::cli
