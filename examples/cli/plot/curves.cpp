#include <algorithm>
#include <cmath>
#include <utility>

#include "plot/chart.hpp"
#include "plot/plot.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

struct Bar {
  double height = 0;
  bool is_infinite = false;
  Vote vote;
};

/// A few outliers must not flatten the valleys, so they are cut off like the infinite ones.
double top_of(std::span<const Bar> bars) {
  std::vector<double> heights;
  for (const Bar& bar : bars) {
    if (bar.height > 0) heights.push_back(bar.height);
  }
  if (heights.empty()) return 1;
  std::sort(heights.begin(), heights.end());
  return 1.05 * std::min(heights.back(), 4 * heights[heights.size() * 9 / 10]);
}

/// A score that is not finite has no point, and breaks the line.
void draw_score(Chart& chart, Area area, std::span<const SweepRow> rows, std::size_t score,
                Index chosen) {
  std::vector<double> values;
  for (const SweepRow& row : rows) {
    if (std::isfinite(row.scores[score])) values.push_back(row.scores[score]);
  }
  if (values.empty()) values = {0};
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  Axis clusters = Axis::around(score < 2 ? "" : "k", static_cast<double>(rows.front().clusters),
                               static_cast<double>(rows.back().clusters));
  clusters.has_whole_ticks = true;
  chart.start_panel(area, clusters, Axis::around("", *low, *high));

  std::ostream& svg = chart.svg();
  svg << R"(<text y="-6">)" << sweep_scores[score].title << R"(<tspan fill="#666">: )"
      << sweep_scores[score].advice << "</tspan></text>\n"
      << R"(<path stroke-dasharray="4" stroke=")" << color(3) << R"(" d="M)"
      << chart.x(static_cast<double>(chosen)) << " 0v" << area.height << "\"/>\n";
  const bool has_dots = std::ssize(rows) * 8 <= area.width;
  std::string line;
  std::string dots;
  char command = 'M';
  for (const SweepRow& row : rows) {
    if (!std::isfinite(row.scores[score])) {
      command = 'M';
      continue;
    }
    const std::string x = rounded_digits(chart.x(static_cast<double>(row.clusters)), 4);
    const std::string y = rounded_digits(chart.y(row.scores[score]), 4);
    line += join(std::exchange(command, 'L'), x, ' ', y);
    if (!has_dots && row.clusters != chosen) continue;
    dots += join(R"(<circle cx=")", x, R"(" cy=")", y, R"(" r=")", row.clusters == chosen ? 5 : 3,
                 R"(" fill=")", color(row.clusters == chosen ? 3 : 0), "\"/>\n");
  }
  svg << R"(<path fill="none" stroke-width="1.5" stroke=")" << color(0) << R"(" d=")" << line
      << "\"/>\n"
      << dots;
}

}  // namespace

std::string plot_sweep(std::span<const SweepRow> rows, Index chosen, const std::string& title) {
  Chart chart(title);
  for (std::size_t score = 0; score < sweep_scores.size(); ++score) {
    const int left = score % 2 == 0 ? 0 : 404;
    const int top = score < 2 ? 18 : 234;
    draw_score(chart, {left, top, 330, 168}, rows, score, chosen);
  }
  return std::move(chart).finish();
}

std::string plot_convergence(std::span<const std::vector<double>> runs, const std::string& title,
                             const std::string& cost_name) {
  if (runs.empty()) fail("there is no iteration to plot");
  double low = HUGE_VAL;
  double high = 0;
  std::size_t longest = 2;
  for (const std::vector<double>& run : runs) {
    low = std::min(low, *std::min_element(run.begin(), run.end()));
    high = std::max(high, *std::max_element(run.begin(), run.end()));
    longest = std::max(longest, run.size());
  }
  Axis iterations = Axis::around("iteration", 1, static_cast<double>(longest));
  iterations.has_whole_ticks = true;
  Chart chart(title, iterations, Axis::around(cost_name, low, high));

  chart.add_legend_entry(-1, "run", "at the end");
  for (Label i = 0; i < std::ssize(runs); ++i) {
    const std::vector<double>& run = runs[i];
    const std::string_view ink = color(i % cluster_colors);
    const Index last = std::ssize(run) - 1;
    const auto x = [&](Index step) { return chart.x(static_cast<double>(step + 1)); };
    chart.svg() << R"(<polyline fill="none" stroke-width="2" stroke=")" << ink << R"(" points=")";
    for (Index step = 0; step < last; step += last / Chart::width + 1) {
      chart.svg() << x(step) << ',' << chart.y(run[step]) << ' ';
    }
    chart.svg() << x(last) << ',' << chart.y(run[last]) << R"("/><circle r="4" fill=")" << ink
                << R"(" cx=")" << x(last) << R"(" cy=")" << chart.y(run[last]) << "\"/>\n";
    if (i < cluster_colors) {
      chart.add_legend_entry(i, grouped(i + 1), rounded_digits(run[last], 6));
    }
  }
  return std::move(chart).finish();
}

std::string plot_reachability(std::span<const std::int32_t> order,
                              std::span<const double> reachability, std::span<const Label> labels,
                              const std::string& title) {
  // A bar shows the greatest of its rows, so that no peak between two clusters is lost.
  const Index rows = std::ssize(order);
  std::vector<Bar> bars(std::min<Index>(rows, Chart::width));
  for (Index place = 0; place < rows; ++place) {
    Bar& bar = bars[place * std::ssize(bars) / rows];
    const double reach = reachability[order[place]];
    bar.is_infinite = bar.is_infinite || std::isinf(reach);
    if (!std::isinf(reach)) bar.height = std::max(bar.height, reach);
    bar.vote.add(labels[order[place]]);
  }
  const double top = top_of(bars);
  Chart chart(title, {"place in the ordering", 0, static_cast<double>(rows), true},
              {"reachability", 0, top});

  const auto edge = [&](Index bar) { return bar * Chart::width / std::ssize(bars); };
  const Palette palette(labels);
  std::string paths[cluster_colors + 1];
  for (Index i = 0; i < std::ssize(bars); ++i) {
    const double height = bars[i].is_infinite ? top : std::min(bars[i].height, top);
    paths[palette(bars[i].vote.label)] +=
        join('M', edge(i), ' ', Chart::height, 'V', std::lround(chart.y(height)), 'H', edge(i + 1),
             'V', Chart::height, 'z');
  }
  for (int index = 0; index <= cluster_colors; ++index) {
    if (paths[index].empty()) continue;
    chart.svg() << R"(<path fill=")" << color(index) << R"(" d=")" << paths[index] << "\"/>\n";
  }
  chart.add_cluster_legend(labels, {});
  return std::move(chart).finish();
}

}  // namespace covey::cli
