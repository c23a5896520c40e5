#include "input/array.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "activity.hpp"
#include "covey/mapped.hpp"
#include "table/records.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

/// Replaces each value of a column by its place among the different ones, and returns those.
template <Scalar T>
std::vector<std::string> take_categories(Matrix<T>& values, Index slot) {
  std::map<T, T> places;
  for (const T value : values.col(slot)) {
    if (!std::isnan(value)) places[value] = 0;
  }
  std::vector<std::string> names;
  for (auto& [value, place] : places) {
    place = static_cast<T>(names.size());
    names.push_back(exact_digits(value));
  }
  for (T& value : values.col(slot)) {
    if (!std::isnan(value)) value = places[value];
  }
  return names;
}

class Array final : public Input {
 public:
  Array(const std::string& path, MissingMarkers markers)
      : name_(printable(path)), points_(path), markers_(std::move(markers)) {
    if (points_.rows() == 0) fail(name_, " has no rows");
    if (points_.cols() > most_columns) {
      fail(name_, " has more than the limit of ", grouped(most_columns), " columns");
    }
    names_ = numbered_names(points_.cols());
  }

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::vector<std::string> describe() const override {
    return {points_.fits_float() ? "read as float" : "read as double"};
  }
  [[nodiscard]] const std::vector<std::string>& column_names() const override { return names_; }
  [[nodiscard]] bool has_header() const override { return false; }
  [[nodiscard]] std::string text_example(Index /*column*/) const override { return {}; }

  Sheet read(std::span<const Wanted> wanted, Activity& activity) override {
    return points_.fits_float() ? read_as<float>(wanted, activity)
                                : read_as<double>(wanted, activity);
  }

 private:
  template <Scalar T>
  Sheet read_as(std::span<const Wanted> wanted, Activity& activity) const {
    const Source<T> source = points_;
    Matrix<T> values(source.rows(), std::ssize(wanted));
    Matrix<T> block(std::max<Index>(1, (Index{1} << 16U) / source.cols()), source.cols());
    for (Index first = 0; first < source.rows(); first += block.rows()) {
      const Index count = std::min<Index>(block.rows(), source.rows() - first);
      source.read(first, count, block.data());
      for (Index row = 0; row < count; ++row) {
        T* to = values.data() + (first + row) * values.cols();
        for (const Wanted& one : wanted) {
          *to++ = checked(block(row, one.column), first + row, one.column);
        }
      }
      activity.advance(static_cast<double>(first) / static_cast<double>(source.rows()));
    }

    Sheet sheet;
    for (Index slot = 0; slot < values.cols(); ++slot) {
      SheetColumn& column = sheet.columns.emplace_back();
      if (is_coded(wanted[slot].use)) {
        column.categories = take_categories(values, slot);
      } else if (wanted[slot].use == Use::number_or_skip &&
                 values.col(slot).array().isNaN().all()) {
        column.skipped_because = "empty";
      }
    }
    sheet.values = std::move(values);
    return sheet;
  }

  template <Scalar T>
  [[nodiscard]] T checked(T value, Index row, Index column) const {
    if (std::isinf(value)) {
      fail(name_, ", row ", row + 1, ", column ", column + 1,
           " is infinite; values must be finite");
    }
    for (const double marker : markers_.numbers()) {
      if (value == static_cast<T>(marker)) return std::numeric_limits<T>::quiet_NaN();
    }
    return value;
  }

  std::string name_;
  MappedPoints points_;
  MissingMarkers markers_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<Input> open_array(const std::string& path, MissingMarkers markers) {
  return std::make_unique<Array>(path, std::move(markers));
}

}  // namespace covey::cli
