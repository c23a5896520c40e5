#include "plot/chart.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <vector>

#include "clusters.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

constexpr int most_in_legend = cluster_colors;
constexpr int left_margin = 84;
constexpr int top_margin = 44;
constexpr int canvas_width = left_margin + Chart::width + 186;
constexpr int canvas_height = top_margin + Chart::height + 54;

struct Tick {
  double value;
  std::string text;
};

/// At most about `most` multiples of 1, 2 or 5 times a power of ten.
std::vector<Tick> ticks(const Axis& axis, int most) {
  const double rough = (axis.high - axis.low) / most;
  double step = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < rough ? factor : 1;
  if (axis.has_whole_ticks) step = std::max(step, 1.0);
  const double largest = std::max(std::abs(axis.low), std::abs(axis.high));
  const int digits = std::max(
      1, static_cast<int>(std::floor(std::log10(largest)) - std::floor(std::log10(step)) + 1));
  std::vector<Tick> found;
  const double first = std::ceil(axis.low / step);
  for (int i = 0; (first + i) * step <= axis.high; ++i) {
    const double value = (first + i) * step;
    const bool is_plain = step >= 1 && largest < 1e7;
    found.push_back({value, is_plain
                                ? (value < 0 ? "-" : "") + grouped(std::llround(std::abs(value)))
                                : rounded_digits(value + 0.0, digits)});
  }
  return found;
}

}  // namespace

Axis Axis::around(std::string name, double low, double high) {
  // Ticks of a narrower range would need more digits than there is room for.
  const double margin = std::max((high - low) / 30, std::abs(high) * 1e-9);
  return {std::move(name), low - (margin > 1e-300 ? margin : 1),
          high + (margin > 1e-300 ? margin : 1)};
}

std::string_view color(int index) {
  constexpr std::string_view colors[cluster_colors + 1] = {
      "#0072b2", "#e69f00", "#009e73", "#cc3311", "#8e5fbf", "#56b4e9", "#8c564b",
      "#e377c2", "#999933", "#332288", "#44d0b0", "#882255", "#ff8866", "#115522",
      "#d9c800", "#8899ee", "#77cc44", "#335566", "#b4b4b4"};
  return colors[index];
}

Palette::Palette(std::span<const Label> labels) {
  const std::vector<Index> sizes = cluster_sizes(labels);
  for (Label label = 0; label < std::ssize(sizes); ++label)
    indices_.push_back(label % cluster_colors);
  int next = 0;
  for (const Label label : largest_clusters(sizes, most_in_legend)) indices_[label] = next++;
}

std::string xml_text(std::string_view text, Index most) {
  std::string escaped;
  for (const char c : printable(text, most)) {
    const bool is_markup = c == '<' || c == '>' || c == '&';
    escaped += is_markup ? join("&#", static_cast<int>(c), ';') : std::string(1, c);
  }
  return escaped;
}

Chart::Chart(const std::string& title) {
  svg_ << std::fixed << std::setprecision(1) << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")"
       << canvas_width << R"(" height=")" << canvas_height << R"(" viewBox="0 0 )" << canvas_width
       << ' ' << canvas_height << R"(" font-family="sans-serif" font-size="12" fill="#222">)"
       << '\n'
       << "<title>" << xml_text(title, 200) << "</title>\n"
       << R"(<rect width="100%" height="100%" fill="#fff"/>)" << '\n'
       << R"(<g transform="translate()" << left_margin << ' ' << top_margin << ")\">\n"
       << R"(<text y="-16" font-size="15" font-weight="bold">)" << xml_text(title, 78)
       << "</text>\n";
}

Chart::Chart(const std::string& title, Axis horizontal, Axis vertical) : Chart(title) {
  start_panel({0, 0, width, height}, std::move(horizontal), std::move(vertical));
}

void Chart::start_panel(Area area, Axis horizontal, Axis vertical) {
  area_ = area;
  horizontal_ = std::move(horizontal);
  vertical_ = std::move(vertical);
  svg_ << R"(</g><g transform="translate()" << left_margin + area.left << ' '
       << top_margin + area.top << ")\">\n";
  draw_axes();
}

void Chart::draw_axes() {
  std::ostringstream grid;
  for (const auto& [value, text] : ticks(horizontal_, 8)) {
    grid << 'M' << std::lround(x(value)) << " 0v" << area_.height;
    svg_ << R"(<text text-anchor="middle" x=")" << x(value) << R"(" y=")" << area_.height + 18
         << "\">" << text << "</text>\n";
  }
  for (const auto& [value, text] : ticks(vertical_, std::min(8, area_.height / 25))) {
    grid << "M0 " << std::lround(y(value)) << 'h' << area_.width;
    svg_ << R"(<text text-anchor="end" x="-6" y=")" << y(value) + 4 << "\">" << text << "</text>\n";
  }
  svg_ << R"(<path stroke="#eee" d=")" << grid.str() << "\"/>\n"
       << R"(<rect fill="none" stroke="#999" width=")" << area_.width << R"(" height=")"
       << area_.height << "\"/>\n"
       << R"(<text text-anchor="middle" x=")" << area_.width / 2 << R"(" y=")" << area_.height + 42
       << "\">" << xml_text(horizontal_.name, 80) << "</text>\n"
       << R"svg(<text text-anchor="middle" transform="rotate(-90)" y="-68" x=")svg"
       << -area_.height / 2 << "\">" << xml_text(vertical_.name, 60) << "</text>\n";
}

void Chart::add_legend_entry(int color_index, std::string_view name, std::string_view figure) {
  const int y = 12 + 19 * legend_entries_++;
  if (color_index >= 0) {
    svg_ << R"(<circle r="5" cx=")" << width + 20 << R"(" cy=")" << y - 4 << R"(" fill=")"
         << color(color_index) << "\"/>";
  }
  svg_ << R"(<text x=")" << width + 31 << R"(" y=")" << y << "\">" << xml_text(name, 12)
       << R"(</text><text text-anchor="end" fill="#666" x=")" << width + 178 << R"(" y=")" << y
       << "\">" << xml_text(figure, 12) << "</text>\n";
}

void Chart::add_cluster_legend(std::span<const Label> labels, std::span<const std::string> names) {
  const std::vector<Index> sizes = cluster_sizes(labels);
  const Labels shown = largest_clusters(sizes, most_in_legend);
  const Palette palette(labels);
  const Index noise_rows = std::count(labels.begin(), labels.end(), noise);
  Index other_rows = std::ssize(labels) - noise_rows;
  add_legend_entry(-1, "cluster", "rows");
  for (const Label label : shown) {
    add_legend_entry(palette(label), cluster_name(label, names), grouped(sizes[label]));
    other_rows -= sizes[label];
  }
  if (const Index others = std::ssize(sizes) - std::ssize(shown); others > 0) {
    add_legend_entry(-1, grouped(others) + " more", grouped(other_rows));
  }
  if (noise_rows > 0) add_legend_entry(palette(noise), "noise", grouped(noise_rows));
}

std::string Chart::finish() && {
  svg_ << "</g>\n</svg>\n";
  return std::move(svg_).str();
}

}  // namespace covey::cli
