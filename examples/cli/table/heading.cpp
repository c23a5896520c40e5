#include "table/heading.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "text.hpp"

namespace covey::cli {
namespace {

bool is_year(double value) { return value >= 1800 && value <= 2200 && value == std::floor(value); }

std::vector<double> numbers_in(const SampleRow& row) {
  std::vector<double> numbers;
  for (const SampleCell& cell : row.cells) {
    if (const std::optional<double> value = parse_any_number(cell.text)) numbers.push_back(*value);
  }
  return numbers;
}

/// Whether the numbers rise or fall in equal steps.
bool is_progression(const std::vector<double>& numbers) {
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    const double step = numbers[i] - numbers[i - 1];
    if (step == 0 || step != numbers[1] - numbers[0]) return false;
  }
  return !numbers.empty();
}

bool rises(const SampleRow& row) {
  const std::vector<double> numbers = numbers_in(row);
  return !numbers.empty() &&
         std::adjacent_find(numbers.begin(), numbers.end(), std::greater_equal()) == numbers.end();
}

/// The characters after a number's last point or comma.
std::size_t decimals(std::string_view number) {
  const std::size_t mark = number.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : number.size() - mark - 1;
}

bool has_fraction(const SampleRow& row) {
  return std::any_of(row.cells.begin(), row.cells.end(), [](const SampleCell& cell) {
    return cell.content == Content::number && decimals(cell.text) > 0;
  });
}

/// A header shows itself by having text in the columns that have numbers further down.
class HeadingFinder {
 public:
  HeadingFinder(const TextFile& file, const Sample& sample, const TableOptions& options)
      : file_(file), sample_(sample), rows_(sample.rows), options_(options) {
    std::vector<Index> lead(sample.width);
    holds_numbers_.resize(sample.width);
    const auto is_usual = [&](const SampleRow& row) {
      return row.width() == sample.width && !row.is_comment;
    };
    // The later half is clear of titles.
    Index wanted = (std::count_if(rows_.begin(), rows_.end(), is_usual) + 1) / 2;
    for (auto row = rows_.rbegin(); wanted > 0; ++row) {
      if (!is_usual(*row)) continue;
      --wanted;
      used_width_ = std::max(used_width_, row->used_width());
      for (Index col = 0; col < sample.width; ++col) {
        const Content content = row->cells[col].content;
        if (content == Content::missing) continue;
        lead[col] += content == Content::number ? 1 : -1;
        holds_numbers_[col] = lead[col] >= 0;
      }
    }
  }

  [[nodiscard]] Heading find() const {
    const Index solid = find_solid_row();
    const std::optional<Index> header = find_header(solid);
    const Index titles = options_.skip ? 0 : header ? *header : count_titles(solid);
    if (options_.header_rows.value_or(0) > 0) {
      return {titles, titles, titles + *options_.header_rows, used_width_};
    }
    if (options_.header_rows) return {titles, std::nullopt, titles, used_width_};
    if (header) {
      refuse_second_header(*header);
      return {titles, header, titles + 1, used_width_};
    }
    if (titles < size()) refuse_doubtful_start(titles);
    return {titles, std::nullopt, titles, used_width_};
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] Index line(Index row) const { return rows_[row].position.line; }
  [[nodiscard]] std::string at(Index row) const { return file_.at(line(row)); }

  [[nodiscard]] bool fits(Index row) const {
    return rows_[row].width() >= used_width_ && rows_[row].used_width() <= sample_.width;
  }

  [[nodiscard]] bool follows_gap(Index row) const {
    return row == 0 || rows_[row - 1].is_comment || line(row - 1) + 1 < line(row);
  }

  /// Counts among the columns of numbers.
  [[nodiscard]] Index count(Index row, Content content) const {
    Index found = 0;
    for (Index col = 0; col < std::min(rows_[row].width(), sample_.width); ++col) {
      if (holds_numbers_[col] && rows_[row].cells[col].content == content) ++found;
    }
    return found;
  }

  [[nodiscard]] bool has_words(Index row) const {
    return fits(row) && count(row, Content::text) > count(row, Content::number);
  }

