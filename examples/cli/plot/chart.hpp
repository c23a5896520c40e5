#pragma once

// The frame that the plots share: title, axes, colours and legend.

#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "covey/core/index.hpp"

namespace covey::cli {

struct Axis {
  std::string name;
  double low = 0;
  double high = 1;
  bool has_whole_ticks = false;

  /// Leaves a margin around the values, and gives equal ones a width.
  static Axis around(std::string name, double low, double high);

  /// From 0 at `low` to 1 at `high`.
  [[nodiscard]] double share(double value) const { return (value - low) / (high - low); }
};

/// Finds the label of more than half of the voters, if there is one (Boyer and Moore).
struct Vote {
  Label label = noise;
  Index lead = 0;
  Index count = 0;

  void add(Label voter) {
    if (lead == 0) label = voter;
    lead += voter == label ? 1 : -1;
    ++count;
  }
};

/// Colours repeat after this many clusters. Noise has the one after them.
inline constexpr int cluster_colors = 18;
std::string_view color(int index);

/// Gives the clusters their colours, so that no two of the largest share one.
class Palette {
 public:
  explicit Palette(std::span<const Label> labels);

  int operator()(Label label) const { return label == noise ? cluster_colors : indices_[label]; }

 private:
  std::vector<int> indices_;
};

/// The text, cut to `most` characters, as XML character data.
std::string xml_text(std::string_view text, Index most);

/// The place between a panel's axes, in pixels from where a lone panel has its corner.
struct Area {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

/// Marks are drawn in pixels from the top left corner of the latest panel.
class Chart {
 public:
  /// Of a lone panel, which has the legend on its right.
  static constexpr int width = 570;
  static constexpr int height = 402;

  /// Without a panel yet.
  explicit Chart(const std::string& title);
  Chart(const std::string& title, Axis horizontal, Axis vertical);

  void start_panel(Area area, Axis horizontal, Axis vertical);

  [[nodiscard]] double x(double value) const { return horizontal_.share(value) * area_.width; }
  [[nodiscard]] double y(double value) const { return (1 - vertical_.share(value)) * area_.height; }

  std::ostream& svg() { return svg_; }

  void add_legend_entry(int color_index, std::string_view name, std::string_view figure);

  /// Lists the clusters with their sizes; of many, the largest.
  void add_cluster_legend(std::span<const Label> labels, std::span<const std::string> names);

  std::string finish() &&;

 private:
  void draw_axes();

  Area area_;
  Axis horizontal_;
  Axis vertical_;
  std::ostringstream svg_;
  int legend_entries_ = 0;
};

}  // namespace covey::cli
