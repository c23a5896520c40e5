// A user's MPI program. Each of two ranks holds one cluster.

#include <covey/mpi.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  double sse = 0;
  {
    const covey::MpiCommunicator world(MPI_COMM_WORLD);
    const double rows[] = {100.0 * world.rank(), 100.0 * world.rank() + 2};
    const covey::ShardedKMeans<double> kmeans({.clusters = 2}, {.communicator = world});
    sse = kmeans.fit(covey::Points(rows, 2, 1)).sse;
  }
  MPI_Finalize();
  return sse == 4 ? 0 : 1;
}
