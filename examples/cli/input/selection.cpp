#include "input/selection.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "text.hpp"

namespace covey::cli {
namespace {

/// Finds columns by their exact name, else by a name that looks alike, else by their number.
class ColumnFinder {
 public:
  explicit ColumnFinder(const Input& input) : input_(input) {
    const std::vector<std::string>& names = input.column_names();
    for (Index column = 0; column < std::ssize(names); ++column) {
      if (names[column].empty()) continue;
      by_name_[names[column]].push_back(column);
      by_key_[likeness_key(names[column])].push_back(column);
    }
  }

  [[nodiscard]] std::optional<Index> named(const std::string& name) const {
    const auto exact = by_name_.find(name);
    const auto alike = by_key_.find(likeness_key(name));
    if (alike == by_key_.end()) return std::nullopt;
    const std::vector<Index>& columns = exact != by_name_.end() ? exact->second : alike->second;
    if (columns.size() > 1) {
      fail(input_.name(), " has ", cited(name), " as both column ", columns[0] + 1, " and column ",
           columns[1] + 1, ". Rename one, or give its number");
    }
    return columns[0];
  }

  [[nodiscard]] std::optional<Index> find(const std::string& name) const {
    if (const std::optional<Index> column = named(name)) return column;
    Index number = 0;
    const char* end = name.data() + name.size();
    const bool is_number = std::from_chars(name.data(), end, number).ptr == end;
    if (!is_number || number < 1 || number > std::ssize(input_.column_names())) return std::nullopt;
    return number - 1;
  }

  [[nodiscard]] Index require(std::string_view asker, const std::string& name) const {
    if (const std::optional<Index> column = find(name)) return *column;
    fail(asker, " names the column ", cited(name), ", but ", input_.name(), " has ",
         listed(input_.column_names(), 20));
  }

  /// The columns in the order given, perhaps with repeats.
  [[nodiscard]] std::vector<Index> expand(std::string_view flag,
                                          std::span<const std::string> items) const {
    std::vector<Index> columns;
    for (const std::string& item : items) {
      if (const std::optional<Index> column = find(item)) {  // A name may have commas of its own.
        columns.push_back(*column);
        continue;
      }
      std::istringstream parts(item);
      for (std::string part; std::getline(parts, part, ',');) add_range(flag, part, columns);
    }
    return columns;
  }

 private:
  void add_range(std::string_view flag, const std::string& range,
                 std::vector<Index>& columns) const {
    const std::size_t colon = find(range) ? std::string::npos : range.find(':');
    const Index first = require(flag, range.substr(0, colon));
    const Index last = colon == std::string::npos ? first : require(flag, range.substr(colon + 1));
    for (Index i = std::min(first, last); i <= std::max(first, last); ++i) columns.push_back(i);
  }

  const Input& input_;
  std::map<std::string, std::vector<Index>> by_name_;
  std::map<std::string, std::vector<Index>> by_key_;
};

class Selector {
 public:
  Selector(const Input& input, const ColumnOptions& options)
      : input_(input), options_(options), finder_(input) {}

  Selection select(const Features& model) && {
    const std::optional<Index> weights = reserve("--weights", options_.weights);
    const std::optional<Index> truth = reserve("--truth", options_.truth.column);
    const std::optional<Index> by = reserve("--by", options_.by.column);
    if (model.empty()) {
      choose_features();
    } else {
      match_features(model);
    }
    selection_.features = std::ssize(selection_.wanted);
    selection_.weights = append(weights, Use::number);
    selection_.truth = append(truth, Use::label);
    selection_.by = append(by, Use::label);
    return std::move(selection_);
  }

 private:
  [[nodiscard]] Index width() const { return std::ssize(input_.column_names()); }

  void claim(std::string_view asker, Index column) {
    const auto [owner, is_new] = owners_.emplace(column, asker);
    if (is_new) return;
    fail(owner->second, " and ", asker, " both name the column ",
         cited(column_title(input_, column)));
  }

  std::optional<Index> reserve(std::string_view flag, const std::string& name) {
    if (name.empty()) return std::nullopt;
    const Index column = finder_.require(flag, name);
    claim(flag, column);
    return column;
  }

  std::optional<Index> append(std::optional<Index> column, Use use) {
    if (!column) return std::nullopt;
    selection_.wanted.push_back({*column, use});
    return std::ssize(selection_.wanted) - 1;
  }

  void choose_features() {
    const auto as_set = [](const std::vector<Index>& list) {
      return std::set(list.begin(), list.end());
    };
    std::vector<Index> order = finder_.expand("--columns", options_.columns);
    const std::set<Index> chosen = as_set(order);
    const std::set<Index> one_hot = as_set(finder_.expand("--one-hot", options_.one_hot));
    std::set<Index> passed = as_set(finder_.expand("--ignore", options_.ignore));
    // Named columns keep their order, which tells latitude from longitude.
    for (Index column = 0; column < width(); ++column) order.push_back(column);
    for (const Index column : order) {
      if (owners_.contains(column) || !passed.insert(column).second) continue;
      if (one_hot.contains(column)) {
        append(column, Use::category);
      } else if (chosen.empty() || chosen.contains(column)) {
        consider(column, !chosen.empty());
      }
    }
  }

  void consider(Index column, bool is_chosen) {
    const std::string text = input_.text_example(column);
    const std::string title = column_title(input_, column);
    if (column == 0 && !is_chosen && input_.column_names()[0].empty()) {
      // As pandas and R write row numbers.
      selection_.left_out.push_back({title, "no name"});
    } else if (text.empty()) {
      append(column, is_chosen ? Use::number : Use::number_or_skip);
    } else if (options_.one_hot_all_text) {
      append(column, Use::category);
    } else if (is_chosen) {
      fail(input_.name(), ", column ", cited(title), " has ", text_such_as(text),
           ". Pass it to --one-hot to use it as categories");
    } else {
      selection_.left_out.push_back({title, text_such_as(text)});
    }
  }

  void match_features(const Features& model) {
    // Without a header, a file may have just the model's columns, in their order.
    const bool is_by_order =
        !input_.has_header() && width() - std::ssize(owners_) == std::ssize(model);
    Index next = 0;
    for (const Feature& feature : model) {
      while (owners_.contains(next)) ++next;
      const Index column = is_by_order ? next : finder_.require("the model", feature.name);
      claim("the model", column);
      append(column, feature.is_number() ? Use::number : Use::label);
    }
  }

  const Input& input_;
  const ColumnOptions& options_;
  ColumnFinder finder_;
  std::map<Index, std::string_view> owners_;
  Selection selection_;
};

}  // namespace

std::string column_title(const Input& input, Index column) {
  const std::string& name = input.column_names()[column];
  return name.empty() ? std::to_string(column + 1) : name;
}

Selection select_columns(const Input& input, const ColumnOptions& options, const Features& model) {
  return Selector(input, options).select(model);
}

}  // namespace covey::cli
