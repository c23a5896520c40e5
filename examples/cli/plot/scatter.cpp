#include <algorithm>
#include <cmath>
#include <map>

#include "clusters.hpp"
#include "plot/chart.hpp"
#include "plot/plot.hpp"
#include "plot/projection.hpp"

namespace covey::cli {
namespace {

constexpr Index most_dots = 10'000;
constexpr Index most_numbered_clusters = 40;

using Pixels = std::span<const std::array<double, 2>>;

Axis axis_of(const Projection& projection, int i) {
  const auto [low, high] =
      std::minmax_element(projection.points.begin(), projection.points.end(),
                          [&](const auto& a, const auto& b) { return a[i] < b[i]; });
  return Axis::around(projection.axis_names[i], (*low)[i], (*high)[i]);
}

/// A dot is a line of no length with round ends, which takes far less text than a circle.
void draw_dots(Chart& chart, Pixels pixels, std::span<const Label> labels) {
  const Palette palette(labels);
  std::map<int, std::string, std::greater<>> paths;  // Noise lies lowest.
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    paths[palette(labels[i])] +=
        join('M', std::lround(pixels[i][0]), ' ', std::lround(pixels[i][1]), "h0");
  }
  chart.svg() << R"(<g stroke-linecap="round" stroke-opacity=".8" stroke-width=")"
              << (pixels.size() <= 1000 ? 7 : 4) << "\">\n";
  for (const auto& [index, path] : paths) {
    chart.svg() << R"(<path stroke=")" << color(index) << R"(" d=")" << path << "\"/>\n";
  }
  chart.svg() << "</g>\n";
}

/// Each small square takes the colour of most of its points, and is darker the more it has.
void draw_density(Chart& chart, Pixels pixels, std::span<const Label> labels) {
  constexpr int side = 3;
  constexpr int across = Chart::width / side;
  constexpr int down = Chart::height / side;
  constexpr std::string_view opacities[] = {".45", ".65", ".85", "1"};
  std::vector<Vote> squares(across * down);
  Index fullest = 0;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    Vote& square = squares[static_cast<int>(pixels[i][1] / side) * across +
                           static_cast<int>(pixels[i][0] / side)];
    square.add(labels[i]);
    fullest = std::max(fullest, square.count);
  }
  const Palette palette(labels);
  const auto style = [&](const Vote& square) {
    if (square.count == 0) return std::pair(-1, 0);
    const double depth = std::log(square.count) / std::log(fullest + 1);
    return std::pair(palette(square.label), static_cast<int>(depth * std::size(opacities)));
  };

  std::map<std::pair<int, int>, std::string> paths;
  for (int y = 0; y < down; ++y) {
    const Vote* row = &squares[y * across];
    for (int x = 0, end = 0; x < across; x = end) {
      while (end < across && style(row[end]) == style(row[x])) ++end;
      if (row[x].count > 0) paths[style(row[x])] += join('M', x, ' ', y, 'h', end - x);
    }
  }
  chart.svg() << R"(<g shape-rendering="crispEdges" transform="scale()" << side
              << ") translate(0 .5)\">\n";
  for (const auto& [key, path] : paths) {
    chart.svg() << R"(<path stroke=")" << color(key.first) << R"(" stroke-opacity=")"
                << opacities[key.second] << R"(" d=")" << path << "\"/>\n";
  }
  chart.svg() << "</g>\n";
}

/// Writes each cluster's name at its point nearest to its mean, which a ring's mean is not.
void name_clusters(Chart& chart, Pixels pixels, std::span<const Label> labels,
                   std::span<const std::string> names) {
  const std::vector<Index> sizes = cluster_sizes(labels);
  if (std::ssize(sizes) > most_numbered_clusters) return;
  using Pixel = Eigen::Vector2d;
  std::vector<Pixel> means(sizes.size(), Pixel::Zero());
  std::vector<Pixel> places(sizes.size(), Pixel::Constant(HUGE_VAL));
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    if (labels[i] != noise) means[labels[i]] += Pixel(pixels[i].data()) / sizes[labels[i]];
  }
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    if (labels[i] == noise) continue;
    const Pixel pixel(pixels[i].data());
    const Pixel& mean = means[labels[i]];
    Pixel& place = places[labels[i]];
    if ((pixel - mean).squaredNorm() < (place - mean).squaredNorm()) place = pixel;
  }
  chart.svg() << R"(<g text-anchor="middle" font-size="13" font-weight="bold">)" << '\n';
  for (Label label = 0; label < std::ssize(sizes); ++label) {
    if (sizes[label] == 0) continue;
    for (const char* halo : {R"(stroke="#fff" stroke-width="4" stroke-linejoin="round" )", ""}) {
      chart.svg() << "<text " << halo << R"(x=")" << places[label].x() << R"(" y=")"
                  << places[label].y() + 4 << "\">" << xml_text(cluster_name(label, names), 12)
                  << "</text>\n";
    }
  }
  chart.svg() << "</g>\n";
}

std::string plot_projection(Projection projection, std::span<const Label> labels,
                            const ClusterPlotText& text) {
  Chart chart(text.title, axis_of(projection, 0), axis_of(projection, 1));
  for (auto& [x, y] : projection.points) {
    x = chart.x(x);
    y = chart.y(y);
  }
  (std::ssize(labels) <= most_dots ? draw_dots : draw_density)(chart, projection.points, labels);
  name_clusters(chart, projection.points, labels, text.cluster_names);
  chart.add_cluster_legend(labels, text.cluster_names);
  return std::move(chart).finish();
}

}  // namespace

template <Scalar T>
std::string plot_clusters(Points<T> points, std::span<const Label> labels,
                          const ClusterPlotText& text) {
  return plot_projection(project(points, std::span(text.axis_names)), labels, text);
}

template std::string plot_clusters(Points<float>, std::span<const Label>, const ClusterPlotText&);
template std::string plot_clusters(Points<double>, std::span<const Label>, const ClusterPlotText&);

}  // namespace covey::cli
