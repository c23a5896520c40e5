#pragma once

// Rows that lack a value.

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "covey/core/parallel.hpp"
#include "input/data.hpp"
#include "text.hpp"

namespace covey::cli {

/// Calls `visit(row, place)` for each row that is not left out, with its place among those.
template <class Visitor>
void for_each_kept(detail::Range rows, std::span<const Index> left_out, const Visitor& visit) {
  Index skipped = std::lower_bound(left_out.begin(), left_out.end(), rows.first) - left_out.begin();
  for (Index row = rows.first; row < rows.last; ++row) {
    if (skipped < std::ssize(left_out) && left_out[skipped] == row) {
      ++skipped;
    } else {
      visit(row, row - skipped);
    }
  }
}

/// An empty list stays so.
template <class Value>
void drop_rows(std::vector<Value>& values, std::span<const Index> left_out) {
  if (values.empty()) return;
  for_each_kept({0, std::ssize(values)}, left_out,
                [&](Index row, Index place) { values[place] = values[row]; });
  values.resize(values.size() - left_out.size());
}

struct NamedSlot {
  Index slot;
  std::string name;
  Index gaps = 0;
};

/// Fills `rows_left_out` and `gaps`, and sorts the columns with the worst first.
template <Scalar T>
void find_gaps(Points<T> values, std::vector<NamedSlot>& needed, Data& data) {
  Index unlabelled = 0;
  for (Index row = 0; row < values.rows(); ++row) {
    bool is_incomplete = !data.by.labels.empty() && data.by.labels[row] == no_label;
    unlabelled += is_incomplete ? 1 : 0;
    for (NamedSlot& column : needed) {
      if (!std::isnan(values.row(row)[column.slot])) continue;
      ++column.gaps;
      is_incomplete = true;
    }
    if (is_incomplete) data.rows_left_out.push_back(row);
  }
  std::stable_sort(needed.begin(), needed.end(),
                   [](const NamedSlot& a, const NamedSlot& b) { return a.gaps > b.gaps; });
  for (const NamedSlot& column : needed) {
    if (column.gaps > 0) data.gaps.push_back({column.name, column.gaps});
  }
  if (unlabelled > 0) data.gaps.push_back({"the labels", unlabelled});
}

/// Names the worst columns, as many as must go for half of the rows to be complete.
template <Scalar T>
[[noreturn]] void refuse_gaps(const std::string& file, Points<T> values,
                              std::span<const NamedSlot> needed, const Data& data) {
  std::vector<Index> cures;  // For each row, how many of the worst columns must go.
  for (Index row = 0; row < values.rows(); ++row) {
    Index cure = std::ssize(needed);
    while (cure > 0 && !std::isnan(values(row, needed[cure - 1].slot))) --cure;
    cures.push_back(cure);
  }
  const auto median = cures.begin() + (std::ssize(cures) - 1) / 2;
  std::nth_element(cures.begin(), median, cures.end());
  std::vector<std::string> blamed;
  for (const Gap& gap : std::span(data.gaps).first(*median > 0 ? *median : data.gaps.size())) {
    blamed.push_back(join(cited(gap.column), " (", counted(gap.rows, "row"), ")"));
  }
  fail(file, " lacks a value in ", grouped(std::ssize(data.rows_left_out)), " of its ",
       counted(data.file_rows, "row"), ", because of ", listed(blamed, 12),
       data.rows() > 0 ? ". Pass those columns to --ignore, or pass --drop-incomplete to go on"
                       : "");
}

}  // namespace covey::cli
