#pragma once

// What the reproductions of the papers share. Each prints a Markdown table.

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "covey/sharding.hpp"

namespace covey::bench {

struct DataSet {
  std::string name;
  Matrix<float> points;
  Labels truth;
  Index clusters = 0;
};

/// Normal groups with a deviation of 1.5, whose centres are uniform within `reach` of 0.
struct BlobShape {
  Index rows;
  Index cols;
  Index groups;
  double reach = 10;
};

/// Wolff's synthetic set of this number, from 1 to 12.
BlobShape wolff_shape(int number);

/// Some rows of a set. A row is the same whichever others are made.
DataSet make_blobs(BlobShape shape, RowShare share);

/// "1" to "12", "bank" or "mnist". The last two need COVEY_DATA_DIR.
DataSet load(const std::string& name);

Clustering<float> fit(const KMeansOptions& options, const Sharding& sharding, Points<float> start,
                      Points<float> points);

template <class Call>
double seconds_of(const Call& call) {
  const auto began = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

void wolff(int experiment, std::span<const std::string> sets);
void durut_curves();

// These two need an MPI job of two ranks.
void durut_model();
void compare_ranks();

}  // namespace covey::bench
