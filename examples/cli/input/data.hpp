#pragma once

// The points that a file's columns make, and an account of what did not become one.

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "covey/mapped.hpp"
#include "input/feature.hpp"
#include "input/selection.hpp"
#include "model.hpp"

namespace covey::cli {

/// The label of a row that has none, as opposed to `noise`.
inline constexpr Label no_label = -2;

template <Scalar T>
struct Cloud {
  Matrix<T> storage;
  Points<T> points;  ///< within `storage`
  std::vector<T> weights;
  /// Stands in for the points if they are to stay in their file.
  std::unique_ptr<const MappedPoints> mapped;
};

/// Labels with names. The name "-1" is `noise`.
struct Labeling {
  Labels labels;
  std::vector<std::string> names;
};

struct Gap {
  std::string column;
  Index rows;
};

struct Data {
  /// The rows that have every value.
  std::variant<Cloud<float>, Cloud<double>> cloud;
  Features features;
  /// One for each point, or empty.
  Labeling truth;
  Labeling by;

  Index file_rows = 0;
  /// Rising, from 0.
  std::vector<Index> rows_left_out;
  /// The columns that lack values, the worst first.
  std::vector<Gap> gaps;
  std::vector<LeftOut> columns_left_out;

  [[nodiscard]] Index rows() const { return file_rows - std::ssize(rows_left_out); }

  /// One label for each row of the file, from one for each point.
  [[nodiscard]] Labels by_file_row(const Labels& labels) const;
};

/// `model` has the features to apply, or is empty if they are to be chosen and scaled here.
Data read_data(Input& input, const ColumnOptions& options, const Model& model, int threads,
               Activity& activity);

/// Refuses a point at the origin by its row in the file, which the library would not know.
void check_directions(const Input& input, const Data& data);

/// Every row and column of an array as it is, without reading it.
Data map_data(const std::string& path, const ColumnOptions& options);

}  // namespace covey::cli
