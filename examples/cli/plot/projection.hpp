#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "covey/core/points.hpp"
#include "text.hpp"

namespace covey::cli {

/// Points on a plane.
struct Projection {
  std::vector<std::array<double, 2>> points;
  std::array<std::string, 2> axis_names;
};

/// The direction in which centred rows vary most, by power iteration. It is 0 if they do not vary.
inline Eigen::VectorXd principal_axis(const Matrix<double>& rows) {
  // The longest row is a start with a good share of the answer.
  Index longest = 0;
  rows.rowwise().squaredNorm().maxCoeff(&longest);
  Eigen::VectorXd axis = rows.row(longest).normalized();
  for (int iteration = 0; iteration < 100; ++iteration) {
    Eigen::VectorXd next = Eigen::VectorXd::Zero(rows.cols());
    for (const auto& row : rows.rowwise()) next += row.dot(axis) * row.transpose();
    const bool is_settled = next.normalized().dot(axis) > 1 - 1e-10;
    axis = next.normalized();
    if (is_settled) break;
  }
  Index leading = 0;
  axis.cwiseAbs().maxCoeff(&leading);
  return axis[leading] < 0 ? Eigen::VectorXd(-axis) : axis;
}

/// The axes come from a few million values spread over all rows, which is plenty for a picture.
template <Scalar T>
Projection on_principal_axes(Points<T> points) {
  const auto row = [&](Index i) {
    return Eigen::Map<const Eigen::RowVectorX<T>>(points.row(i), points.cols())
        .template cast<double>();
  };
  const Index count =
      std::min(points.rows(), std::clamp<Index>(2'000'000 / points.cols(), 200, 50'000));
  Matrix<double> sample(count, points.cols());
  for (Index i = 0; i < count; ++i) {
    // Steps of the golden ratio do not fall in with a period of the rows, as equal steps might.
    const double place = std::fmod(static_cast<double>(i) * 0.6180339887498949, 1.0);
    const auto spread = static_cast<Index>(place * static_cast<double>(points.rows()));
    sample.row(i) = row(count == points.rows() ? i : spread);
  }
  const Eigen::RowVectorXd mean = sample.colwise().mean();
  sample.rowwise() -= mean;
  if (const double largest = sample.cwiseAbs().maxCoeff(); largest > 0) sample /= largest;
  const double variance = sample.squaredNorm();

  Projection projection = {std::vector<std::array<double, 2>>(points.rows()), {}};
  Eigen::VectorXd axes[2];
  for (int i = 0; i < 2; ++i) {
    const double before = sample.squaredNorm();
    axes[i] =
        before > 1e-24 * variance ? principal_axis(sample) : Eigen::VectorXd::Zero(mean.size());
    for (auto rest : sample.rowwise()) rest -= rest.dot(axes[i]) * axes[i].transpose();
    const double share = variance > 0 ? (before - sample.squaredNorm()) / variance : 0;
    projection.axis_names[i] =
        join("principal axis ", i + 1, " (", std::lround(100 * share), "% of the variance)");
  }
  for (Index i = 0; i < points.rows(); ++i) {
    projection.points[i] = {(row(i) - mean).dot(axes[0]), (row(i) - mean).dot(axes[1])};
  }
  return projection;
}

/// One coordinate is set against the row's number. The rows must be contiguous.
template <Scalar T>
Projection project(Points<T> points, std::span<const std::string> names) {
  if (points.cols() > 2) return on_principal_axes(points);
  const bool is_line = points.cols() == 1;
  Projection projection = {{}, {names[0], is_line ? "row" : names[1]}};
  for (Index row = 0; row < points.rows(); ++row) {
    projection.points.push_back(
        {points(row, 0), is_line ? static_cast<double>(row + 1) : points(row, 1)});
  }
  return projection;
}

}  // namespace covey::cli
