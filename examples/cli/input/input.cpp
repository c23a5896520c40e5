#include "input/input.hpp"

#include <filesystem>

#include "input/array.hpp"
#include "table/table.hpp"
#include "text.hpp"

namespace covey::cli {

void refuse_categories(const std::string& file, const std::string& column) {
  fail(file, ", column ", column, " has more than the limit of ", grouped(most_one_hot_categories),
       " categories. Leave it out with --ignore");
}

std::string text_such_as(std::string_view cell) {
  return (resembles_number(cell) ? "numbers with a unit or symbol, such as " : "text, such as ") +
         cited(cell);
}

std::vector<std::string> numbered_names(Index count) {
  std::vector<std::string> names(count);
  for (Index i = 0; i < count; ++i) names[i] = std::to_string(i + 1);
  return names;
}

bool has_extension(const std::string& path, std::string_view extension) {
  return likeness_key(std::filesystem::path(path).extension().string()) == extension;
}

bool is_array_file(const std::string& path) {
  return has_extension(path, ".npy") || has_extension(path, ".fvecs") ||
         has_extension(path, ".bvecs");
}

std::unique_ptr<Input> open_input(const std::string& path, const TableOptions& options) {
  if (!is_array_file(path)) return std::make_unique<Table>(path, options);
  if (options.separator || options.notation || options.skip || options.header_rows ||
      options.skip_last || options.comments != Comments::refuse_doubtful) {
    fail(printable(path), " is an array, so --separator, --decimal, --skip, --header-rows, ",
         "--skip-last and --comments do not apply");
  }
  return open_array(path, MissingMarkers(options.missing), options.threads);
}

}  // namespace covey::cli
