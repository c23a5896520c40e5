#include "input/data.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "input/encoding.hpp"
#include "input/gaps.hpp"
#include "input/labeling.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

/// Gives a column's categories the model's codes. One that the model never saw is a missing value.
template <Scalar T>
void adopt_categories(Matrix<T>& values, Index slot, std::span<const std::string> found,
                      std::span<const std::string> known) {
  std::map<std::string, T> by_name;
  std::map<std::string, T> by_key;
  for (Index code = 0; code < std::ssize(known); ++code) {
    by_name[known[code]] = static_cast<T>(code);
    const auto [entry, is_new] = by_key.emplace(likeness_key(known[code]), static_cast<T>(code));
    if (!is_new) entry->second = NAN;
  }
  std::vector<T> codes;
  for (const std::string& name : found) {
    const T alike = by_key.try_emplace(likeness_key(name), NAN).first->second;
    codes.push_back(by_name.contains(name) ? by_name[name] : alike);
  }
  for (T& value : values.col(slot)) {
    if (!std::isnan(value)) value = codes[static_cast<Index>(value)];
  }
}

template <Scalar T>
class DataBuilder {
 public:
  DataBuilder(const Input& input, const ColumnOptions& options, Selection selection, Sheet sheet,
              int threads)
      : input_(input),
        options_(options),
        selection_(std::move(selection)),
        columns_(std::move(sheet.columns)),
        values_(std::get<Matrix<T>>(std::move(sheet.values))),
        empty_rows_(sheet.empty_rows),
        threads_(threads) {}

  Data build(const Features& model) && {
    data_.file_rows = values_.rows();
    data_.columns_left_out = std::move(selection_.left_out);
    take_features(model);
    data_.truth = labeling(selection_.truth, options_.truth.file);
    data_.by = labeling(selection_.by, options_.by.file);
    leave_out_rows(options_.drop_incomplete || !model.empty());

    Cloud<T> cloud;
    if (selection_.weights) cloud.weights = take_weights(*selection_.weights);
    const Encoder<T> encoder(input_.name(), slots_, data_.rows_left_out, threads_);
    if (options_.standardize) encoder.standardize(data_.features, values_, cloud.weights);
    cloud.points = encoder.encode(data_.features, values_);
    cloud.storage = std::move(values_);
    data_.cloud = std::move(cloud);
    return std::move(data_);
  }

 private:
  [[nodiscard]] std::string title(Index slot) const {
    return column_title(input_, selection_.wanted[slot].column);
  }

  void take_features(const Features& model) {
    data_.features = model;
    for (Index slot = 0; slot < selection_.features; ++slot) {
      const SheetColumn& column = columns_[slot];
      if (!column.skipped_because.empty()) {
        // The nameless, empty columns that a spreadsheet leaves are not worth a word.
        const bool is_named = !input_.column_names()[selection_.wanted[slot].column].empty();
        if (is_named || column.skipped_because != "empty") {
          data_.columns_left_out.push_back({title(slot), column.skipped_because});
        }
        continue;
      }
      slots_.push_back(slot);
      if (model.empty()) {
        if (std::ssize(column.categories) > most_one_hot_categories) {
          refuse_categories(input_.name(), cited(title(slot)));
        }
        data_.features.push_back({title(slot), column.categories});
      } else if (!model[slot].is_number()) {
        adopt_categories(values_, slot, column.categories, model[slot].categories);
        columns_[slot].is_complete = false;
      }
    }
    if (slots_.empty()) refuse_no_features();
  }

  [[noreturn]] void refuse_no_features() const {
    std::vector<std::string> reasons;
    for (const auto& [name, reason] : data_.columns_left_out) {
      reasons.push_back(join(name, " (", reason, ")"));
    }
    if (reasons.empty()) fail("no column of ", input_.name(), " is left to use");
    fail(input_.name(), " has no column of numbers: ", listed(reasons, 3),
         ". Name the --separator if it was mistaken, or pass --categories to use text");
  }

