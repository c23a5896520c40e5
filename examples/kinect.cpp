// Segments a depth camera's scan, in metres, into the surfaces that gaps of a centimetre separate.

#include <Eigen/Geometry>
#include <algorithm>
#include <chrono>
#include <covey/density.hpp>
#include <covey/npy.hpp>
#include <exception>
#include <iomanip>
#include <iostream>
#include <vector>

namespace {

struct Segment {
  covey::Index points = 0;
  Eigen::AlignedBox3f box;
};

std::vector<Segment> largest_segments(const covey::Matrix<float>& scan,
                                      const covey::DensityClustering& found) {
  std::vector<Segment> segments(found.clusters);
  for (covey::Index row = 0; row < scan.rows(); ++row) {
    if (found.labels[row] == covey::noise) continue;
    Segment& segment = segments[found.labels[row]];
    ++segment.points;
    segment.box.extend(scan.row(row).transpose());
  }
  std::sort(segments.begin(), segments.end(),
            [](const Segment& a, const Segment& b) { return a.points > b.points; });
  segments.resize(std::min<std::size_t>(segments.size(), 5));
  return segments;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    std::cerr << "Usage: covey_kinect SCAN.npy [LABELS.npy]\n";
    return 2;
  }
  const auto scan = covey::read_npy<float>(argv[1]);
  if (scan.cols() != 3) {
    std::cerr << argv[1] << " has " << scan.cols() << " columns, but a scan has x, y and z\n";
    return 1;
  }

  const auto began = std::chrono::steady_clock::now();
  const auto found = covey::dbscan(scan, {.eps = 0.01, .min_points = 10});
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;

  std::cout << std::fixed << std::setprecision(3) << scan.rows() << " points: " << found.clusters
            << " segments and "
            << std::count(found.labels.begin(), found.labels.end(), covey::noise)
            << " stray points in " << elapsed.count() << " s\n";
  for (const Segment& segment : largest_segments(scan, found)) {
    const Eigen::Vector3f size = segment.box.sizes();
    std::cout << std::setw(8) << segment.points << " points in " << size.x() << " x " << size.y()
              << " x " << size.z() << " m, " << segment.box.center().norm()
              << " m from the camera\n";
  }
  if (argc == 3) covey::write_npy(argv[2], found.labels);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
