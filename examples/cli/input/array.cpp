#include "input/array.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "activity.hpp"
#include "covey/core/buffer.hpp"
#include "covey/mapped.hpp"
#include "input/parts.hpp"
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

template <Scalar T>
void copy_columns(const Source<T>& source, detail::Range rows, std::span<const Wanted> wanted,
                  Matrix<T>& scratch, T* to) {
  if (std::ssize(wanted) == source.cols() && std::ranges::is_sorted(wanted, {}, &Wanted::column)) {
    return source.read(rows.first, rows.size(), to);
  }
  scratch.resize(rows.size(), source.cols());
  source.read(rows.first, rows.size(), scratch.data());
  for (Index row = 0; row < rows.size(); ++row) {
    for (const Wanted& one : wanted) *to++ = scratch(row, one.column);
  }
}

class Array final : public Input {
 public:
  Array(const std::string& path, MissingMarkers markers, int threads)
      : name_(printable(path)), points_(path), markers_(std::move(markers)), threads_(threads) {
    if (points_.rows() == 0) fail(name_, " has no rows");
    if (points_.cols() == 0) fail(name_, " has no columns");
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
    detail::prefer_huge_pages(values.data(), values.size() * sizeof(T));
    const Index block_rows = std::max<Index>(1, (Index{1} << 15U) / source.cols());
    const Index blocks = detail::divide_up(source.rows(), block_rows);
    const int threads = detail::thread_count(threads_, static_cast<double>(values.size()));
    detail::PerWorker<Matrix<T>> scratch(threads);
    std::atomic<bool> is_complete = true;
    read_parts(blocks, threads, [&](Index block, int worker) {
      const Index first = block * block_rows;
      const Index count = std::min(block_rows, source.rows() - first);
      const std::span<T> cells(values.data() + first * values.cols(), count * values.cols());
      copy_columns(source, {first, first + count}, wanted, scratch[worker], cells.data());
      if (!mark_gaps(cells, first, wanted)) is_complete = false;
      activity.advance(static_cast<double>(block) / static_cast<double>(blocks));
    });

    Sheet sheet;
    for (Index slot = 0; slot < values.cols(); ++slot) {
      SheetColumn& column = sheet.columns.emplace_back();
      column.is_complete = is_complete;
      if (is_coded(wanted[slot].use)) {
        column.categories = take_categories(values, slot);
      } else if (wanted[slot].use == Use::number_or_skip && !is_complete &&
                 values.col(slot).array().isNaN().all()) {
        column.skipped_because = "empty";
      }
    }
    sheet.values = std::move(values);
    return sheet;
  }

  /// Turns the markers among some rows' cells into NaN. Returns whether none has a missing value.
  template <Scalar T>
  [[nodiscard]] bool mark_gaps(std::span<T> cells, Index row,
                               std::span<const Wanted> wanted) const {
    const Eigen::Map<const Eigen::ArrayX<T>> all(cells.data(), std::ssize(cells));
    if (markers_.numbers().empty() && std::isfinite(all.sum())) return true;
    for (auto cell = cells.begin(); cell != cells.end(); ++row) {
      for (const Wanted& one : wanted) {
        *cell = checked(*cell, row, one.column);
        ++cell;
      }
    }
    return !all.isNaN().any();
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
  int threads_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<Input> open_array(const std::string& path, MissingMarkers markers, int threads) {
  return std::make_unique<Array>(path, std::move(markers), threads);
}

}  // namespace covey::cli
