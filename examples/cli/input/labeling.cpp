#include "input/labeling.hpp"

#include <algorithm>

#include "activity.hpp"
#include "table/table.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

std::unique_ptr<Input> open_label_table(const std::string& path) {
  TableOptions options;
  options.separator = '\t';
  options.skip = 0;
  options.header_rows = 0;
  options.skip_last = 0;
  options.comments = Comments::keep;
  return std::make_unique<Table>(path, options);
}

/// Labels may be words, so a header shows only as one row too many, with a word of its own.
void drop_header(Labeling& labeling, Index rows) {
  Labels& labels = labeling.labels;
  const Label first = labels.front();
  if (std::ssize(labels) != rows + 1 || first < 0 || parse_any_number(labeling.names[first]) ||
      std::count(labels.begin(), labels.end(), first) > 1) {
    return;
  }
  labels.erase(labels.begin());
  labeling.names.erase(labeling.names.begin() + first);
  for (Label& label : labels) label -= label > first ? 1 : 0;
}

}  // namespace

Labeling read_labeling(const std::string& path, Index rows) {
  const std::unique_ptr<Input> input =
      is_array_file(path) ? open_input(path, {}) : open_label_table(path);
  if (input->column_names().size() != 1) {
    fail(input->name(), " has ", input->column_names().size(), " columns, but labels have one");
  }
  Activity activity("Reading labels");
  const Wanted wanted[] = {{0, Use::label}};
  const Sheet sheet = input->read(wanted, activity);
  Labeling labeling =
      std::visit([&](const auto& codes) { return to_labeling(Points(codes), sheet.columns[0]); },
                 sheet.values);
  drop_header(labeling, rows);
  if (std::ssize(labeling.labels) != rows) {
    fail(input->name(), " has ", counted(std::ssize(labeling.labels), "label"), " for ",
         counted(rows, "row"));
  }
  return labeling;
}

}  // namespace covey::cli
