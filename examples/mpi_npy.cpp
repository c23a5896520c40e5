// Clusters one .npy file on the ranks of an MPI job, each of which reads only its own rows:
//
//   mpirun -n 4 covey_mpi_npy points.npy 256 [checkpoint]
//
// With a checkpoint, a job that was killed goes on where it was, on any number of ranks.

#include <covey/mapped.hpp>
#include <covey/mpi.hpp>
#include <exception>
#include <iostream>
#include <string>

namespace {

covey::Matrix<float> read_share(const char* path, const covey::MpiCommunicator& world) {
  const covey::MappedPoints file(path);
  const auto [first, count] = covey::share_of_rows(file.rows(), world.rank(), world.size());
  covey::Matrix<float> rows(count, file.cols());
  covey::Source<float>(file).read(first, count, rows.data());
  return rows;
}

void cluster(const char* path, covey::Index clusters, const char* checkpoint) {
  const covey::MpiCommunicator world(MPI_COMM_WORLD);
  const covey::Matrix<float> rows = read_share(path, world);

  covey::Sharding sharding = {.communicator = world};
  if (checkpoint != nullptr) sharding.checkpoints = covey::checkpoint_file(checkpoint, 10);
  const auto fit = covey::ShardedKMeans<float>({.clusters = clusters}, sharding).fit(rows);
  const auto summary = covey::summarize_shards(world, rows, fit.labels);

  if (world.rank() > 0) return;
  std::cout.precision(17);
  std::cout << fit.iterations << " iterations\nSSE " << fit.sse << '\n';
  if (summary.clusters() < 2) return;
  std::cout << "CH " << calinski_harabasz(summary) << "\nDB " << davies_bouldin(summary) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << "Usage: mpirun -n RANKS covey_mpi_npy POINTS.npy CLUSTERS [CHECKPOINT]\n";
    return 2;
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    cluster(argv[1], std::stoll(argv[2]), argv[3]);
  } catch (const std::exception& error) {
    // covey's errors reach every rank, but a file may be missing on one alone.
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
