#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

#include "clusters.hpp"
#include "output/result.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

constexpr Index most_listed_clusters = 16;

std::string value_text(const Fact& fact, int digits) {
  if (const auto* count = std::get_if<Index>(&fact.value)) return grouped(*count);
  if (const auto* number = std::get_if<double>(&fact.value)) return rounded_digits(*number, digits);
  return std::get<std::string>(fact.value);
}

class TextSummary {
 public:
  explicit TextSummary(const Result& result)
      : result_(result), data_(result.data), outcome_(result.outcome) {}

  std::string write() && {
    describe_input();
    describe_left_out();
    text_ << '\n';
    if (!outcome_.sweep.empty()) describe_sweep();
    describe_clusters();
    text_ << '\n';
    describe_scores();
    return std::move(text_).str();
  }

 private:
  std::ostream& line(std::string_view title) {
    return text_ << std::left << std::setw(19) << title << std::right;
  }

  void describe_input() {
    std::vector<std::string> facts = result_.input.describe();
    facts.insert(facts.begin(), counted(data_.file_rows, "row"));
    line("Read") << result_.input.name() << ": " << listed(facts) << '\n';

    std::vector<std::string> names;
    bool is_scaled = false;
    for (const Feature& feature : data_.features) {
      names.push_back(feature.is_number() ? feature.name
                                          : join(feature.name, " (", feature.width(), " one-hot)"));
      is_scaled = is_scaled || feature.mean != 0 || feature.scale != 1;
    }
    line("Used") << counted(data_.rows(), "row") << " of " << counted(std::ssize(names), "column")
                 << (is_scaled ? ", standardised: " : ", unscaled: ") << listed(names, 12) << '\n';
  }

  void describe_left_out() {
    std::vector<std::string> columns;
    for (const auto& [name, reason] : data_.columns_left_out) {
      columns.push_back(join(printable(name, 30), " (", reason, ")"));
    }
    if (!columns.empty()) line("Columns left out") << listed(columns, 12) << '\n';
    if (data_.rows_left_out.empty()) return;

    std::vector<std::string> gaps;
    for (const auto& [name, rows] : data_.gaps)
      gaps.push_back(join(name, " (", grouped(rows), ")"));
    std::vector<std::string> rows;
    for (const Index row : data_.rows_left_out) rows.push_back(std::to_string(row + 1));
    line("Rows left out") << grouped(std::ssize(rows)) << (rows.size() == 1 ? ": row " : ": rows ")
                          << listed(rows) << '\n';
    line("") << "with no " << (result_.request.command == Command::predict ? "known " : "")
             << "value in " << listed(gaps, 5) << '\n';
  }

  /// A table, with the deciding score drawn as bars.
  void describe_sweep() {
    constexpr int bar_width = 20;
    const auto* const deciding =
        std::find_if(sweep_scores.begin(), sweep_scores.end(), [&](const ScoreName& score) {
          return score.key == name(result_.request.kmeans.criterion);
        });
    const auto drawn = [&](const SweepRow& row) {
      const double score = row.scores[deciding - sweep_scores.begin()];
      return std::isfinite(score) ? std::max(score, 0.0) : 0;
    };
    double longest = std::numeric_limits<double>::min();
    for (const SweepRow& row : outcome_.sweep) longest = std::max(longest, drawn(row));

    const auto cell = [&](std::size_t score) {
      return std::setw(std::max(13, static_cast<int>(sweep_scores[score].title.size()) + 2));
    };
    text_ << "    k";
    for (std::size_t i = 0; i < sweep_scores.size(); ++i) text_ << cell(i) << sweep_scores[i].title;
    text_ << "  " << deciding->title << ": " << deciding->advice << '\n';
    for (const SweepRow& row : outcome_.sweep) {
      text_ << std::setw(5) << row.clusters;
      for (std::size_t i = 0; i < sweep_scores.size(); ++i) {
        text_ << cell(i) << (std::isnan(row.scores[i]) ? "-" : rounded_digits(row.scores[i], 6));
      }
      text_ << "  " << std::string(std::lround(drawn(row) / longest * bar_width), '#')
            << (row.clusters == outcome_.cluster_count ? " <- chosen\n" : "\n");
    }
    text_ << '\n';
  }

  void describe_clusters() {
    std::vector<std::string> facts = {counted(outcome_.cluster_count, "cluster")};
    for (const Fact& fact : outcome_.facts) {
      std::string& text = facts.emplace_back(join(fact.key, ' ', value_text(fact, 6)));
      std::replace(text.begin(), text.end(), '_', ' ');
    }
    line("Found") << listed(facts, 12) << '\n';
    if (outcome_.is_interrupted) line("") << "interrupted: this is the result so far\n";

    const Labels& labels = outcome_.clusters.labels;
    std::vector<Index> sizes = cluster_sizes(labels);
    sizes.resize(outcome_.cluster_count);
    const Labels shown = largest_clusters(sizes, most_listed_clusters);
    const Index noise_rows = std::count(labels.begin(), labels.end(), noise);
    Index other_rows = std::ssize(labels) - noise_rows;
    for (const Label label : shown) {
      add_size("cluster " + printable(cluster_name(label, outcome_.clusters.names), 40),
               sizes[label]);
      other_rows -= sizes[label];
    }
    if (const Index others = std::ssize(sizes) - std::ssize(shown); others > 0) {
      add_size(counted(others, "smaller cluster"), other_rows);
    }
    if (noise_rows > 0) add_size("noise", noise_rows);
  }

  void add_size(const std::string& name, Index rows) {
    const double percent = 100 * static_cast<double>(rows) / static_cast<double>(data_.rows());
    line("") << std::setw(static_cast<int>(grouped(data_.rows()).size())) << grouped(rows)
             << std::fixed << std::setprecision(1) << std::setw(7) << percent << "%  " << name
             << '\n';
  }

  void describe_scores() {
    const std::map<std::string, std::string_view> titles = {
        {"sse", "SSE"},
        {"total_distance", "Total distance"},
        {"calinski_harabasz", "Calinski-Harabasz"},
        {"davies_bouldin", "Davies-Bouldin"},
        {"silhouette", "Silhouette"},
        {"rows_with_truth", "Rows with truth"},
        {"nmi", "NMI"},
        {"ari", "ARI"}};
    for (const Fact& metric : result_.scores.metrics) {
      const bool is_sum = metric.key == "sse" || metric.key == "total_distance";
      line(titles.at(metric.key)) << value_text(metric, is_sum ? 10 : 6) << '\n';
    }
    const auto [reading, clustering, scoring] = result_.seconds;
    line("Time") << std::fixed << std::setprecision(3) << reading << " s to read, " << clustering
                 << " s to cluster, " << scoring << " s to score\n";
  }

  const Result& result_;
  const Data& data_;
  const Outcome& outcome_;
  std::ostringstream text_;
};

}  // namespace

std::string text_summary(const Result& result) { return TextSummary(result).write(); }

}  // namespace covey::cli
