#include "support/kmeans/subjects.hpp"

#include "covey/backend/eigen.hpp"
#include "support/kmeans/generic_512.hpp"

namespace covey::test {

std::vector<KernelSet> kernel_sets() {
  std::vector<KernelSet> sets;
  for (const InstructionSet set :
       {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set <= best_instruction_set())
      sets.push_back({std::string(name(set)), &Cpu(set).kernels()});
  }
  sets.push_back({"generic 512", &generic_512_kernels()});
  return sets;
}

Subject cpu_subject(Algorithm algorithm) { return Subject(Cpu(), algorithm); }

Subject cpu_subject(Algorithm algorithm, const KernelSet& set) {
  return Subject(Cpu(*set.kernels), algorithm, " on " + set.name);
}

std::vector<Subject> cpu_subjects() {
  std::vector<Subject> subjects;
  for (const KernelSet& set : kernel_sets()) {
    for (const Algorithm algorithm : all_algorithms)
      subjects.push_back(cpu_subject(algorithm, set));
  }
  return subjects;
}

Subject eigen_subject(Algorithm algorithm) { return Subject(EigenBackend(), algorithm); }

Labels predict(const Clustering<float>& fit, Points<float> points, int threads) {
  return fit.predict(points, threads);
}

Labels predict(const Clustering<double>& fit, Points<double> points, int threads) {
  return fit.predict(points, threads);
}

}  // namespace covey::test