  /// Whether the row has years in equal steps, and the rows below have few values that could be.
  [[nodiscard]] bool has_years(Index row) const {
    const std::vector<double> years = numbers_in(rows_[row]);
    if (!fits(row) || !is_progression(years) || !std::all_of(years.begin(), years.end(), is_year)) {
      return false;
    }
    if (row + 1 == size()) return years.size() >= 3;
    Index balance = 0;
    for (Index below = row + 1; below < std::min(size(), row + 50); ++below) {
      for (const double value : numbers_in(rows_[below])) balance += is_year(value) ? -9 : 1;
    }
    return balance > 0;
  }

  /// The first row that is neither a title nor a header in words.
  [[nodiscard]] Index find_solid_row() const {
    for (Index row = 0; row < size(); ++row) {
      if (fits(row) && !rows_[row].is_comment && 2 * rows_[row].filled() > used_width_ &&
          count(row, Content::text) == 0 && count(row, Content::number) > 0) {
        return row;
      }
    }
    return size();
  }

  /// The filled cells after the first, which pandas and R leave blank in a header.
  [[nodiscard]] Index named(Index row) const {
    return rows_[row].filled() - (is_blank(rows_[row].cells[0].text) ? 0 : 1);
  }

  /// A spreadsheet pads a title to the table's width. Unlike a header, it fills half of that at
  /// most, and stands apart from the data.
  [[nodiscard]] bool is_padded_title(Index row, Index solid) const {
    if (options_.skip || options_.header_rows.value_or(0) > 0) return false;
    return rows_[row].cells[0].content == Content::text && 2 * rows_[row].filled() <= used_width_ &&
           row < solid && solid < size() && follows_gap(solid);
  }

  /// Of the rows that could be the header, the fullest. Among equals it is the last, unless they
  /// touch: then the lower one may be units or faulty data.
  [[nodiscard]] std::optional<Index> find_header(Index solid) const {
    const bool has_numbers = std::count(holds_numbers_.begin(), holds_numbers_.end(), true) > 0;
    std::optional<Index> best;
    for (Index row = 0; row <= (options_.skip ? 0 : std::min(solid, size() - 1)); ++row) {
      if (!has_numbers && fits(row) && (options_.skip || rows_[row].filled() >= used_width_ - 1)) {
        return row;
      }
      if (is_padded_title(row, solid)) continue;
      if (!has_words(row) && !(has_years(row) && rows_[row].count(Content::number) > 1)) continue;
      const Index gain = best ? named(row) - named(*best) : 1;
      if (gain > 0 || (gain == 0 && follows_gap(row))) best = row;
    }
    return best;
  }

  [[nodiscard]] Index count_titles(Index solid) const {
    if (has_shape_line()) return 1;
    const auto is_title = [&](const SampleRow& row, bool is_fitting) {
      return row.is_comment ||
             (row.cells[0].content == Content::text && (!is_fitting || row.filled() == 1));
    };
    Index titles = 0;
    while (titles < solid &&
           (is_title(rows_[titles], fits(titles)) || is_padded_title(titles, solid))) {
      ++titles;
    }
    return titles;
  }

  /// Whether the first line is "ROWS COLUMNS", as in many published data sets.
  [[nodiscard]] bool has_shape_line() const {
    const std::vector<double> shape = numbers_in(rows_[0]);
    if (sample_.separator != whitespace || rows_[0].width() != 2 || shape.size() != 2 ||
        shape[1] != static_cast<double>(sample_.width)) {
      return false;
    }
    RecordReader reader(file_, {sample_.separator, Comments::skip});
    Index rows = -1;
    while (reader.next()) ++rows;
    if (shape[0] != static_cast<double>(rows)) return false;
    if (sample_.width == 2) {
      fail(at(0), " may be a row, or the numbers of rows and columns. Pass --skip ", line(0),
           " to leave it out, or --skip 0 to keep it");
    }
    return true;
  }

  void refuse_second_header(Index header) const {
    if (header + 1 == size() || rows_[header + 1].is_comment || !has_words(header + 1) ||
        count(header + 1, Content::number) > 0) {
      return;
    }
    const auto& cells = rows_[header + 1].cells;
    Index col = 0;
    while (!holds_numbers_[col] || cells[col].content != Content::text) ++col;
    fail(at(header + 1), ", column ", col + 1, ": ", cited(cells[col].text),
         " is not a number. If this line has units, pass --header-rows 2; if it has the column "
         "names, pass --skip ",
         line(header + 1) - 1);
  }

