#pragma once

// The library's back ends, compiled once for all the tests.

#include <array>
#include <string>
#include <vector>

#include "support/kmeans/subject.hpp"

namespace covey::test {

inline constexpr std::array all_algorithms = {Algorithm::automatic, Algorithm::lloyd,
                                              Algorithm::bounds, Algorithm::kd_tree};

struct KernelSet {
  std::string name;
  const simd::Kernels* kernels;
};

/// The kernels of each instruction set that this processor has, and the generic 512-bit ones.
std::vector<KernelSet> kernel_sets();

/// `Cpu` with its default kernels.
Subject cpu_subject(Algorithm algorithm = Algorithm::automatic);
Subject cpu_subject(Algorithm algorithm, const KernelSet& set);

/// `Cpu` with each algorithm and each of `kernel_sets()`.
std::vector<Subject> cpu_subjects();

Subject eigen_subject(Algorithm algorithm = Algorithm::automatic);

/// `Clustering::predict`.
Labels predict(const Clustering<float>& fit, Points<float> points, int threads = 0);
Labels predict(const Clustering<double>& fit, Points<double> points, int threads = 0);

}  // namespace covey::test
