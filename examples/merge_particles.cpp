// Merges a million weighted particles into 700,000, as a particle-in-cell code must when collisions
// multiply them (Butrashvily). Each cluster in phase space becomes one particle, with the cluster's
// weight and at its weighted mean. That conserves weight and momentum, and loses a little energy.

#include <covey/covey.hpp>
#include <iostream>
#include <random>
#include <vector>

namespace {

/// Each row is a position and then a velocity.
struct Particles {
  covey::Matrix<double> phases;
  std::vector<double> weights;
};

Particles make_beam(int count) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> thermal(0, 0.3);
  Particles beam = {covey::Matrix<double>(count, 6), {}};
  for (auto particle : beam.phases.rowwise()) {
    for (double& position : particle.head(3)) position = uniform(engine);
    for (double& velocity : particle.tail(3)) velocity = 0.1 + thermal(engine);
    beam.weights.push_back(0.5 + uniform(engine));
  }
  return beam;
}

Particles merge(const Particles& particles, int count) {
  // With so many clusters, careful seeding would take most of the time.
  const covey::KMeans<double> kmeans({.clusters = count, .seeding = covey::Seeding::random_rows});
  const auto fit = kmeans.fit(particles.phases, particles.weights);
  // The centroids are means of the last labels but one. A summary has the means of these.
  auto summary = covey::summarize(particles.phases, fit.labels, particles.weights);
  return {std::move(summary.means), std::move(summary.weights)};
}

/// In long double, so that the check's own rounding does not show.
struct Totals {
  long double weight = 0;
  Eigen::RowVector3<long double> momentum = {0, 0, 0};
  long double energy = 0;

  explicit Totals(const Particles& particles) {
    for (covey::Index i = 0; i < particles.phases.rows(); ++i) {
      const Eigen::RowVector3<long double> velocity =
          particles.phases.row(i).tail(3).cast<long double>();
      weight += particles.weights[i];
      momentum += particles.weights[i] * velocity;
      energy += particles.weights[i] * velocity.squaredNorm() / 2;
    }
  }
};

}  // namespace

int main() {
  const Particles beam = make_beam(1'000'000);
  const Particles merged = merge(beam, 700'000);

  const Totals before(beam);
  const Totals after(merged);
  std::cout << "Merged " << beam.phases.rows() << " particles into " << merged.phases.rows()
            << "\nWeight error    " << std::abs(after.weight / before.weight - 1)
            << "\nMomentum error  "
            << (after.momentum - before.momentum).norm() / before.momentum.norm()
            << "\nEnergy lost     " << 100 * (1 - after.energy / before.energy) << " %\n";
}