  /// Whether the row's numbers rise, as doses or wavelengths do, and those of most rows below do
  /// not. Two or three often rise by chance, so then it takes only a quarter of the rows below.
  [[nodiscard]] bool rises_alone(Index row) const {
    const Index below = size() - row - 1;
    const Index fallen = below - std::count_if(rows_.begin() + row + 1, rows_.end(), rises);
    const bool has_many = rows_[row].count(Content::number) >= 4;
    return rises(rows_[row]) && (has_many ? 2 * fallen > below : 4 * fallen > below);
  }

  /// Whether the row's numbers rise and are whole, and most rows below have a fraction.
  [[nodiscard]] bool is_whole_alone(Index row) const {
    const Index below = size() - row - 1;
    return rises(rows_[row]) && !has_fraction(rows_[row]) &&
           4 * std::count_if(rows_.begin() + row + 1, rows_.end(), has_fraction) > 3 * below;
  }

  /// Whether the row is written like those below: a word of it recurs there or has a digit, as an
  /// ID does, or its fractions have as many digits as the next row's.
  [[nodiscard]] bool resembles_data(Index row) const {
    const std::vector<SampleCell>& cells = rows_[row].cells;
    bool has_same_decimals = row + 1 < size() && has_fraction(rows_[row]);
    for (Index col = 0; col < std::ssize(cells); ++col) {
      const std::string_view text = cells[col].text;
      const auto repeats = [&](const SampleRow& other) {
        return col < other.width() && other.cells[col].text == text;
      };
      if (cells[col].content == Content::number && has_same_decimals) {
        const SampleRow& next = rows_[row + 1];
        has_same_decimals = col < next.width() && decimals(text) == decimals(next.cells[col].text);
      } else if (cells[col].content == Content::text &&
                 (std::any_of(text.begin(), text.end(), is_digit) ||
                  std::any_of(rows_.begin() + row + 1, rows_.end(), repeats))) {
        return true;
      }
    }
    return has_same_decimals;
  }

  /// Whether a row of words and numbers may be a header such as "dose,10,20".
  [[nodiscard]] bool may_name_columns(Index row) const {
    if (rows_[row].count(Content::text) == 0) return false;
    if (has_years(row) || (rises_alone(row) && rows_[row].count(Content::number) >= 4)) return true;
    return (rises_alone(row) || is_whole_alone(row)) && !resembles_data(row);
  }

  /// Without a header, the first row or the title above it may yet be one.
  void refuse_doubtful_start(Index first) const {
    const std::vector<double> numbers = numbers_in(rows_[first]);
    const bool counts_from_zero = numbers.size() >= 3 && numbers[0] == 0 && numbers[1] == 1;
    const bool is_lone_progression = first + 1 < size() && is_progression(numbers) &&
                                     !is_progression(numbers_in(rows_[first + 1]));
    if ((is_lone_progression && (counts_from_zero || numbers.size() >= 5)) ||
        may_name_columns(first)) {
      fail(at(first), " may be a row, or column names that are numbers. Pass --header-rows 0 if ",
           "it is a row, or --header-rows 1");
    }

    if (follows_gap(first)) return;
    const SampleRow& above = rows_[first - 1];
    if (above.count(Content::text) == 0) return;
    if (above.filled() > 1) {
      fail(at(first - 1), " has ", counted(above.used_width(), "name"), ", but the rows have ",
           counted(used_width_, "cell"), ". Mend the header, name another --separator, or pass ",
           "--skip ", line(first - 1), " to leave it out");
    }
    if (!options_.separator && above.width() == 1 && may_have_decimal_commas(first)) {
      fail(at(first - 1), " may be a title above two columns, or the name of one with decimal ",
           "commas. Pass --separator comma for two, or --separator semicolon for one");
    }
  }

  [[nodiscard]] bool may_have_decimal_commas(Index first) const {
    return sample_.separator == ',' && sample_.width == 2 &&
           std::all_of(rows_.begin() + first, rows_.end(), [](const SampleRow& row) {
             return row.width() == 1 ||
                    parse_number(join(row.cells[0].text, ',', row.cells[1].text), Notation::comma);
           });
  }

  const TextFile& file_;
  const Sample& sample_;
  const std::vector<SampleRow>& rows_;
  const TableOptions& options_;
  std::vector<bool> holds_numbers_;
  Index used_width_ = 0;
};

}  // namespace

Heading find_heading(const TextFile& file, const Sample& sample, const TableOptions& options) {
  return HeadingFinder(file, sample, options).find();
}

}  // namespace covey::cli
