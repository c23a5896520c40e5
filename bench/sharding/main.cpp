#include <exception>
#include <iostream>

#include "covey/mpi.hpp"
#include "experiments.hpp"

namespace covey::bench {

Clustering<float> fit(const KMeansOptions& options, const Sharding& sharding, Points<float> start,
                      Points<float> points) {
  if (sharding.shards == 1) return KMeans<float>(options).fit_from(start, points);
  return ShardedKMeans<float>(options, sharding).fit_from(start, points);
}

namespace {

bool run(const std::vector<std::string>& words) {
  const std::string command = words.empty() ? "" : words[0];
  if (command == "durut-model") {
    durut_model();
  } else if (command == "ranks") {
    compare_ranks();
  } else if (command == "durut-curves") {
    durut_curves();
  } else if (command.size() == 7 && command >= "wolff-1" && command <= "wolff-4") {
    wolff(command.back() - '0', std::span(words).subspan(1));
  } else {
    return false;
  }
  return true;
}

}  // namespace
}  // namespace covey::bench

int main(int argc, char** argv) try {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const bool is_known = covey::bench::run({argv + 1, argv + argc});
  MPI_Finalize();
  if (is_known) return 0;
  std::cerr << "Usage: covey_papers wolff-1|wolff-2|wolff-3|wolff-4 [SET...]   SET is 1 to 12, "
               "bank or mnist\n"
               "       covey_papers durut-curves\n"
               "       mpirun -n 2 covey_papers durut-model|ranks\n";
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