  [[nodiscard]] Labeling labeling(std::optional<Index> slot, const std::string& file) const {
    if (slot) return to_labeling<T>(Points<T>(values_).middle_cols(*slot, 1), columns_[*slot]);
    return file.empty() ? Labeling{} : read_labeling(file, data_.file_rows);
  }

  void leave_out_rows(bool may_lose_most) {
    std::vector<NamedSlot> needed;
    const auto need = [&](Index slot) {
      if (!columns_[slot].is_complete) needed.push_back({slot, title(slot)});
    };
    std::for_each(slots_.begin(), slots_.end(), need);
    if (selection_.weights) need(*selection_.weights);
    find_gaps<T>(values_, needed, data_);
    if (data_.rows() == 0 || (!may_lose_most && 2 * data_.rows() < data_.file_rows - empty_rows_)) {
      refuse_gaps<T>(input_.name(), values_, needed, data_);
    }
    drop_rows(data_.truth.labels, data_.rows_left_out);
    drop_rows(data_.by.labels, data_.rows_left_out);
  }

  [[nodiscard]] std::vector<T> take_weights(Index slot) const {
    std::vector<T> weights(values_.col(slot).begin(), values_.col(slot).end());
    const auto negative = std::find_if(weights.begin(), weights.end(), [](T w) { return w < 0; });
    if (negative != weights.end()) {
      fail(input_.name(), ", row ", negative - weights.begin() + 1, ", column ", cited(title(slot)),
           ": the weight is ", *negative, "; it must be 0 or more");
    }
    drop_rows(weights, data_.rows_left_out);
    if (std::count(weights.begin(), weights.end(), 0) == std::ssize(weights)) {
      fail(input_.name(), ", column ", cited(title(slot)), ": every weight is 0");
    }
    return weights;
  }

  const Input& input_;
  const ColumnOptions& options_;
  Selection selection_;
  std::vector<SheetColumn> columns_;
  Matrix<T> values_;
  Index empty_rows_;
  int threads_;
  std::vector<Index> slots_;  ///< of the features
  Data data_;
};

}  // namespace

Labels Data::by_file_row(const Labels& labels) const {
  Labels spread(file_rows, no_label);
  for_each_kept({0, file_rows}, rows_left_out,
                [&](Index row, Index kept) { spread[row] = labels[kept]; });
  return spread;
}

Data read_data(Input& input, const ColumnOptions& options, const Model& model, int threads,
               Activity& activity) {
  Selection selection = select_columns(input, options, model.features);
  Sheet sheet = input.read(selection.wanted, activity);
  if (const auto* floats = std::get_if<Matrix<float>>(&sheet.values)) {
    if (!model.is_double) {
      return DataBuilder<float>(input, options, std::move(selection), std::move(sheet), threads)
          .build(model.features);
    }
    sheet.values = Matrix<double>(floats->cast<double>());
  }
  return DataBuilder<double>(input, options, std::move(selection), std::move(sheet), threads)
      .build(model.features);
}

void check_directions(const Input& input, const Data& data) {
  std::visit(
      [&](const auto& cloud) {
        if (cloud.mapped) return;
        for_each_kept({0, data.file_rows}, data.rows_left_out, [&](Index row, Index place) {
          const auto* point = cloud.points.row(place);
          if (std::any_of(point, point + cloud.points.cols(), [](auto x) { return x != 0; }))
            return;
          fail(input.name(), ", row ", row + 1, " is all zeros, so it has no cosine distance");
        });
      },
      data.cloud);
}

Data map_data(const std::string& path, const ColumnOptions& options) {
  if (!is_array_file(path)) fail("--stream needs a .npy, .fvecs or .bvecs file");
  auto mapped = std::make_unique<const MappedPoints>(path);
  Data data;
  data.file_rows = mapped->rows();
  for (std::string& name : numbered_names(mapped->cols()))
    data.features.push_back({std::move(name), {}});
  if (!options.truth.file.empty()) data.truth = read_labeling(options.truth.file, data.file_rows);
  if (!mapped->fits_float()) data.cloud = Cloud<double>{};
  std::visit([&](auto& cloud) { cloud.mapped = std::move(mapped); }, data.cloud);
  return data;
}

}  // namespace covey::cli
