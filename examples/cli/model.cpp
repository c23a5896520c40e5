#include "model.hpp"

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "text.hpp"

namespace covey::cli {
namespace {

constexpr std::string_view format_name = "covey-kmeans-model";

/// Readers of version 1 ignore the metric, so only a model that they would apply rightly has it.
int version_for(Metric metric) { return metric == Metric::euclidean() ? 1 : 2; }

/// What is wrong with the contents, to go after the file's name.
struct ModelFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void expect(bool condition, const std::string& fault) {
  if (!condition) throw ModelFault(fault);
}

Feature parse_feature(const nlohmann::json& column) {
  Feature feature;
  column.at("name").get_to(feature.name);
  if (column.contains("categories")) {
    column.at("categories").get_to(feature.categories);
    expect(!feature.categories.empty(), "column " + cited(feature.name) + " has no categories");
  } else {
    column.at("mean").get_to(feature.mean);
    column.at("scale").get_to(feature.scale);
    expect(feature.scale > 0, "the scale of column " + cited(feature.name) + " is not positive");
  }
  return feature;
}

Metric parse_metric(const std::string& text) {
  for (const Metric metric : {Metric::euclidean(), Metric::cosine(), Metric::manhattan()}) {
    if (name(metric) == text) return metric;
  }
  throw ModelFault("its metric is " + cited(text));
}

Model parse_model(const nlohmann::json& file) {
  expect(file.is_object() && file.value("format", "") == format_name,
         "its format is not " + cited(format_name));
  const auto version = file.at("version").get<double>();
  expect(version == 1 || version == 2,
         join("it has version ", version, ", and this program reads versions 1 and 2"));

  Model model;
  if (version == 2) model.metric = parse_metric(file.at("metric").get<std::string>());
  file.at("missing").get_to(model.missing);
  const auto precision = file.at("precision").get<std::string>();
  model.is_double = precision == "double";
  expect(model.is_double || precision == "float", "its precision is " + cited(precision));
  Index width = 0;
  for (const nlohmann::json& column : file.at("columns")) {
    width += model.features.emplace_back(parse_feature(column)).width();
  }

  const auto centroids = file.at("centroids").get<std::vector<std::vector<double>>>();
  expect(width > 0 && !centroids.empty(), "it has no columns or no centroids");
  std::vector<double> values;
  for (const std::vector<double>& centroid : centroids) {
    expect(std::ssize(centroid) == width,
           join("centroid ", &centroid - centroids.data(), " has ",
                counted(std::ssize(centroid), "value"), ", but the columns make ", width));
    values.insert(values.end(), centroid.begin(), centroid.end());
  }
  model.centroids = to_matrix(Points<double>(values.data(), std::ssize(centroids), width));
  expect(model.is_double || model.centroids.cast<float>().allFinite(),
         "a centroid is too large for its precision, float");
  return model;
}

}  // namespace

std::string format_model(const Model& model) {
  using Json = nlohmann::ordered_json;
  std::string columns;
  for (const Feature& feature : model.features) {
    const Json column =
        feature.is_number()
            ? Json{{"name", feature.name}, {"mean", feature.mean}, {"scale", feature.scale}}
            : Json{{"name", feature.name}, {"categories", feature.categories}};
    columns += (columns.empty() ? "\n    " : ",\n    ") + column.dump();
  }
  std::string centroids;
  for (const auto& row : model.centroids.rowwise()) {
    const Json centroid = std::vector<double>(row.begin(), row.end());
    centroids += (centroids.empty() ? "\n    " : ",\n    ") + centroid.dump();
  }
  // One line for each column and centroid: `dump` would give either one in all, or one a number.
  return join("{\n  \"format\": \"", format_name, "\",\n  \"version\": ", version_for(model.metric),
              ",\n  \"metric\": \"", name(model.metric), '"',
              ",\n  \"precision\": ", Json(model.is_double ? "double" : "float"),
              ",\n  \"missing\": ", Json(model.missing), ",\n  \"columns\": [", columns,
              "\n  ],\n  \"centroids\": [", centroids, "\n  ]\n}\n");
}

Model read_model(const std::string& path) {
  std::ifstream file(path);
  if (!file)
    throw std::system_error(errno, std::generic_category(), "cannot open " + printable(path));
  std::string fault;
  try {
    return parse_model(nlohmann::json::parse(file));
  } catch (const ModelFault& error) {
    fault = error.what();
  } catch (const std::ios::failure& error) {
    fault = error.code().message();
  } catch (const nlohmann::json::exception& error) {
    fault = error.what();
    fault.erase(0, fault.find(' ') + 1);  // "[json.exception.parse_error.101] "
  }
  fail(printable(path), " cannot be read as a model: ", printable(fault, 200));
}

}  // namespace covey::cli
