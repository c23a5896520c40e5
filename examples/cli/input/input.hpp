#pragma once

// What the program needs of a file of any format.

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "covey/core/points.hpp"
#include "table/options.hpp"

namespace covey::cli {

class Activity;

/// The most categories that a column may be spread over.
inline constexpr Index most_one_hot_categories = 1000;

enum class Use {
  number,          ///< Text is an error.
  number_or_skip,  ///< The same, unless the column turns out to be text or empty.
  category,        ///< Each different cell gets a code, up to `most_one_hot_categories`.
  label,           ///< The same, without a limit.
};

inline bool is_coded(Use use) { return use == Use::category || use == Use::label; }

struct Wanted {
  Index column;
  Use use;
};

struct SheetColumn {
  /// The values are places in this list.
  std::vector<std::string> categories;
  /// Why a `number_or_skip` column is of no use, or empty.
  std::string skipped_because;
  /// Whether it is known to have no missing value.
  bool is_complete = false;
};

/// Every row of the wanted columns, in their order. NaN stands for a missing value.
struct Sheet {
  std::variant<Matrix<float>, Matrix<double>> values;
  std::vector<SheetColumn> columns;
  /// The rows of a table that have no value in any cell.
  Index empty_rows = 0;
};

class Input {
 public:
  virtual ~Input() = default;

  /// What messages call the file.
  [[nodiscard]] virtual const std::string& name() const = 0;

  /// Facts about how the file was read, such as "separated by commas".
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;

  /// Without a header, the names are "1", "2" and so on. With one, a name may be empty.
  [[nodiscard]] virtual const std::vector<std::string>& column_names() const = 0;
  [[nodiscard]] virtual bool has_header() const = 0;

  /// A cell that shows the column to be text, judging by the first rows; else empty.
  [[nodiscard]] virtual std::string text_example(Index column) const = 0;

  /// Each column may be wanted once. The values are floats only if the file's are no wider.
  virtual Sheet read(std::span<const Wanted> wanted, Activity& activity) = 0;
};

[[noreturn]] void refuse_categories(const std::string& file, const std::string& column);

/// The reason to skip a column with this cell.
std::string text_such_as(std::string_view cell);

/// The names of columns that have none: "1", "2" and so on.
std::vector<std::string> numbered_names(Index count);

/// Whether the path ends in an extension such as ".npy", in any letter case.
bool has_extension(const std::string& path, std::string_view extension);

/// Whether the path names a binary array, and not a table.
bool is_array_file(const std::string& path);

std::unique_ptr<Input> open_input(const std::string& path, const TableOptions& options);

}  // namespace covey::cli
