#pragma once

// Shards as the ranks of an MPI job. Link `covey::mpi`.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "covey/sharding.hpp"
#include "covey/sharding/checkpoint_file.hpp"

namespace covey {

/// The `Communicator` of an MPI job whose ranks share a byte order.
///
/// It borrows `ranks`, on which it makes only collective calls, and only from the thread that calls
/// covey; so `MPI_THREAD_FUNNELED` is enough. The caller initialises and finalises MPI.
class MpiCommunicator {
 public:
  explicit MpiCommunicator(MPI_Comm ranks = MPI_COMM_WORLD) : ranks_(ranks) {
    int has_begun = 0;
    int has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    detail::require(has_begun != 0 && has_ended == 0,
                    "an MpiCommunicator must be made between MPI_Init and MPI_Finalize");
    detail::require(ranks != MPI_COMM_NULL, "ranks is MPI_COMM_NULL");
    check(MPI_Comm_rank(ranks, &rank_));
    check(MPI_Comm_size(ranks, &size_));
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  Bytes gather(std::span<const std::byte> part) {
    const Index own = std::ssize(part);
    std::vector<Index> sizes(size_);
    check(MPI_Allgather(&own, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, ranks_));
    std::vector<int> counts;
    std::vector<int> offsets;
    Index total = 0;
    for (const Index size : sizes) {
      counts.push_back(static_cast<int>(size));
      offsets.push_back(static_cast<int>(total));
      total += size;
    }
    detail::require(total <= INT_MAX, "the ranks' centroids take ", total,
                    " bytes together; the most that MPI can gather is ", INT_MAX);
    Bytes joined(rank_ == 0 ? total : 0);
    check(MPI_Gatherv(part.data(), counts[rank_], MPI_BYTE, joined.data(), counts.data(),
                      offsets.data(), MPI_BYTE, 0, ranks_));
    return joined;
  }

  void broadcast(Bytes& bytes) {
    Index size = std::ssize(bytes);
    check(MPI_Bcast(&size, 1, MPI_INT64_T, 0, ranks_));
    bytes.resize(size);
    in_pieces(size, [&](Index first, int count) {
      return MPI_Bcast(&bytes[first], count, MPI_BYTE, 0, ranks_);
    });
  }

  void start_sum(std::span<double> values) {
    requests_.clear();
    in_pieces(std::ssize(values), [&](Index first, int count) {
      return MPI_Iallreduce(MPI_IN_PLACE, &values[first], count, MPI_DOUBLE, MPI_SUM, ranks_,
                            &requests_.emplace_back());
    });
  }

  bool poll_sum() {
    int is_done = 0;
    check(MPI_Testall(request_count(), requests_.data(), &is_done, MPI_STATUSES_IGNORE));
    return is_done != 0;
  }

  void finish_sum() { check(MPI_Waitall(request_count(), requests_.data(), MPI_STATUSES_IGNORE)); }

 private:
  /// By default MPI ends the job on an error, and this sees none.
  static void check(int code) {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw std::runtime_error("covey: MPI failed: " + std::string(text.data(), length));
  }

  /// MPI counts in `int`.
  static void in_pieces(Index size, detail::FunctionRef<int(Index, int)> call) {
    constexpr Index piece = Index{1} << 27U;
    for (Index first = 0; first < size; first += piece) {
      check(call(first, static_cast<int>(std::min(piece, size - first))));
    }
  }

  [[nodiscard]] int request_count() const { return static_cast<int>(requests_.size()); }

  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 1;
  std::vector<MPI_Request> requests_;
};

}  // namespace covey
