#include "table/sample.hpp"

#include <algorithm>
#include <map>

#include "text.hpp"

namespace covey::cli {
namespace {

constexpr Index most_sample_rows = 1000;
constexpr Index least_sample_rows = 8;
constexpr Index most_sample_bytes = Index{1} << 19U;

bool contains(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

SampleRow split_row(const Record& record, Dialect dialect, const MissingMarkers& markers,
                    Index likely_width) {
  SampleRow row;
  row.position = record.position;
  row.is_comment = dialect.comments != Comments::keep && is_comment(record.text);
  row.has_tab = contains(record.text, '\t');
  row.cells.reserve(likely_width);
  row.letters = std::make_unique<char[]>(record.text.size());
  char* unused = row.letters.get();
  Cells cells(record.text.substr(row.is_comment ? 1 : 0), dialect.separator);
  while (!cells.empty() && row.width() <= most_columns) {
    const std::string_view cell = cells.next();
    const std::optional<Notation> bare = bare_notation(cell);
    const Content content = bare || parse_any_number(cell) ? Content::number
                            : markers.match(cell)          ? Content::missing
                                                           : Content::text;
    row.cells.push_back({{unused, cell.size()}, content, bare});
    unused += cell.copy(unused, cell.size());
  }
  return row;
}

/// Calls `visit(record, end)` for each of the sample's records.
template <class Visitor>
void for_each_sampled(const TextFile& file, char separator, const TableOptions& options,
                      const Visitor& visit) {
  RecordReader reader(file, Dialect{separator, options.comments}.showing_comments());
  reader.skip_lines(options.skip.value_or(0));
  const Index end = reader.position().offset + most_sample_bytes;
  for (Index rows = 0;
       rows < (reader.position().offset < end ? most_sample_rows : least_sample_rows); ++rows) {
    const std::optional<Record> record = reader.next();
    if (!record) break;
    visit(*record, reader.position());
  }
}

/// Saves splitting and parsing the sample for the separators that it lacks.
std::string possible_separators(const TextFile& file, const TableOptions& options) {
  std::string separators = {';', '\t', '|', ',', whitespace};
  std::string absent = separators;
  try {
    for_each_sampled(file, ';', options, [&](const Record& record, Position /*end*/) {
      std::erase_if(absent, [&](char c) { return contains(record.text, c); });
    });
  } catch (const std::invalid_argument&) {
    return separators;
  }
  if (!contains(absent, '\t')) std::erase(absent, whitespace);
  std::erase_if(separators, [&](char c) { return contains(absent, c); });
  return separators;
}

/// Rows with numbers decide, since titles can outnumber the rows of a small table.
Index usual_width(const std::vector<SampleRow>& rows) {
  std::map<Index, Index> votes;
  for (const SampleRow& row : rows) {
    votes[row.width()] += row.count(Content::number) > 0 && !row.is_comment ? most_sample_rows : 1;
  }
  std::pair<Index, Index> best;
  for (const auto& [width, count] : votes) best = std::max(best, {count, width});
  return best.second;
}

Sample sample_with(const TextFile& file, char separator, const TableOptions& options) {
  const MissingMarkers markers(options.missing);
  Sample sample = {separator, 0, {}, nullptr};
  try {
    for_each_sampled(file, separator, options, [&](const Record& record, Position end) {
      const Index last_width = sample.rows.empty() ? 0 : sample.rows.back().width();
      sample.rows.push_back(split_row(record, {separator, options.comments}, markers, last_width));
      sample.rows.back().end = end;
    });
  } catch (const std::invalid_argument&) {
    sample.fault = std::current_exception();  // The separator may be to blame.
  }
  sample.width = usual_width(sample.rows);
  return sample;
}

/// Whether a row that is split at spaces may only be the words of another separator's cells.
bool may_be_prose(const SampleRow& row) {
  return std::any_of(row.cells.begin(), row.cells.end(), [&](const SampleCell& cell) {
    return cell.content == Content::text &&
           (row.has_tab || cell.text.find_first_of(",;|") != std::string::npos);
  });
}

Index count_number_digits(const Sample& sample) {
  Index digits = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.width() != sample.width || (sample.separator == whitespace && may_be_prose(row))) {
      continue;
    }
    for (const SampleCell& cell : row.cells) {
      if (cell.content != Content::number) continue;
      digits += std::count_if(cell.text.begin(), cell.text.end(), is_digit);
    }
  }
  return digits;
}

Index count_usual(const Sample& sample) {
  return std::count_if(sample.rows.begin(), sample.rows.end(),
                       [&](const SampleRow& row) { return row.width() == sample.width; });
}

Sample sample_with_best_separator(const TextFile& file, const TableOptions& options) {
  Sample best;
  for (const char separator : possible_separators(file, options)) {
    Sample sample = sample_with(file, separator, options);
    if (sample.width < 2) continue;
    // "3,4 kg" has a number before its space, but the header "x,y" has no space.
    if (separator == whitespace && best.width >= 2 && count_usual(sample) < count_usual(best))
      break;
    if (best.width < 2 || count_number_digits(sample) > count_number_digits(best)) {
      best = std::move(sample);
    }
  }
  // A semicolon leaves one column whole, decimal commas and all.
  return best.width < 2 ? sample_with(file, ';', options) : std::move(best);
}

}  // namespace

Index SampleRow::count(Content content) const {
  return std::count_if(cells.begin(), cells.end(),
                       [&](const SampleCell& cell) { return cell.content == content; });
}

Index SampleRow::filled() const {
  return std::count_if(cells.begin(), cells.end(),
                       [](const SampleCell& cell) { return !is_blank(cell.text); });
}

Index SampleRow::used_width() const {
  Index used = width();
  while (used > 0 && is_blank(cells[used - 1].text)) --used;
  return used;
}

Sample take_sample(const TextFile& file, const TableOptions& options) {
  Sample sample = options.separator ? sample_with(file, *options.separator, options)
                                    : sample_with_best_separator(file, options);
  if (sample.fault) std::rethrow_exception(sample.fault);
  if (sample.rows.empty()) fail(file.name(), " has no rows");
  for (const SampleRow& row : sample.rows) {
    if (row.width() > most_columns) {
      fail(file.at(row.position.line), " has more than the limit of ", grouped(most_columns),
           " columns");
    }
    for (const SampleCell& cell : row.cells) {
      if (cell.content == Content::text && !normalized(cell.text)) {
        refuse_encoding(file, row.position.line);
      }
    }
  }
  return sample;
}

}  // namespace covey::cli
